"""Tune PORL-HG on your own JSON Lines of `article`, `headline` and `count`, with one more reward of your own.

python examples/porlhg_on_counts.py stories.jsonl runs/mine [MODEL]
"""

import sys

import torch
from datasets import load_dataset
from transformers import TrainingArguments

from hf_headlines import PORLHGForConditionalGeneration, PORLHGTrainer, checkpoint_path
from hf_headlines.rewards import popularity, rouge_l


def fits_a_phone(headlines: list[str], **_: object) -> list[float]:
    return [float(0 < len(headline) <= 60) for headline in headlines]


stories, output = sys.argv[1:3]
rows = load_dataset("json", data_files=stories, split="train")
model = PORLHGForConditionalGeneration.from_pretrained(sys.argv[3] if sys.argv[3:] else checkpoint_path("porl-hg"))
args = TrainingArguments(output, learning_rate=5e-4, num_train_epochs=2, use_cpu=not torch.accelerator.is_available())
for phase in ("predictor", "extractor", "abstractor"):
    PORLHGTrainer(model, args, rows, phase=phase).train()
trainer = PORLHGTrainer(model, args, rows, phase="a2c", rewards={rouge_l: 1.0, popularity: 1.0, fits_a_phone: 0.2})
trainer.train()
trainer.save_model()
print(f"Saved {output}")
