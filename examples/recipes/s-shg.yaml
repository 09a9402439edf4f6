# The default checkpoint. See docs/training.md.
#   python examples/reproduce/prepare_data.py DATA runs/data
#   hf-headlines train examples/recipes/s-shg.yaml --data runs/data --output runs/s-shg
model:
  backbone: facebook/bart-large-cnn
  backbone_revision: 37f520fa929c961707657b28798b30c003dd100b
  styles: [plain, clickbait, humor, romance]
  adapter_styles: [clickbait, humor, romance, plain]
  phrase_styles: [humor]
  judge: shipped
  coverage_weight: 3.0
  shared_rank: 16
  query_rank: 8
  adapter_rank: 12
  insertion_rank: 4
  seals_prompt: true
  stylistic_weight: 0.8
processor: {max_article_tokens: 384}
lexicon: lexicon.txt

arguments:  # transformers.TrainingArguments
  bf16: true
  per_device_train_batch_size: 32
  num_train_epochs: 1
  adam_beta2: 0.98
  warmup_steps: 10
  logging_steps: 20
  save_steps: 100
  save_total_limit: 1

stages:
  - name: written
    train: [written.jsonl, editors.jsonl, invented.jsonl, best_second.jsonl]
    dev: cnn_nyt.dev.jsonl
    train_only: [decoder, length, plain, clickbait, humor, romance]
    stylistic_weight: 1.0
    arguments: {learning_rate: 7.0e-4}

  - name: fills
    train: fills.jsonl
    train_only: [insertion]
    stylistic_weight: 0.0
    arguments: {learning_rate: 6.0e-4, per_device_train_batch_size: 12}

  - name: best  # Its own candidates that a grader found fit to publish, and editors' own headlines.
    train: [best_third.jsonl, abstracts.jsonl]
    train_only: [plain, clickbait, humor, romance]
    stylistic_weight: 1.0
    arguments: {learning_rate: 3.0e-4, per_device_train_batch_size: 16}

  - name: rewards  # The shipped weights stop before this stage: see docs/results.md.
    train: rewards.jsonl
    train_only: [clickbait, romance]
    rewards: {verdict: 2.0, rouge_1: 0.5}
    samples: 6
    keep: 0.35  # All of the change pleases the judge more than it does readers.
    arguments: {learning_rate: 2.0e-4, per_device_train_batch_size: 8, max_steps: 120, logging_steps: 10, save_steps: 20}

salience: salience.jsonl
eight_bits: lora_
card:
  data: >-
    Model-written headlines for about 19,000 news stories, and well-supported real ones. Some sources allow only
    non-commercial use; the package's model card names them.
