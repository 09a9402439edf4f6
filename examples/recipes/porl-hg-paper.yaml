# PORL-HG as its paper has it: one sentence alone, copying, the topic loss, and ROUGE-L plus comments as the reward. See docs/porl-hg.md.
#   python examples/reproduce/prepare_porlhg_data.py DATA runs/data
#   hf-headlines train examples/recipes/porl-hg-paper.yaml --data runs/data --output runs/porl-hg-paper
architecture: porl-hg
start_from: s-shg-fast

arguments:  # transformers.TrainingArguments
  per_device_train_batch_size: 32
  per_device_eval_batch_size: 32
  warmup_steps: 10
  logging_steps: 20
  save_steps: 200
  save_total_limit: 2

stages:
  - name: predictor
    train: popularity.train.jsonl
    dev: popularity.dev.jsonl
    arguments: {learning_rate: 1.5e-3, num_train_epochs: 3, per_device_train_batch_size: 64, weight_decay: 0.1}

  - name: extractor
    train: extractor.jsonl
    dev: full.dev.jsonl
    arguments: {learning_rate: 1.0e-3, num_train_epochs: 1}

  - name: abstractor
    train: abstractor.jsonl
    arguments: {learning_rate: 3.0e-4, num_train_epochs: 1, bf16: true}

  - name: a2c
    train: a2c.jsonl
    dev: full.dev.jsonl
    candidates: 5
    rewards: {rouge_l: 1.0, comments: 1.0}
    arguments: {learning_rate: 5.0e-4, num_train_epochs: 2, logging_steps: 5}

card:
  data: >-
    The shipped S-SHG's data, 4,500 whole news articles, New York Times comment counts of 2020 and the Upworthy
    Research Archive. Some sources allow only non-commercial use; the package's model card names them.
