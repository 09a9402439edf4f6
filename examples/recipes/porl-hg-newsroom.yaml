# Tune PORL-HG on your own table of articles, headlines and counts. See docs/porl-hg.md.
#   hf-headlines train examples/recipes/porl-hg-newsroom.yaml --data FOLDER --output runs/newsroom
architecture: porl-hg
start_from: shipped
model: {signal: comments}  # or clicks
columns: {article: article, headline: headline, count: comments}  # On the right, the names in your table.
feature_report: stories.csv

arguments: {per_device_train_batch_size: 32, num_train_epochs: 2, save_steps: 200, save_total_limit: 2}
stages:
  - {name: predictor, train: stories.csv, arguments: {learning_rate: 1.0e-3}}
  - {name: extractor, train: stories.csv, arguments: {learning_rate: 1.0e-3}}
  - {name: a2c, train: stories.csv, rewards: {rouge_1: 1.5, verdict: 1.0, popularity: 1.0}, arguments: {learning_rate: 3.0e-4}}
