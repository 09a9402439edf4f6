# The judge. See docs/training.md.
#   hf-headlines train examples/recipes/judge.yaml --data runs/data --output runs/judge
architecture: judge
model: {backbone_revision: 6c749ce3425cd33b46d187e45b92bbf96ee12ec7}

arguments:  # transformers.TrainingArguments. A batch counts stories.
  bf16: true
  per_device_train_batch_size: 4
  num_train_epochs: 1
  adam_beta2: 0.98
  warmup_steps: 5
  logging_steps: 40
  save_steps: 200
  save_total_limit: 1

stages:
  - name: traps
    train: [graded.jsonl, traps.jsonl, taste.jsonl]
    arguments:
      learning_rate: 5.0e-4
      lr_scheduler_type: cosine_with_min_lr
      lr_scheduler_kwargs: {min_lr_rate: 0.4}
      per_device_train_batch_size: 8
      warmup_steps: 30

  - name: second  # Fresh candidates of the writer, with enough earlier rows not to forget them.
    train: [graded_second.jsonl, replay_second.jsonl]
    arguments: {learning_rate: 3.0e-4}

  - name: third
    train: [graded_third.jsonl, replay_third.jsonl]
    arguments: {learning_rate: 2.0e-4}

eight_bits: lora_
card:
  data: Model-graded candidate headlines, model-written traps, and stories that a model labelled for taste.
