"""Teach voices from more and fewer examples, and measure each on test stories. Running it again resumes.

python examples/reproduce/measure_new_styles.py DATA/styles/question.txt runs/data runs/taught pirate:1000 tabloid:pairs
"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from hf_headlines import add_style
from hf_headlines.evaluation import metrics, report
from hf_headlines.evaluation.classifiers import ngram_classifier
from hf_headlines.pipeline import load_pipeline

OWN_DATA = Path(__file__).parent / "data"
STORIES = 60


def measures(stories: list[Any], others: list[str], news: list[str]) -> dict[str, float]:
    """The classifier reads letters, learns from `others` that the style never saw, and sees no case or final mark."""
    judge = ngram_classifier(
        others, news, preprocessor=lambda text: text.lower().rstrip(".?!"), analyzer="char_wb", ngram_range=(2, 5)
    )
    plain, styled = ([story["written"][place]["headline"] for story in stories] for place in (0, 1))
    references = [story["headline"] for story in stories]
    return {
        "stories": len(stories),
        "in style %": 100 * fmean(judge.predict(styled)),
        "plain in style %": 100 * fmean(judge.predict(plain)),
        "R-1 kept %": 100 * metrics.rouge(styled, references)["R-1"] / metrics.rouge(plain, references)["R-1"],
        "fallback %": 100 * fmean(story["written"][1]["fallback"] for story in stories),
        "shared ending %": metrics.shared_endings(styled),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("data", type=Path, help="the output folder of prepare_data.py")
    parser.add_argument("output", type=Path)
    parser.add_argument("lessons", nargs="+", help="VOICE:LINES or VOICE:pairs")
    parser.add_argument("--model", default="s-shg")
    args = parser.parse_args()
    news, table = report.read_headlines(args.data / "editors.jsonl"), {}
    for lesson in args.lessons:
        voice, size = lesson.split(":")
        lines = (args.questions if voice == "question" else OWN_DATA / f"{voice}.txt").read_text("utf-8").splitlines()
        Random(0).shuffle(lines)
        folder = args.output / f"{args.model}-{voice}-{size}"
        if not folder.exists():
            add_style(
                voice, OWN_DATA / f"{voice}_pairs.jsonl" if size == "pairs" else lines[: int(size)], folder, args.model
            )
        if not (saved := folder.with_suffix(".json")).exists():
            stories = report.read_stories(args.data / "stories.test.jsonl")
            stories = [story for story in stories if not story["sober"] and story["id"].startswith("short")][:STORIES]
            report.write_headlines(load_pipeline(folder), stories, ["plain", voice])
            saved.write_text(json.dumps([story for story in stories if not story["written"][0]["sober"]]))
        table[lesson] = measures(json.loads(saved.read_text()), lines[1000:1400], news)
    print(report.as_markdown(table))


if __name__ == "__main__":
    main()
