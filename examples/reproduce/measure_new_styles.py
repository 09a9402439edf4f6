"""Teach three adapters from more and fewer examples, and measure each on test stories.

python examples/reproduce/measure_new_styles.py DATA/styles/question.txt runs/data runs/new-styles
"""

import argparse
import json
from pathlib import Path
from random import Random
from statistics import fmean
from time import perf_counter
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hf_headlines import add_style
from hf_headlines.evaluation import metrics, report
from hf_headlines.pipeline import load_pipeline

OWN_DATA = Path(__file__).parent / "data"
STORIES = 100


def judge_for(examples: list[str], plain: list[str]) -> Any:
    """Character n-grams, learnt from other lines than the style was. Case and final punctuation are hidden from it."""
    vectorizer = TfidfVectorizer(
        preprocessor=lambda text: text.lower().rstrip(".?!"), analyzer="char_wb", ngram_range=(2, 5)
    )
    labels = [True] * len(examples) + [False] * len(plain)
    return make_pipeline(vectorizer, LogisticRegression(C=4, class_weight="balanced")).fit(examples + plain, labels)


def lessons(questions: Path, data: Path) -> dict[tuple[str, str], tuple[list[Any], list[str]]]:
    """(voice, size) -> the examples to learn from, and other lines for the judge."""
    plan: dict[tuple[str, str], tuple[list[Any], list[str]]] = {}
    for path in (questions, OWN_DATA / "pirate.txt", OWN_DATA / "victorian.txt"):
        lines = path.read_text(encoding="utf-8").splitlines()
        Random(0).shuffle(lines)
        for size in (1000, 300, 100):
            plan[path.stem, f"{size} lines"] = lines[:size], lines[1000:1400]
    # Teasers, some of which the shipped clickbait style has learnt from.
    pairs = [row for row in report.read_stories(data / "written.jsonl") if row["style"] == "clickbait"]
    plan["teaser", "200 pairs"] = pairs[:200], [row["headline"] for row in pairs[200:600]]
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("data", type=Path, help="the output folder of prepare_data.py")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    stories = [story for story in report.read_stories(args.data / "stories.test.jsonl") if not story["sober"]][:STORIES]
    report.write_headlines(load_pipeline("s-shg-fast"), stories, ["plain"])
    stories = [story for story in stories if not story["written"][0]["sober"]]
    plain, references = [story["written"][0]["headline"] for story in stories], [story["headline"] for story in stories]
    news, table = report.read_headlines(args.data / "fluency.jsonl"), {}

    for (voice, size), (examples, others) in lessons(args.questions, args.data).items():
        folder = args.output / f"{voice}-{size.split()[0]}"
        saved = folder.with_suffix(".json")
        if not saved.exists():
            start = perf_counter()
            strength = add_style(voice, examples, folder, model="s-shg-fast").strength
            cost = {"minutes": (perf_counter() - start) / 60}
            report.write_headlines(load_pipeline(str(folder)), stories, [voice])
            saved.write_text(json.dumps([{"strength": strength, **cost}, [story["written"][0] for story in stories]]))
        cost, results = json.loads(saved.read_text())
        styled, judge = [result["headline"] for result in results], judge_for(others, news)
        table[f"{voice}, {size}"] = {
            "moved toward it %": 100 * fmean(judge.decision_function(styled) > judge.decision_function(plain)),
            "in style %": 100 * fmean(judge.predict(styled)),
            "plain in style %": 100 * fmean(judge.predict(plain)),
            "R-1 kept %": 100 * metrics.rouge(styled, references)["R-1"] / metrics.rouge(plain, references)["R-1"],
            "fallback %": 100 * fmean(result["fallback"] for result in results),
            "unsupported %": 100 * fmean(bool(result["unsupported"]) for result in results),
            **cost,
        }
    print(len(stories), "stories")
    print(
        report.as_markdown(
            {measure: {name: table[name][measure] for name in table} for measure in next(iter(table.values()))}
        )
    )


if __name__ == "__main__":
    main()
