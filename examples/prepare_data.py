"""Choose and normalise the rows that `s-shg.yaml` trains on and that the reported figures are measured on.

python examples/prepare_data.py DATA runs/data
"""

import argparse
import json
import lzma
import re
from pathlib import Path
from random import Random
from typing import Any

from casing import Truecaser, detokenise

from hf_headlines.processing.grounding import is_title_case, unsupported_words
from hf_headlines.processing.words import WORD

Row = dict[str, Any]

STYLES = ("clickbait", "humor", "romance")
WORDS_READ = 140  # About what fits in the model's 192 tokens.
GENERAL_QUOTAS = {
    "rss2022": 3200, "nyt": 1900, "inshorts": 800, "agnews": 700,
    "allsides": 450, "nyt_world": 350, "bbc2005": 150, "newser": 100,
}  # fmt: skip
CLOSING_QUOTAS = {"cnn_highlights": 450, "rss2022": 400, "nyt": 300, "allsides": 100, "nyt_world": 50}
NOT_A_HEADLINE = re.compile(r"\||\s[-–—]\s|\.\.\.|\b(live|video|review|podcast|briefing|opinion|watch)\b", re.I)


def read(path: Path) -> list[Row]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def opening(article: str) -> str:
    return " ".join(article.split()[:WORDS_READ])


def support(row: Row) -> float:
    """The share of a headline's longer words whose first five letters occur in what the model reads."""
    stems = [word[:5].lower() for word in WORD.findall(row["headline"]) if len(word) > 3]
    stated = {word[:5].lower() for word in WORD.findall(opening(row["article"]))}
    return sum(stem in stated for stem in stems) / max(len(stems), 1)


class Preparation:
    def __init__(self, data: Path, output: Path) -> None:
        self.data, self.output, self.rng = data, output, Random(0)
        self.pairs = read(data / "pairs/short.train.jsonl.xz") + read(data / "pairs/full.train.jsonl.xz")
        self.rng.shuffle(self.pairs)
        self.truecaser = Truecaser(row["article"][:2500] for row in self.pairs)
        self.lexicon = set(self.truecaser.ordinary_words())
        self.used: set[str] = set()

    def write(self, name: str, rows: list[Row]) -> None:
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (self.output / f"{name}.jsonl").write_text(lines, encoding="utf-8")
        print(name, len(rows))

    def pair(self, article: str, headline: str, style: str = "plain") -> Row:
        if is_title_case(headline) or headline.islower():
            headline = self.truecaser.recase(headline, article)
        return {"article": article, "headline": re.sub(r"(?<=[a-z]{2})\.$", "", headline), "style": style}

    def invents_nothing(self, row: Row) -> bool:
        return not unsupported_words(row["headline"], opening(row["article"]), self.lexicon)

    def well_supported(self, row: Row) -> bool:
        headline = row["headline"]
        shaped = 5 <= len(headline.split()) <= 14 and not NOT_A_HEADLINE.search(headline)
        return shaped and support(row) >= 0.6 and self.invents_nothing(row)

    def draw(self, quotas: dict[str, int]) -> list[Row]:
        chosen, left = [], dict(quotas)
        for source in self.pairs:
            if left.get(source["corpus"]) and source["id"] not in self.used and support(source) >= 0.6:
                row = self.pair(source["article"], source["headline"])
                if self.well_supported(row):
                    chosen.append(row)
                    left[source["corpus"]] -= 1
                    self.used.add(source["id"])
        return chosen

    def cnn_nyt(self, split: str) -> list[Row]:
        rows = read(self.data / f"cnn_nyt/{split}.jsonl.xz")
        return [self.pair(self.truecaser.recase(detokenise(r["article"])), detokenise(r["headline"])) for r in rows]

    def styled(self, stories: list[Row]) -> list[Row]:
        rows = []
        for story in stories:
            if not story["sober"]:
                self.used.add(story["id"])
                rows += [self.pair(story["article"], story[style], style) for style in STYLES if style in story]
        return [row for row in rows if self.invents_nothing(row)]

    def unpaired(self, style: str) -> list[Row]:
        lines = (self.data / f"styles/{style}.txt").read_text(encoding="utf-8").splitlines()
        return [self.pair("", line, style) for line in self.rng.sample(lines, 3000)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    prepare = Preparation(args.data, args.output)
    (args.output / "lexicon.txt").write_text("\n".join(sorted(prepare.lexicon)), encoding="utf-8")

    stories = read(args.data / "styled/train.jsonl.xz")
    styled = prepare.styled(stories)
    plain = [prepare.pair(story["article"], story["plain"]) for story in stories]
    prepare.write("styled", styled)
    prepare.write("styled_plain", [row for row in plain if prepare.well_supported(row)])
    prepare.write("general", prepare.draw(GENERAL_QUOTAS))
    abstracts = [row for row in prepare.cnn_nyt("train") if support(row) >= 0.3 and prepare.invents_nothing(row)]
    prepare.write("closing", abstracts + prepare.draw(CLOSING_QUOTAS))

    dev_stories = read(args.data / "styled/dev.jsonl.xz")
    prepare.write("styled.dev", prepare.styled(dev_stories))
    for split in ("dev", "test"):
        prepare.write(f"cnn_nyt.{split}", prepare.cnn_nyt(split))


if __name__ == "__main__":
    main()
