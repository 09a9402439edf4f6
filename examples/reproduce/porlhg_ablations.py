"""Train the models of the PORL-HG paper's ablations, each as `porl-hg-paper.yaml` does but for one change.

python examples/reproduce/porlhg_ablations.py runs/data runs/porl-hg-paper
"""

import argparse
import json
from pathlib import Path
from typing import Any

import yaml
from datasets import Dataset
from transformers import TrainingArguments

from hf_headlines import PORLHGTrainer
from hf_headlines.data.rows import read_rows
from hf_headlines.loading import load_model
from hf_headlines.rewards import PAPERS_REWARD, rouge_l
from hf_headlines.training import porlhg_data

RECIPE = yaml.safe_load((Path(__file__).parents[1] / "recipes/porl-hg-paper.yaml").read_text())
STAGES = {stage["name"]: stage for stage in RECIPE["stages"]}
# None of them has the popularity reward, the popularity loss or ranking by popularity.
EXTRACTORS = {
    "no-popularity": {},
    "no-popularity-or-topic-loss": {"topic_loss_weight": 0.0},
    "plain-pointer": {"topic_loss_weight": 0.0, "topic_attention": False},
}


def train(model: Any, phase: str, rows: Dataset, folder: Path, **options: Any) -> PORLHGTrainer:
    settings = {**RECIPE["arguments"], **STAGES[phase]["arguments"], "save_strategy": "no", "use_cpu": True}
    trainer = PORLHGTrainer(model, TrainingArguments(str(folder), **settings), rows, phase=phase, **options)
    trainer.train()
    model.eval()
    return trainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_porlhg_data.py")
    parser.add_argument("run", type=Path, help="the output folder of the recipe")
    args = parser.parse_args()
    output = args.run / "ablations"
    model = load_model(args.run / "extractor").with_config(popularity_loss_weight=0.0, popularity_rank_weight=0.0)
    train(model, "abstractor", read_rows(args.data / "abstractor.jsonl"), output)
    untrained = load_model(args.run / "predictor").extractor
    untrained.cnn.load_state_dict(model.predictor.cnn.state_dict())

    articles = porlhg_data.extractor_rows(read_rows(args.data / "extractor.jsonl"), model)
    cached = porlhg_data.a2c_rows(read_rows(args.data / "a2c.jsonl"), model, PAPERS_REWARD, STAGES["a2c"]["candidates"])
    curves = {}
    for name, changes in EXTRACTORS.items():
        variant = model.with_config(**changes)
        if changes:
            variant.extractor.load_state_dict(untrained.state_dict())
            train(variant, "extractor", articles, output)
        if name != "no-popularity-or-topic-loss":
            history = train(variant.with_config(), "a2c", cached, output).state.log_history
            label = "with topic attention" if variant.config.topic_attention else "without"
            curves[label] = [(entry["step"], entry["reward"]) for entry in history if "reward" in entry]
        train(variant, "a2c", cached, output, rewards={rouge_l: 1.0}).save_model(str(output / name))
    (output / "curves.json").write_text(json.dumps(curves))


if __name__ == "__main__":
    main()
