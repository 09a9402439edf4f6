"""Training rows for the judge: graded headlines, and passages with flags for taste."""

from random import Random
from typing import Any

from flips import Flipper
from preparation import LEAD_WORDS, ROUNDS, STYLES, Preparation, Row, some_stories

from hf_headlines.processing.cleaning import clean_article
from hf_headlines.processing.passages import split_passages

# Stories taken from each file, which is what two cores can learn from in the time of the shipped recipe.
QUOTAS = {"careful": 2200, "faithful.train": 900, "styles": 500, "taste": 2400, "support.train": 700}
REPLAYED = 300
PASSAGES_LABELLED = 7  # of each whole training article
FLIP_WEIGHTS = {"role": 4, "direction": 4, "negation": 1.5, "number": 2, "name": 2}  # Rarer kinds weigh more.
_GRADE_OF_LABEL = {"ok": "T", "false": "F", "broken": "B"}
# Each label was given only where those before it did not apply. -1 is unknown.
_FLAGS = {"D": (1, -1, -1), "G": (1, -1, -1), "C": (0, 1, -1), "P": (0, 0, 1), "L": (0, 0, 0)}


def graded(article: str, headline: str, grade: str, style: str = "plain") -> Row:
    return {"article": article, "headline": headline, "style": style, "grade": grade}


def flagged(article: str, label: str, knows_personal: bool = True) -> Row:
    flags = dict(zip(("grave", "child", "personal"), _FLAGS[label], strict=True))
    flags["personal"] = flags["personal"] if knows_personal else -1
    return {"article": article, **{name: bool(flag) for name, flag in flags.items() if flag >= 0}}


def graded_rows(prepare: Preparation, name: str) -> dict[str, list[Row]]:
    """A file of graded candidates, by split. `words` is how much of its story a grader saw."""
    splits: dict[str, list[Row]] = {"train": [], "dev": []}
    texts: dict[tuple[str, int], str] = {}
    for row in prepare.own(name):
        if (key := (row["id"], row.get("words", LEAD_WORDS))) not in texts:
            texts[key] = prepare.text(row, key[1])
        splits[row["split"]].append(graded(texts[key], row["candidate"], row["grade"], row["style"]))
    return splits


class _Written:
    def __init__(self, prepare: Preparation) -> None:
        self.prepare, self.rng = prepare, Random(0)
        self.flipper = Flipper(prepare.lexicon, self.rng)
        self.held_out = {row["id"] for row in prepare.own("graded") if row["split"] == "dev"}

    def stories(self, name: str) -> list[Row]:
        rows = [row for row in self.prepare.own(name) if row["id"] not in self.held_out]
        ids = sorted({row["id"] for row in rows})
        chosen = set(self.rng.sample(ids, QUOTAS.get(name, len(ids))))
        return [row for row in rows if row["id"] in chosen]

    def planted(self, article: str, headline: str, style: str = "plain") -> list[Row]:
        """One falsehood planted by rule, so that being well written is no sign of being true."""
        flips: Any = self.flipper.flips(headline, article)
        kinds = self.rng.choices([*flips], [FLIP_WEIGHTS[kind] for kind in flips]) if flips else []
        return [graded(article, flips[kind], "F", style) for kind in kinds]


def headline_rows(prepare: Preparation) -> list[Row]:
    """Model-written headlines beside false forms of them, and an earlier model's labelled candidates."""
    written, rows = _Written(prepare), []
    for story in written.stories("careful") + written.stories("hard_stories"):
        text = prepare.text(story)
        rows += [graded(text, story[name], grade) for name, grade in (("plain", "G"), ("short", "G"), ("trap", "F"))]
        rows += written.planted(text, story["short"]) if written.rng.random() < 0.5 else []
    for story in written.stories("faithful.train"):
        text = prepare.text(story)
        rows += [graded(text, story["plain"], "G"), graded(text, story["flipped"], "F")]
    styles = {story["id"]: story for story in prepare.own("styles")}
    labelled = [styles[row["id"]] for row in written.stories("people_taste") if row["id"] in styles]
    for story in written.stories("styles") + labelled:
        text, own = prepare.text(story), [style for style in STYLES if style in story]
        rows += [graded(text, story[style], "G", style) for style in own]
        for style in written.rng.sample(own, min(1, len(own))):
            rows += written.planted(text, story[style], style)
    for row in written.stories("support.train"):
        rows.append(graded(prepare.text(row, 2 * LEAD_WORDS), row["candidate"], _GRADE_OF_LABEL[row["label"]]))
    return rows


def taste_rows(prepare: Preparation) -> list[Row]:
    written = _Written(prepare)
    leads = written.stories("taste") + written.stories("hard_taste")
    rows = [flagged(prepare.text(story), story["label"], knows_personal=False) for story in leads]
    rows += [flagged(prepare.text(story), story["label"]) for story in written.stories("people_taste")]
    for story in (story for story in prepare.own("whole_taste") if story["split"] == "train"):
        passages = split_passages(clean_article(story["article"], prepare.lexicon))[:PASSAGES_LABELLED]
        for number, passage in enumerate(passages, start=1):
            if number in story["passages"] or (number == 1 and not story["passages"]):
                rows.append(flagged(passage, story["label"]))
            elif not story["passages"] and number % 2:
                rows.append({"article": passage, "grave": False})
    return rows


def write_all(prepare: Preparation) -> None:
    traps, taste = headline_rows(prepare), taste_rows(prepare)
    prepare.write("traps", traps)
    prepare.write("taste", taste)
    for name in ("graded", *(f"graded_{each}" for each in ROUNDS)):
        splits = graded_rows(prepare, name)
        prepare.write(name, splits["train"])
        prepare.write(f"{name}.dev", splits["dev"])
    for seed, name in enumerate(ROUNDS):
        prepare.write(f"replay_{name}", some_stories(traps, REPLAYED, seed) + some_stories(taste, REPLAYED, seed))
