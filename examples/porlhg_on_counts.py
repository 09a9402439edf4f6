"""Tune PORL-HG on your own JSON Lines of `article`, `headline` and `count`, with one more reward of your own.

python examples/porlhg_on_counts.py stories.jsonl runs/mine [MODEL]
"""

import argparse

import torch
from datasets import load_dataset
from transformers import TrainingArguments

from hf_headlines import PORLHGForConditionalGeneration, PORLHGTrainer, checkpoint_path
from hf_headlines.rewards import popularity, rouge_l


def fits_a_phone(headlines: list[str]) -> list[float]:
    return [float(0 < len(headline) <= 60) for headline in headlines]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("stories")
parser.add_argument("output")
parser.add_argument("model", nargs="?", default=checkpoint_path("porl-hg"))
cli = parser.parse_args()

rows = load_dataset("json", data_files=cli.stories, split="train")
model = PORLHGForConditionalGeneration.from_pretrained(cli.model)
args = TrainingArguments(
    cli.output, learning_rate=5e-4, num_train_epochs=2, use_cpu=not torch.accelerator.is_available()
)
for phase in ("predictor", "extractor"):
    PORLHGTrainer(model, args, rows, phase=phase).train()
trainer = PORLHGTrainer(model, args, rows, phase="a2c", rewards={rouge_l: 1.0, popularity: 1.0, fits_a_phone: 0.2})
trainer.train()
trainer.save_model()
print(f"Saved {cli.output}")
