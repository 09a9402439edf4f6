# s-shg.yaml for those who have GPUs: bart-large, larger adapters, and every well-supported pair. It has not been run.
#   python examples/prepare_data.py DATA runs/data --all-pairs
#   accelerate launch --config_file examples/accelerate/several-gpus.yaml -m hf_headlines_cli \
#       train examples/s-shg-large.yaml --data runs/data --output runs/s-shg-large
model:
  backbone: facebook/bart-large
  styles: [plain, clickbait, humor, romance]
  adapter_styles: [plain, clickbait, humor, romance]
  shared_rank: 64
  adapter_rank: 32
  dropout: 0.1
processor: {max_article_tokens: 384}
lexicon: lexicon.txt

arguments: {bf16: true, per_device_train_batch_size: 32, warmup_steps: 100, save_steps: 500, save_total_limit: 2}
stages:
  - name: pairs
    train: [general.jsonl, closing.jsonl, styled_plain.jsonl, styled.jsonl, styled_more.jsonl]
    dev: cnn_nyt.dev.jsonl
    arguments: {learning_rate: 3.0e-4, num_train_epochs: 2}
  - name: faithful
    train: [faithful_first.jsonl, faithful_second.jsonl]
    arguments: {learning_rate: 3.0e-4, num_train_epochs: 2}
  - name: editors
    train: editors.jsonl
    train_only: [plain]
    arguments: {learning_rate: 2.0e-4, num_train_epochs: 1, warmup_steps: 5}
  - name: support
    train: [flips.jsonl, candidates.jsonl]
    support_rank: 32
    arguments: {learning_rate: 4.0e-4, num_train_epochs: 3}
sober: sober.jsonl
salience: salience.jsonl
