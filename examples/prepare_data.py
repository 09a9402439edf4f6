"""Choose and normalise the rows that `s-shg.yaml` trains on and that the reported figures are measured on.

python examples/prepare_data.py DATA runs/data
"""

import argparse
import json
import lzma
import re
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

from casing import Truecaser, detokenise
from flips import Flipper

from hf_headlines.processing.cleaning import clean_article
from hf_headlines.processing.grounding import is_title_case, unsupported_words
from hf_headlines.processing.words import WORD, ordinary_words

Row = dict[str, Any]

STYLES = ("clickbait", "humor", "romance")
OWN_DATA = Path(__file__).parent / "data"
WORDS_READ = 140  # About what fits in the model's 192 tokens.
GENERAL_QUOTAS = {
    "rss2022": 5600, "nyt": 400, "inshorts": 1200, "agnews": 1100,
    "allsides": 800, "nyt_world": 400, "bbc2005": 250, "newser": 250,
}  # fmt: skip
CLOSING_QUOTAS = {"cnn_highlights": 300, "rss2022": 500, "nyt": 300, "allsides": 150, "nyt_world": 100}
FLIPPED_STORIES = 2600
FLIP_WEIGHTS = {"role": 4, "direction": 4, "negation": 1.5, "number": 2, "name": 2}  # Rarer kinds weigh more.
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
        texts = [row["article"][:2500] for row in self.pairs]
        self.truecaser, self.lexicon = Truecaser(texts), ordinary_words(texts, least_count=4)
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

    def usable_abstract(self, row: Row) -> bool:
        """A looser test, for rows whose case was guessed: one false name may be a wrongly guessed capital."""
        invented = unsupported_words(row["headline"], row["article"], self.lexicon)
        return support(row) >= 0.3 and len(invented) <= 1 and all(word.isalpha() for word in invented)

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
        pairs = [self.pair(self.truecaser.recase(detokenise(r["article"])), detokenise(r["headline"])) for r in rows]
        return pairs if split == "train" else [{"id": r["id"], **pair} for r, pair in zip(rows, pairs, strict=True)]

    def styled(self, stories: list[Row]) -> list[Row]:
        rows = []
        for story in stories:
            if not story.get("sober"):
                self.used.add(story["id"])
                rows += [self.pair(story["article"], story[style], style) for style in STYLES if style in story]
        return [row for row in rows if self.invents_nothing(row)]

    def with_articles(self, name: str, sources: list[Row], real_headline: str = "plain") -> list[Row]:
        """Rows of `examples/data`, which hold no publisher's text, joined to their stories by id."""
        by_id = {source["id"]: source for source in sources}
        return [
            {**row, "article": by_id[row["id"]]["article"], real_headline: by_id[row["id"]]["headline"]}
            for row in read(OWN_DATA / name)
        ]

    def unpaired(self, style: str) -> list[Row]:
        lines = (self.data / f"styles/{style}.txt").read_text(encoding="utf-8").splitlines()
        return [self.pair("", line, style) for line in Random(0).sample(lines, 1000)]

    def write_support_rows(self, humor: list[Row], styled: list[Row]) -> None:
        """True headlines beside planted flips of them, and a model's own candidates with their labels."""
        rng, true = Random(0), defaultdict(list)
        for row in humor:
            true[row["article"]] += [row["headline"].rpartition(", ")[0], row["headline"]]
        for row in styled:
            if row["article"] in true and row["style"] != "humor":
                true[row["article"]].append(row["headline"])
        flipper, planted = Flipper(self.lexicon, rng), []
        for article in rng.sample(sorted(true), FLIPPED_STORIES):
            for headline in rng.sample(true[article], 2):
                if len(headline.split()) > 3 and (flips := flipper.flips(headline, opening(article))):
                    kind = rng.choices(list(flips), [FLIP_WEIGHTS[kind] for kind in flips])[0]
                    planted += [{"article": article, "headline": headline, "supported": True}]
                    planted += [{"article": article, "headline": flips[kind], "supported": False}]
        self.write("flips", planted)

        judged = [
            {"article": clean_article(row["article"], self.lexicon), "headline": row["candidate"]}
            | {"supported": row["label"] == "ok", "style": row["style"]}
            for row in self.with_articles("support.train.jsonl", self.pairs)
        ]
        held_out = set(sorted({row["article"] for row in judged})[::8])
        self.write("candidates", [row for row in judged if row["article"] not in held_out])
        self.write("candidates.dev", [row for row in judged if row["article"] in held_out])

    def write_judge_rows(self, stories: list[Row]) -> None:
        styles = ("plain", *STYLES)
        corpora = {style: (self.data / f"styles/{style}.txt").read_text("utf-8").splitlines() for style in styles}
        self.write("corpus", [{"headline": line, "style": style} for style in styles for line in corpora[style]])
        light = [story for story in stories if not story["sober"]]
        self.write("fluency", [self.pair(row["article"], row["headline"]) for row in self.pairs[:1500]])
        self.write("same_story", [{"headline": story[style], "style": style} for story in light for style in styles])

    def write_held_out(self) -> None:
        self.write("styled.dev", self.styled(read(self.data / "styled/dev.jsonl.xz")))
        cnn_nyt = {split: self.cnn_nyt(split) for split in ("dev", "test")}
        for split, rows in cnn_nyt.items():
            self.write(f"cnn_nyt.{split}", rows)
        short, full = (read(self.data / f"pairs/{name}.dev.jsonl.xz") for name in ("short", "full"))
        self.write("stories.dev", Random(0).sample(short, 90) + Random(0).sample(full, 40))
        tests = [row for name in ("short", "full") for row in read(self.data / f"pairs/{name}.test.jsonl.xz")]
        self.write("stories.test", self.with_articles("sober.test.jsonl", tests + cnn_nyt["test"], "headline"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    prepare = Preparation(args.data, args.output)
    (args.output / "lexicon.txt").write_text("\n".join(sorted(prepare.lexicon)), encoding="utf-8")

    stories = read(args.data / "styled/train.jsonl.xz")
    plain = [prepare.pair(story["article"], story["plain"]) for story in stories]
    prepare.write("styled", prepare.styled(stories))
    prepare.write("styled_plain", [row for row in plain if prepare.well_supported(row)])
    abstracts = prepare.cnn_nyt("train")
    prepare.write("closing", [row for row in abstracts if prepare.usable_abstract(row)] + prepare.draw(CLOSING_QUOTAS))
    prepare.write("general", prepare.draw(GENERAL_QUOTAS))
    prepare.write("unpaired", [row for style in STYLES for row in prepare.unpaired(style)])
    more_stories = prepare.with_articles("styled.train.jsonl", prepare.pairs)
    prepare.write("styled_more", prepare.styled(more_stories))
    humor = prepare.styled(prepare.with_articles("humor.train.jsonl", prepare.pairs))
    prepare.write("humor", humor)
    prepare.write_support_rows(humor, prepare.styled(stories + more_stories))
    labelled = [{"article": opening(s["article"]), "sober": s["sober"]} for s in stories + more_stories]
    prepare.write("sober", labelled)
    prepare.write("salience", abstracts + [prepare.pair(opening(s["article"]), s["plain"]) for s in more_stories])
    prepare.write_judge_rows(stories)
    prepare.write_held_out()


if __name__ == "__main__":
    main()
