"""The shipped PORL-HG beside its baselines, and its predictor's accuracy. It keeps the headlines, for a blind read.

python examples/reproduce/measure_porlhg.py runs/data runs/porl-hg --paper runs/porl-hg-paper/final
"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from hf_headlines.data.rows import read_rows
from hf_headlines.evaluation import metrics, report
from hf_headlines.pipeline import load_pipeline
from hf_headlines.processing.cleaning import sentence_case


def predictor_accuracy(model: Any, rows: list[Any]) -> str:
    def probs(signal: str, column: str) -> list[float]:
        texts = [sentence_case(row[column], model.processor.lexicon) for row in rows if row["signal"] == signal]
        return model.popularity(texts, signal)

    labels = [row["popular"] for row in rows if row["signal"] == "comments"]
    comments = fmean((each > 0.5) == label for each, label in zip(probs("comments", "headline"), labels, strict=True))
    clicks = fmean(won > lost for won, lost in zip(probs("clicks", "headline"), probs("clicks", "loser"), strict=True))
    return f"Predictor accuracy: {comments:.3f} on comments, {clicks:.3f} on clicks"


def plain_pointer(run: Path) -> Any:
    """The extractor before A2C, whose sentence the same abstractor rewrites alone, with no say for popularity."""
    pipe = load_pipeline(run / "extractor")
    pipe.model.config.update({"reads_context": False, "popularity_rank_weight": 0.0})
    return pipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_porlhg_data.py")
    parser.add_argument("run", type=Path, help="the output folder of porl-hg.yaml")
    parser.add_argument("--paper", required=True, help="the checkpoint of porl-hg-paper.yaml")
    parser.add_argument("--articles", type=int, default=100)
    args = parser.parse_args()
    stories, table = Random(0).sample(report.read_stories(args.data / "full.test.jsonl"), args.articles), {}
    systems = {"porl-hg": "porl-hg", "s-shg": "s-shg", "pointer": None, "paper": args.paper}
    for name, checkpoint in systems.items():
        if not (saved := args.run / f"test-{name}.json").exists():
            report.write_headlines(
                load_pipeline(checkpoint) if checkpoint else plain_pointer(args.run), stories, ["plain"]
            )
            saved.write_text(json.dumps(stories))
        headlines = [story["written"][0]["headline"] for story in json.loads(saved.read_text())]
        table[name] = metrics.rouge(headlines, [story["headline"] for story in stories])
        table[name] |= {"characters": fmean(map(len, headlines)), "refused": headlines.count("")}
    print(report.as_markdown(table))
    print(predictor_accuracy(load_pipeline("porl-hg").model, read_rows(args.data / "popularity.test.jsonl").to_list()))


if __name__ == "__main__":
    main()
