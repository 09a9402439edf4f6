"""The stories that every data script starts from, and the tests that a training row must pass."""

import json
import lzma
import re
from pathlib import Path
from random import Random
from typing import Any

from casing import Truecaser, detokenise

from hf_headlines.processing.cleaning import clean_article
from hf_headlines.processing.grounding import is_title_case, stated_share, unsupported_words
from hf_headlines.processing.text import ordinary_words

Row = dict[str, Any]

STYLES = ("clickbait", "humor", "romance")
OWN_DATA = Path(__file__).parent / "data"
LEAD_WORDS = 70  # What the writers and graders of most rows in `examples/reproduce/data` saw.
WHOLE_WORDS = 290  # About what fits in 384 tokens.
ROUNDS = ("second", "third")  # of candidates that were graded after those of `graded.jsonl`
NOT_A_HEADLINE = re.compile(r"\||\s[-–—]\s|\.\.\.|\b(live|video|review|podcast|briefing|opinion|watch)\b", re.I)


def read(path: Path) -> list[Row]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def opening(article: str, words: int = LEAD_WORDS) -> str:
    return " ".join(article.split()[:words])


def support(row: Row) -> float:
    return stated_share(row["headline"], opening(row["article"], 2 * LEAD_WORDS))


class Preparation:
    def __init__(self, data: Path, output: Path) -> None:
        self.data, self.output = data, output
        self.pairs = read(data / "pairs/short.train.jsonl.xz") + read(data / "pairs/full.train.jsonl.xz")
        Random(0).shuffle(self.pairs)
        texts = [row["article"][:2500] for row in self.pairs]
        self.truecaser, self.lexicon = Truecaser(texts), ordinary_words(texts, min_count=4)
        self.abstracts = {split: self.cnn_nyt(split) for split in ("train", "dev", "test")}
        held_out = [
            row
            for name in ("short.dev", "full.dev", "short.test", "full.test")
            for row in read(data / f"pairs/{name}.jsonl.xz")
        ]
        abstracts = [row for rows in self.abstracts.values() for row in rows]
        self.stories = {row["id"]: row for row in self.pairs + held_out + abstracts}
        self.used: set[str] = set()

    def write(self, name: str, rows: list[Row]) -> None:
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (self.output / f"{name}.jsonl").write_text(lines, encoding="utf-8")
        print(name, len(rows))

    def own(self, name: str) -> list[Row]:
        """Rows of `examples/reproduce/data`, which hold no publisher's text, joined to their stories by id."""
        return [self.stories.get(row["id"], {}) | row for row in read(OWN_DATA / f"{name}.jsonl")]

    def text(self, story: Row, words: int = LEAD_WORDS) -> str:
        """A story's opening as the pipeline would clean it. An invented story is kept whole."""
        start = story["article"][: 12 * words] if story["id"] in self.stories else story["article"]
        try:
            start = clean_article(start, self.lexicon)
        except ValueError:
            start = " ".join(start.split())
        return opening(start, words) if story["id"] in self.stories else start

    def pair(self, article: str, headline: str, style: str = "plain") -> Row:
        if is_title_case(headline) or headline.islower():
            headline = self.truecaser.recase(headline, article)
        return {"article": article, "headline": re.sub(r"(?<=[a-z]{2})\.$", "", headline), "style": style}

    def invents_nothing(self, row: Row) -> bool:
        return not unsupported_words(row["headline"], opening(row["article"], WHOLE_WORDS), self.lexicon)

    def well_supported(self, row: Row, least: float = 0.6) -> bool:
        headline = row["headline"]
        shaped = 5 <= len(headline.split()) <= 14 and not NOT_A_HEADLINE.search(headline)
        return shaped and support(row) >= least and self.invents_nothing(row)

    def usable_abstract(self, row: Row) -> bool:
        """A looser test, for rows whose case was guessed: one false name may be a wrongly guessed capital."""
        invented = unsupported_words(row["headline"], row["article"], self.lexicon)
        return support(row) >= 0.5 and len(invented) <= 1 and all(word.isalpha() for word in invented)

    def draw(self, quotas: dict[str, int], words: int = LEAD_WORDS) -> list[Row]:
        """Well-supported real headlines from each corpus, of stories that no earlier draw took."""
        chosen, left = [], dict(quotas)
        for source in self.pairs:
            if left.get(source["corpus"]) and source["id"] not in self.used and support(source) >= 0.7:
                row = self.pair(self.text(source, words), source["headline"])
                if self.well_supported(row, 0.7):
                    chosen.append(row)
                    left[source["corpus"]] -= 1
                    self.used.add(source["id"])
        return chosen

    def cnn_nyt(self, split: str) -> list[Row]:
        rows = read(self.data / f"cnn_nyt/{split}.jsonl.xz")
        pairs = [self.pair(self.truecaser.recase(detokenise(r["article"])), detokenise(r["headline"])) for r in rows]
        return [{"id": row["id"], **pair} for row, pair in zip(rows, pairs, strict=True)]


def some_stories(rows: list[Row], count: int, seed: int = 0) -> list[Row]:
    """All the rows of `count` articles, drawn at random."""
    articles = sorted({row["article"] for row in rows})
    chosen = set(Random(seed).sample(articles, min(count, len(articles))))
    return [row for row in rows if row["article"] in chosen]
