# MASS-Stylistic's first step. compare_recipes.py then tunes a copy on each style's text alone.
model: {styles: [plain, clickbait, humor, romance], stylistic_weight: 1.0}
processor: {mask_rate: 0.0}
lexicon: lexicon.txt
arguments: {bf16: true, per_device_train_batch_size: 32, num_train_epochs: 1, learning_rate: 7.0e-4, warmup_steps: 5}
stages:
  - {name: pairs, train: ablation_pairs.jsonl}
