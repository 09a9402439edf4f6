"""Run by test_processes.py, alone and under `accelerate launch`. Saves what each process ends with."""

import os
import sys
from pathlib import Path

import torch
from datasets import Dataset
from stories import LEADS, ROWS, articles_with
from transformers import TrainingArguments

from hf_headlines import HeadlineJudge, JudgeTrainer, PORLHGTrainer, SSHGTrainer
from hf_headlines.loading import load_model
from hf_headlines.rewards import rouge_1

folder, name = Path(sys.argv[1]), sys.argv[2]
world, rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))
ARTICLES = Dataset.from_list(articles_with(ROWS[0]["article"], "Zoo opens house", 8))
PAIRS = Dataset.from_list([ROWS[0], ROWS[3]] * 4)
JUDGED = Dataset.from_list(
    [{**ROWS[0], "article": lead, "grade": grade} for lead, grade in zip(LEADS[:8], "FBWG" * 2, strict=True)]
)


def train(task, run, resume=None, **settings):
    args = TrainingArguments(
        str(folder / name / task / run),
        use_cpu=True,
        per_device_train_batch_size=4 // world,
        learning_rate=0.1,
        lr_scheduler_type="constant",
        optim="sgd",  # Adam would hide a wrongly scaled gradient.
        max_grad_norm=0,
        save_steps=3,
        disable_tqdm=True,
        **settings,
    )
    load = HeadlineJudge.from_pretrained if task == "judge" else load_model
    model = load(folder / {"sshg": "sshg", "rewards": "sshg", "judge": "judge"}.get(task, "porlhg"))
    if task == "sshg":
        trainer = SSHGTrainer(model, args, Dataset.from_list(ROWS))
    elif task == "rewards":
        trainer = SSHGTrainer(model, args, PAIRS, rewards={rouge_1: 1.0})
    elif task == "judge":
        trainer = JudgeTrainer(model, args, JUDGED)
    else:
        trainer = PORLHGTrainer(model, args, PAIRS if task == "abstractor" else ARTICLES, phase=task)
    start = {key: weight.clone() for key, weight in model.delta_state_dict().items()}
    trainer.train(resume_from_checkpoint=resume)
    trainer.accelerator.wait_for_everyone()
    change = torch.cat([(weight - start[key]).flatten() for key, weight in model.delta_state_dict().items()])
    return {"change": change, "world": args.world_size, "precision": trainer.accelerator.mixed_precision}


results = {}
for task in ("sshg", "rewards", "judge", "predictor", "extractor", "abstractor", "a2c"):
    results[task, "step"] = train(task, "step", max_steps=1)
    if name == "two":
        results[task, "unbroken"] = train(task, "unbroken", max_steps=5)
        results[task, "resumed"] = train(
            task, "resumed", str(folder / name / task / "unbroken/checkpoint-3"), max_steps=5
        )
torch.save(results, folder / f"{name}-{rank}.pt")
