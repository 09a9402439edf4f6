"""Tune the plain style on your own JSON Lines of `article` and `headline`, on one device or several.

python examples/train_on_pairs.py pairs.jsonl runs/mine [MODEL]
accelerate launch --config_file examples/accelerate/several-gpus.yaml examples/train_on_pairs.py pairs.jsonl runs/mine
"""

import argparse

import torch
from datasets import load_dataset
from transformers import TrainingArguments

from hf_headlines import SSHGForConditionalGeneration, SSHGTrainer, checkpoint_path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pairs")
parser.add_argument("output")
parser.add_argument("model", nargs="?", default=checkpoint_path())
cli = parser.parse_args()

model = SSHGForConditionalGeneration.from_pretrained(cli.model)
model.train_only(["plain"])  # The shared weights stay, so the guards that read them still hold.
args = TrainingArguments(
    cli.output, learning_rate=3e-4, num_train_epochs=1, use_cpu=not torch.accelerator.is_available()
)
trainer = SSHGTrainer(model, args, load_dataset("json", data_files=cli.pairs, split="train"))
trainer.train()
trainer.save_model()
print(f"Trained in {args.world_size} processes, and saved {cli.output}")
