# The three styles of s-shg-fast. Its shared adapter and plain style stay fixed, because saved styles depend on them.
#   hf-headlines train examples/recipes/s-shg-fast.yaml --data runs/data --output runs/s-shg-fast
start_from: s-shg-fast
model: {phrase_styles: [humor]}

arguments:  # transformers.TrainingArguments
  bf16: true
  per_device_train_batch_size: 32
  num_train_epochs: 1
  adam_beta2: 0.98
  warmup_steps: 10
  logging_steps: 40
  save_steps: 200
  save_total_limit: 1

stages:
  - name: styles
    train: fast.jsonl
    train_only: [length, clickbait, humor, romance]
    stylistic_weight: 1.0
    arguments: {learning_rate: 1.0e-3}

eight_bits: style[123]_
card:
  data: >-
    About 14,000 real news headlines from CNN, the New York Times and other outlets, and model-written ones. Some
    sources allow only non-commercial use; the package's model card names them.
