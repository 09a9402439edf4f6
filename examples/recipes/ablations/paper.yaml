# The S-SHG paper's own recipe, in a short run: pairs and unpaired style text together, and no adapter for a style.
model: {styles: [plain, clickbait, humor, romance]}
lexicon: lexicon.txt
arguments: {bf16: true, per_device_train_batch_size: 32, num_train_epochs: 1, learning_rate: 7.0e-4, warmup_steps: 5}
stages:
  - {name: joint, train: [ablation_pairs.jsonl, ablation_clickbait.jsonl, ablation_humor.jsonl, ablation_romance.jsonl]}
