# The shipped PORL-HG. Its abstractor is the default S-SHG's plain style, whose weights it names and does not copy.
#   python examples/reproduce/prepare_porlhg_data.py DATA runs/data
#   hf-headlines train examples/recipes/porl-hg.yaml --data runs/data --output runs/porl-hg
architecture: porl-hg
start_from: s-shg
share_with: s-shg
model:
  signal: clicks
  reads_context: true
  copies: false
  topic_loss_weight: 0.0
  popularity_rank_weight: 1.5
  ngram_buckets: 131072

arguments:  # transformers.TrainingArguments
  per_device_train_batch_size: 32
  per_device_eval_batch_size: 32
  warmup_steps: 10
  logging_steps: 20
  save_steps: 200
  save_total_limit: 1

stages:
  - name: predictor
    train: popularity.train.jsonl
    dev: popularity.dev.jsonl
    arguments: {learning_rate: 1.2e-3, num_train_epochs: 3, per_device_train_batch_size: 64, weight_decay: 0.1}

  - name: extractor
    train: extractor.jsonl
    arguments: {learning_rate: 1.0e-3, num_train_epochs: 1}

  - name: a2c
    train: a2c.jsonl
    candidates: 4
    rewards: {rouge_1: 1.5, verdict: 1.0, clicks: 1.0}
    arguments: {learning_rate: 5.0e-4, num_train_epochs: 3, logging_steps: 3, warmup_steps: 3}

card:
  data: >-
    The default S-SHG's data, 3,400 whole news articles, New York Times comment counts of 2020 and the Upworthy
    Research Archive. Some sources allow only non-commercial use; the package's model card names them.
