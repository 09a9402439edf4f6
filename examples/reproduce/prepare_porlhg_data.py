"""Choose the rows that `porl-hg.yaml` trains on and that its figures are measured on.

python examples/reproduce/prepare_porlhg_data.py DATA runs/data
"""

import argparse
import json
from pathlib import Path
from random import Random

from preparation import OWN_DATA, Row, read

EXTRACTOR_ARTICLES = 3000
A2C_ARTICLES = 400
ABSTRACTOR_ARTICLES = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)

    def write(name: str, rows: list[Row], *columns: str) -> None:
        lines = (json.dumps({column: row.get(column) for column in columns}) + "\n" for row in rows)
        (args.output / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
        print(name, len(rows))

    nyt, upworthy = (read(args.data / f"popularity/{name}.jsonl.xz") for name in ("nyt_2020", "upworthy_pairs"))
    for split, upworthy_split in (("train", "confirmatory"), ("dev", "exploratory"), ("test", "holdout")):
        comments = [{**row, "signal": "comments", "loser": ""} for row in nyt if row["split"] == split]
        clicks = [{**row, "signal": "clicks", "popular": 1} for row in upworthy if row["split"] == upworthy_split]
        rows = comments + clicks
        Random(0).shuffle(rows)
        write(f"popularity.{split}", rows, "headline", "signal", "popular", "loser")
    # For learn-clicks. The source keeps each clear winner and not its counts, so any counts that are as clear will do.
    for split in ("exploratory", "holdout"):
        sides = [
            (row, side, n) for row in upworthy if row["split"] == split for side, n in (("headline", 60), ("loser", 20))
        ]
        tests = [{"test": row["id"], "headline": row[side], "impressions": 2000, "clicks": n} for row, side, n in sides]
        write(f"upworthy.{split}", tests, "test", "headline", "impressions", "clicks")
    write("popularity.judge", [row for row in nyt if row["split"] == "judge"], "headline", "popular")

    for split in ("dev", "test"):
        write(f"full.{split}", read(args.data / f"pairs/full.{split}.jsonl.xz"), "id", "article", "headline")
    articles = read(args.data / "pairs/full.train.jsonl.xz")
    Random(0).shuffle(articles)
    write("extractor", articles[:EXTRACTOR_ARTICLES], "article", "headline")
    # A2C gets other articles than the abstractor, whose rewrites of its own training rows would be too good.
    rewritten = {row["id"]: row["plain"] for row in read(OWN_DATA / "faithful.train.jsonl")}
    rest = [row for row in articles[EXTRACTOR_ARTICLES:] if row["id"] not in rewritten]
    write("a2c", rest[:A2C_ARTICLES], "article", "headline")
    faithful = [{**row, "headline": rewritten[row["id"]]} for row in articles if row["id"] in rewritten]
    write("abstractor", faithful + rest[A2C_ARTICLES:][:ABSTRACTOR_ARTICLES], "article", "headline")


if __name__ == "__main__":
    main()
