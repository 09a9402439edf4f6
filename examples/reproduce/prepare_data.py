"""Choose and normalise the rows that the recipes train on and that the reported figures are measured on.

python examples/reproduce/prepare_data.py DATA runs/data
"""

import argparse
from pathlib import Path
from random import Random

import judge_rows
import writer_rows
from preparation import STYLES, Preparation, Row, read

ABLATION_QUOTAS = {"rss2022": 540, "nyt": 40, "inshorts": 120, "agnews": 110, "allsides": 80, "nyt_world": 70}


def corpus(prepare: Preparation, style: str) -> list[str]:
    return (prepare.data / f"styles/{style}.txt").read_text(encoding="utf-8").splitlines()


def write_ablation_rows(prepare: Preparation) -> None:
    unpaired = {
        style: [prepare.pair("", line, style) for line in Random(0).sample(corpus(prepare, style), 1000)]
        for style in STYLES
    }
    prepare.write("unpaired", [row for rows in unpaired.values() for row in rows])
    prepare.write("ablation_pairs", prepare.draw(ABLATION_QUOTAS))
    for style, rows in unpaired.items():
        prepare.write(f"ablation_{style}", rows[:320])


def write_measuring_rows(prepare: Preparation) -> None:
    """Held-out stories, and what the style classifiers and the fluency model of `evaluate` learn from."""
    styles = ("plain", *STYLES)
    prepare.write("corpus", [{"headline": line, "style": style} for style in styles for line in corpus(prepare, style)])
    prepare.write("fluency", [prepare.pair(row["article"], row["headline"]) for row in prepare.pairs[:1500]])
    stories: list[Row] = [{**story, "plain": story["headline"]} for story in prepare.own("styles")[:4000]]
    whole = [story for story in stories if all(style in story for style in styles)]
    prepare.write("same_story", [{"headline": story[style], "style": style} for story in whole for style in styles])
    for split in ("dev", "test"):
        prepare.write(f"cnn_nyt.{split}", prepare.abstracts[split])
        prepare.write(f"whole.{split}", [story for story in prepare.own("whole_taste") if story["split"] == split])
    short, full = (read(prepare.data / f"pairs/{name}.dev.jsonl.xz") for name in ("short", "full"))
    prepare.write("stories.dev", Random(0).sample(short, 90) + Random(0).sample(full, 40))
    prepare.write("stories.test", prepare.own("sober.test"))
    prepare.write("flips.test", prepare.own("flips.test"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    prepare = Preparation(args.data, args.output)
    (args.output / "lexicon.txt").write_text("\n".join(sorted(prepare.lexicon)), encoding="utf-8")
    writer_rows.write_all(prepare)
    judge_rows.write_all(prepare)
    write_ablation_rows(prepare)
    write_measuring_rows(prepare)


if __name__ == "__main__":
    main()
