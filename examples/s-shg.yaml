# The recipe behind the shipped checkpoint. See docs/training.md.
#   python examples/prepare_data.py DATA runs/data
#   hf-headlines train examples/s-shg.yaml --data runs/data --output runs/s-shg
model:
  backbone: facebook/bart-base
  backbone_revision: aadd2ab0ae0c8268c7c9693540e9904811f36177
  styles: [plain, clickbait, humor, romance]
  adapter_styles: [clickbait, humor, romance]
lexicon: lexicon.txt

arguments:  # transformers.TrainingArguments
  bf16: true
  per_device_train_batch_size: 32
  per_device_eval_batch_size: 32
  num_train_epochs: 1
  warmup_steps: 15
  logging_steps: 20
  save_steps: 100
  save_total_limit: 1

stages:
  - name: pairs
    train: [general.jsonl, styled_plain.jsonl, styled.jsonl]
    dev: [cnn_nyt.dev.jsonl]
    arguments:
      learning_rate: 5.0e-4
      lr_scheduler_type: cosine_with_min_lr
      lr_scheduler_kwargs: {min_lr_rate: 0.3}

  - name: closing  # The rows most like the paper's test set.
    train: [closing.jsonl]
    dev: [cnn_nyt.dev.jsonl]
    arguments: {learning_rate: 3.0e-4, warmup_steps: 5}

  - name: styles
    train: [styled.jsonl, styled_more.jsonl]
    dev: [styled.dev.jsonl]
    train_only: [clickbait, humor, romance]
    stylistic_weight: 1.0
    arguments: {learning_rate: 8.0e-4}

  - name: humor
    train: [humor.jsonl]
    train_only: [humor]
    stylistic_weight: 1.0
    arguments: {learning_rate: 8.0e-4, num_train_epochs: 2}

  - name: faithful_first  # Model-written headlines that say only what the opening says, in all four styles.
    train: [faithful_first.jsonl]
    stylistic_weight: 1.0
    arguments:
      {learning_rate: 6.0e-4, lr_scheduler_type: constant_with_warmup, warmup_steps: 10, per_device_train_batch_size: 48}

  - name: faithful_second
    train: [faithful_second.jsonl]
    stylistic_weight: 1.0
    arguments: {learning_rate: 5.0e-4, warmup_steps: 5, per_device_train_batch_size: 48}

  - name: fills  # The insertion decoder catches up with the shared weights.
    train: [fills.jsonl]
    train_only: [insertion]
    arguments: {learning_rate: 5.0e-4, warmup_steps: 5, per_device_train_batch_size: 48}

  - name: editors  # Plain alone goes back to real headlines, for an editor's choice of words.
    train: [editors.jsonl]
    add_adapters: [plain]
    train_only: [plain]
    stylistic_weight: 1.0
    arguments: {learning_rate: 4.0e-4, warmup_steps: 5}

  - name: flips  # The support scorer: planted falsehoods first,
    train: [flips.jsonl]
    support_rank: 24
    arguments:
      learning_rate: 8.0e-4
      lr_scheduler_type: cosine_with_min_lr
      lr_scheduler_kwargs: {min_lr_rate: 0.4}
      per_device_train_batch_size: 64

  - name: candidates  # then the mistakes that the model really makes, with enough flips not to forget them.
    train: [candidates.jsonl, some_flips.jsonl]
    support_rank: 24
    arguments: {learning_rate: 6.0e-4, per_device_train_batch_size: 64}

  - name: balanced  # Against pet phrases. All of this change would only bring new ones.
    keep: 0.5
    train: [balanced.jsonl]
    train_only: [clickbait, humor, romance]
    stylistic_weight: 1.0
    arguments: {learning_rate: 5.0e-4, warmup_steps: 5}

sober: sober.jsonl
salience: salience.jsonl

card:
  data: >-
    About 14,000 real news headlines from CNN, the New York Times and other outlets, and 36,000 model-written ones.
    Some sources allow only non-commercial use; the package's model card names them.
