"""Training rows for the writer: `article`, `headline` and `style`, with any `phrase` and `max_chars`."""

from random import Random

from preparation import LEAD_WORDS, STYLES, WHOLE_WORDS, Preparation, Row

EDITOR_QUOTAS = {"cnn_highlights": 900, "rss2022": 400, "nyt": 500, "inshorts": 150, "agnews": 50}
WHOLE_QUOTAS = {"allsides": 200, "nyt_world": 150, "bbc2005": 80, "newser": 70}
SHORT = 42  # The length that the short rows were written for.
READ_WHOLE = 0.15  # The share of whole articles that are read past their lead, which costs four times as much.
WITHOUT_PHRASE = 0.1  # The share kept of jokes that have no phrase: small models do not learn deadpan wit.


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
