"""What the fast path costs: ROUGE with its 8-bit weights and its shortlist, and without them.

python benchmarks/quality.py runs/data/cnn_nyt.test.jsonl
"""

import argparse
from pathlib import Path

from hf_headlines.evaluation import metrics, report
from hf_headlines.pipeline import load_pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="JSON Lines with article and headline")
    parser.add_argument("--articles", type=int, default=600)
    args = parser.parse_args()
    pipe, rows = load_pipeline("s-shg"), report.read_stories(args.rows, args.articles)
    for name in ("default", "32 bits and every ordinary word"):
        if name != "default":
            processor, pipe.model.int8 = pipe.model.processor, False
            processor.headline_words = processor.opening_words = processor.lexicon
        report.write_headlines(pipe, rows, ["plain"])
        scores = metrics.rouge([row["written"][0]["headline"] for row in rows], [row["headline"] for row in rows])
        print(name, {measure: round(score, 2) for measure, score in scores.items()})


if __name__ == "__main__":
    main()
