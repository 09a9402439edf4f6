"""Choose and normalise the rows that `s-shg.yaml` trains on and that the reported figures are measured on.

python examples/prepare_data.py DATA runs/data
"""

import argparse
import json
import lzma
import re
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from casing import Truecaser, detokenise
from flips import Flipper

from hf_headlines.processing.cleaning import clean_article
from hf_headlines.processing.grounding import is_title_case, stated_share, unsupported_words
from hf_headlines.processing.words import ordinary_words

Row = dict[str, Any]

STYLES = ("clickbait", "humor", "romance")
OWN_DATA = Path(__file__).parent / "data"
WORDS_READ = 140  # About what fits in the model's 192 tokens.
GENERAL_QUOTAS = {
    "rss2022": 5600, "nyt": 400, "inshorts": 1200, "agnews": 1100,
    "allsides": 800, "nyt_world": 400, "bbc2005": 250, "newser": 250,
}  # fmt: skip
CLOSING_QUOTAS = {"cnn_highlights": 300, "rss2022": 500, "nyt": 300, "allsides": 150, "nyt_world": 100}
# Rows kept of each opening or turn. "Here's why" promises a reason that many stories do not give.
SHAPE_QUOTAS = {"clickbait": 90, "humor": 11, "romance": 18, "Here's why": 25, "": 60}
FLIP_WEIGHTS = {"role": 4, "direction": 4, "negation": 1.5, "number": 2, "name": 2}  # Rarer kinds weigh more.
NOT_A_HEADLINE = re.compile(r"\||\s[-–—]\s|\.\.\.|\b(live|video|review|podcast|briefing|opinion|watch)\b", re.I)


def read(path: Path) -> list[Row]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def opening(article: str) -> str:
    return " ".join(article.split()[:WORDS_READ])


def support(row: Row) -> float:
    return stated_share(row["headline"], opening(row["article"]))


def balanced(rows: list[Row]) -> list[Row]:
    """Styled rows with no opening or turn much commoner than the rest, since a search favours the commonest."""
    kept, seen = [], Counter[tuple[str, str]]()
    for row in (row for row in rows if row["style"] in STYLES):
        style, (_, comma, turn) = row["style"], row["headline"].partition(", ")
        shape = turn[-18:] if comma or style != "clickbait" else " ".join(row["headline"].split()[:2])
        shape = "?" if style == "clickbait" and row["headline"].endswith("?") else shape
        seen[style, shape] += 1
        if seen[style, shape] <= SHAPE_QUOTAS.get(shape, SHAPE_QUOTAS[style]):
            kept.append(row)
    return kept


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
        return [{"id": row["id"], **pair} for row, pair in zip(rows, pairs, strict=True)]

    def styled(self, stories: list[Row]) -> list[Row]:
        rows = []
        for story in stories:
            if not story.get("sober"):
                self.used.add(story["id"])
                rows += [self.pair(story["article"], story[style], style) for style in STYLES if style in story]
        return [row for row in rows if self.invents_nothing(row)]

    def with_articles(self, name: str, sources: list[Row]) -> list[Row]:
        """Rows of `examples/data`, which hold no publisher's text, joined to their stories by id."""
        by_id = {source["id"]: source for source in sources}
        return [
            {**row, "article": by_id[row["id"]]["article"], "headline": by_id[row["id"]]["headline"]}
            for row in read(OWN_DATA / name)
        ]

    def unpaired(self, style: str) -> list[Row]:
        lines = (self.data / f"styles/{style}.txt").read_text(encoding="utf-8").splitlines()
        return [self.pair("", line, style) for line in Random(0).sample(lines, 1000)]

    def faithful(self, stories: list[Row]) -> list[Row]:
        rows = [
            {"article": opening(story["article"]), "headline": story[style], "style": style}
            for story in stories
            for style in ("plain", *STYLES)
            if style in story
        ]
        return [row for row in rows if self.invents_nothing(row)]

    def flips(self, stories: list[Row]) -> list[Row]:
        """True headlines beside false forms of them: one model-written, and one planted by rule."""
        rng, rows = Random(0), []
        flipper = Flipper(self.lexicon, rng)
        for story in stories:
            article, plain = opening(story["article"]), story["plain"]
            # Some pairs get a comic or romantic turn, or the scorer would learn that a styled headline is always true.
            clause, comma, turn = story.get(rng.choice(["plain", "humor", "romance"]), "").partition(", ")
            ending = comma + turn if turn and turn not in plain and rng.random() < 0.4 else ""
            pairs = [(plain + ending, story["flipped"] + ending)]
            other = story.get("clickbait", plain) if rng.random() < 0.25 else clause or plain
            if flips := flipper.flips(other, article):
                pairs.append((other, flips[rng.choices(list(flips), [FLIP_WEIGHTS[kind] for kind in flips])[0]]))
            for true, false in pairs:
                rows.append({"article": article, "headline": true, "supported": True, "corrected": ""})
                rows.append({"article": article, "headline": false, "supported": False, "corrected": true})
        return rows

    def write_support_rows(self, stories: list[Row], sources: list[Row]) -> None:
        """Flips, with a share held out as dev, and the model's own candidates with their labels."""
        flips = self.flips(stories)
        held_out = set(sorted({row["article"] for row in flips})[::25])
        self.write("flips.dev", [row for row in flips if row["article"] in held_out])
        self.write("flips", kept := [row for row in flips if row["article"] not in held_out])
        self.write("some_flips", kept[:12_000])
        judged = [
            {"article": clean_article(row["article"], self.lexicon), "headline": row["candidate"]}
            | {"supported": row["label"] == "ok", "corrected": "", "style": row["style"]}
            for row in self.with_articles("support.train.jsonl", sources)
        ]
        self.write("candidates", judged)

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
        self.write("stories.test", self.with_articles("sober.test.jsonl", tests + cnn_nyt["test"]))
        self.write("flips.test", self.with_articles("flips.test.jsonl", tests + cnn_nyt["test"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--all-pairs", action="store_true", help="put every well-supported pair in general.jsonl")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    prepare = Preparation(args.data, args.output)
    (args.output / "lexicon.txt").write_text("\n".join(sorted(prepare.lexicon)), encoding="utf-8")

    stories = read(args.data / "styled/train.jsonl.xz")
    plain = [prepare.pair(story["article"], story["plain"]) for story in stories]
    prepare.write("styled", prepare.styled(stories))
    prepare.write("styled_plain", [row for row in plain if prepare.well_supported(row)])
    abstracts = prepare.cnn_nyt("train")
    closing = [row for row in abstracts if prepare.usable_abstract(row)] + prepare.draw(CLOSING_QUOTAS)
    prepare.write("closing", closing)
    prepare.write("editors", [row for row in closing if support(row) >= 0.5 and len(row["headline"].split()) >= 5])
    quotas = dict.fromkeys(GENERAL_QUOTAS, len(prepare.pairs)) if args.all_pairs else GENERAL_QUOTAS
    general, unpaired = prepare.draw(quotas), {style: prepare.unpaired(style) for style in STYLES}
    prepare.write("general", general)
    prepare.write("unpaired", [row for rows in unpaired.values() for row in rows])
    prepare.write("ablation_pairs", general[:960])
    for style, rows in unpaired.items():
        prepare.write(f"ablation_{style}", rows[:320])
    more_stories = prepare.with_articles("styled.train.jsonl", prepare.pairs)
    prepare.write("styled_more", prepare.styled(more_stories))
    prepare.write("humor", prepare.styled(prepare.with_articles("humor.train.jsonl", prepare.pairs)))
    rewritten = prepare.with_articles("faithful.train.jsonl", prepare.pairs + abstracts)
    prepare.write("faithful_first", prepare.faithful(rewritten[:3100]))
    prepare.write("faithful_second", prepare.faithful(rewritten[3100:]))
    prepare.write("balanced", balanced(prepare.faithful(rewritten)))
    prepare.write("fills", prepare.faithful(rewritten[:1200])[::2])
    prepare.write_support_rows(rewritten, prepare.pairs + abstracts)
    prepare.write("sober", [{"article": opening(s["article"]), "sober": s["sober"]} for s in stories + more_stories])
    prepare.write("salience", abstracts + [prepare.pair(opening(s["article"]), s["headline"]) for s in more_stories])
    prepare.write_judge_rows(stories)
    prepare.write_held_out()


if __name__ == "__main__":
    main()
