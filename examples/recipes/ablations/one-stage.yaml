# TitleStylist: paper.yaml with no blanks and no insertion decoder.
model: {styles: [plain, clickbait, humor, romance], stylistic_weight: 1.0}
processor: {mask_rate: 0.0}
lexicon: lexicon.txt
arguments: {bf16: true, per_device_train_batch_size: 32, num_train_epochs: 1, learning_rate: 7.0e-4, warmup_steps: 5}
stages:
  - {name: joint, train: [ablation_pairs.jsonl, ablation_clickbait.jsonl, ablation_humor.jsonl, ablation_romance.jsonl]}
