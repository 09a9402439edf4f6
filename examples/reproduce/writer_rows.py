"""Training rows for the writer: `article`, `headline` and `style`, with any `phrase` and `max_chars`."""

from collections import Counter
from random import Random

from preparation import LEAD_WORDS, ROUNDS, STYLES, WHOLE_WORDS, Preparation, Row, some_stories

EDITOR_QUOTAS = {"cnn_highlights": 900, "rss2022": 400, "nyt": 500, "inshorts": 150, "agnews": 50}
WHOLE_QUOTAS = {"allsides": 200, "nyt_world": 150, "bbc2005": 80, "newser": 70}
BEST_KEPT = {"plain": 1, "clickbait": 2, "humor": 3, "romance": 2}
FILL_STORIES, FAST_SHORT_STORIES = 900, 1200
SHORT = 42  # The length that the short rows were written for.
READ_WHOLE = 0.15  # The share of whole articles that are read past their lead, which costs four times as much.
WITHOUT_PHRASE = 0.1  # The share kept of jokes that have no phrase: small models do not learn deadpan wit.
REWARD_ROWS = 8000


def target(article: str, headline: str, style: str = "plain", phrase: str = "", max_chars: int = 0) -> Row:
    return {"article": article, "headline": headline, "style": style, "phrase": phrase, "max_chars": max_chars}


def written_rows(prepare: Preparation) -> list[Row]:
    """Model-written headlines, and the real ones of the same stories where those are well supported."""
    rng, rows, texts = Random(0), [], {}
    held_out = {row["id"] for row in prepare.own("graded") if row["split"] == "dev"}
    phrases = {row["id"]: row["phrase"] for row in prepare.own("idioms")}

    def text(story: Row) -> str:
        if story["id"] not in texts:
            texts[story["id"]] = prepare.text(story, WHOLE_WORDS if rng.random() < READ_WHOLE else LEAD_WORDS)
        return texts[story["id"]]

    def stories(name: str) -> list[Row]:
        return [story for story in prepare.own(name) if story["id"] not in held_out]

    for story in stories("styles"):
        own = {style: story[style] for style in STYLES if style in story}
        phrase, limit = phrases.get(story["id"], ""), SHORT * all(len(each) <= SHORT for each in own.values())
        if not phrase and rng.random() > WITHOUT_PHRASE:
            own.pop("humor", None)
        rows += [target(text(story), own[style], style, phrase * (style == "humor"), limit) for style in own]
        if own and prepare.well_supported(real := prepare.pair(text(story), story["headline"]), 0.85):
            rows.append(target(**real))
    for story in stories("careful") + stories("hard_stories"):
        rows += [target(text(story), story["plain"]), target(text(story), story["short"], max_chars=SHORT)]
    rows += [target(text(story), story["plain"]) for story in stories("faithful.train") if story["id"] in texts]
    prepare.used |= {*texts, *held_out}
    return [row for row in rows if prepare.invents_nothing(row)]


def editor_rows(prepare: Preparation) -> list[Row]:
    """Real headlines, of abstracts like the paper's and of whole articles."""
    rows = [row for row in prepare.abstracts["train"] if prepare.usable_abstract(row)]
    rows += prepare.draw(EDITOR_QUOTAS) + prepare.draw(WHOLE_QUOTAS, WHOLE_WORDS)
    return [target(row["article"], row["headline"]) for row in rows]


def best_rows(prepare: Preparation, name: str) -> list[Row]:
    """The writer's own candidates that a grader found fit to publish: the best few for each story and style."""
    rows, taken = [], Counter[tuple[str, str]]()
    for row in sorted(prepare.own(name), key=lambda row: row["grade"] != "E"):
        if row["split"] == "train" and row["grade"] in "GE" and (row["style"] != "humor" or row.get("phrase")):
            taken[row["id"], row["style"]] += 1
            if taken[row["id"], row["style"]] <= BEST_KEPT[row["style"]]:
                text = prepare.text(row, row.get("words", LEAD_WORDS))
                rows.append(
                    target(text, row["candidate"], row["style"], row.get("phrase", ""), row.get("max_chars", 0))
                )
    return rows


def invented_rows(prepare: Preparation) -> list[Row]:
    """Corrections, pleas, signs and features whose news comes late, which real training stories seldom are."""
    return [
        target(prepare.text(story), story[name], max_chars=limit)
        for story in prepare.own("hard_stories")
        for name, limit in (("plain", 0), ("short", SHORT))
    ]


def fast_rows(written: list[Row], best: list[Row]) -> list[Row]:
    """Styled rows, and short plain ones from which only the length embedding learns."""
    leads = [row for row in written if len(row["article"].split()) <= LEAD_WORDS]
    jokes = {row["article"] for row in leads if row["phrase"]}
    styled = [row for row in leads if row["style"] != "plain" and row["article"] in jokes]
    short = [row for row in leads if row["style"] == "plain" and row["max_chars"]]
    return styled + some_stories(short, FAST_SHORT_STORIES) + [row for row in best if row["style"] != "plain"]


def write_all(prepare: Preparation) -> None:
    written, best = written_rows(prepare), {name: best_rows(prepare, f"graded_{name}") for name in ROUNDS}
    prepare.write("written", written)
    prepare.write("editors", editor_rows(prepare))
    prepare.write("invented", invented_rows(prepare))
    for name, rows in best.items():
        prepare.write(f"best_{name}", rows)
    prepare.write("fills", [row | {"phrase": ""} for row in some_stories(written, FILL_STORIES)])
    practice = [row for row in written if row["style"] in ("clickbait", "romance") and len(row["article"]) < 450]
    prepare.write("rewards", Random(0).sample(practice, REWARD_ROWS))
    prepare.write("fast", fast_rows(written, best["second"]))
    prepare.write("abstracts", [row for row in prepare.abstracts["train"] if prepare.usable_abstract(row)])
    prepare.write("salience", prepare.abstracts["train"])
    names = "phrase", "subject", "meaning"
    idioms = [{"article": prepare.text(row)} | {name: row[name] for name in names} for row in prepare.own("idioms")]
    prepare.write("idioms", sorted(idioms, key=lambda row: len(row["article"])))
