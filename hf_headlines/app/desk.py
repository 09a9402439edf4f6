"""What the page asks of the pipelines, and how it words their answers for an editor."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..modeling.configuration import PLAIN
from ..modeling.generation.options import MAX_KEYWORDS, HeadlineOptions
from ..modeling.generation.reranking import is_doubtful
from ..processing.safety import tragic_word
from ..processing.text import WORD

VARIANTS = 3
_KEYWORD_BREAK = re.compile(r"(?<!\d),|,(?!\d{3}(?!\d))")  # The comma in 10,000 is none.

Results = list[dict[str, Any]]


@dataclass
class Card:
    """One headline. `origin` says how the model came to it."""

    headline: str
    verdict: str
    doubtful: bool
    origin: str


@dataclass
class Column:
    """One style's headlines. `note` says why there are fewer than usual."""

    title: str
    cards: list[Card] = field(default_factory=list)
    note: str = ""


def _listed(words: Sequence[str]) -> str:
    quoted = [f"“{word}”" for word in words]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def read_limits(length: str, keywords: str) -> dict[str, Any]:
    """The two boxes as the pipeline's arguments. Checked here, as the pipeline's refusals name Python's."""
    length = length.strip()
    if length and not (re.fullmatch(r"[0-9]{1,6}", length) and int(length)):
        raise ValueError("Most characters takes a whole number, such as 60. Leave it empty for no limit.")
    words = list(dict.fromkeys(filter(None, (" ".join(word.split()) for word in _KEYWORD_BREAK.split(keywords)))))
    if len(words) > MAX_KEYWORDS:
        raise ValueError(f"That is {len(words)} keywords, and a headline can take {MAX_KEYWORDS} at most.")
    for word in words:
        if not WORD.search(word):
            raise ValueError(f"The keyword “{word}” has no letter or digit.")
        if length and len(word) > int(length):
            raise ValueError(f"The keyword “{word}” is longer than {int(length)} characters. Allow more, or drop it.")
    return {"max_chars": int(length) if length else None, "keywords": words}


def _advice(options: dict[str, Any]) -> str:
    ways = ["allowing more characters"] * bool(options["max_chars"]) + ["fewer keywords"] * bool(options["keywords"])
    return f"Try {' or '.join(ways) or 'a longer piece of the story'}."


def _variants(pipe: Any, article: str, styles: list[str], options: dict[str, Any]) -> dict[str, Results]:
    """Up to `VARIANTS` for each style. The pipeline gives all that are asked for or none."""

    def ask(styles: list[str], count: int) -> Results:
        (results,) = pipe.try_each([article], style=styles, num_headlines=count, **options)
        return [] if isinstance(results, ValueError) else results

    def most(style: str) -> Results:  # One comes first, so that a hopeless request ends soon.
        one = ask([style], 1)
        counts = range(VARIANTS - (len(styles) == 1), 1, -1)
        return one and next(filter(None, (ask([style], count) for count in counts)), one)

    if together := ask(styles, VARIANTS):
        return {style: [each for each in together if each["style"] == style] for style in styles}
    return {style: most(style) for style in styles}


def _verdict(faithfulness: float | None, doubtful: bool) -> str:
    if doubtful:
        return "Doubtful: the article may not support it"
    return "Not checked for meaning" if faithfulness is None else "The article supports it"


def _card(result: dict[str, Any]) -> Card:
    if "sentence" in result:
        origin = f"Chance of more clicks than most: {result['popularity']:.0%}. Written from: {result['sentence']}"
    else:
        origin = f"Template: {result['template']}" if re.search(r"\[\w+\]", result["template"]) else ""
    lacking = result["unsupported"]
    doubtful = is_doubtful(result["faithfulness"]) or bool(lacking)
    verdict = f"The article lacks {_listed(lacking)}" if lacking else _verdict(result["faithfulness"], doubtful)
    return Card(result["headline"], verdict, doubtful, origin)


def _column(title: str, results: Results) -> Column:
    """A plain stand-in is left out: the plain column has it already."""
    cards = [_card(each) for each in results if not each["fallback"]]
    if not results:
        return Column(title, note="No headline was both true to the article and within your limits.")
    if not cards:
        cause = "the story is kept sober" if results[0]["sober"] else "nothing in this style was both true and fitting"
        return Column(title, note=f"Gave way to plain: {cause}.")
    return Column(title, cards, "No more were both true and fitting." if len(cards) < VARIANTS else "")


def write(
    styled: Any, popular: Any, article: str, strength: float, options: dict[str, Any]
) -> Iterator[tuple[list[str], list[Column]]]:
    """Notices, and a column for each style and for PORL-HG, as they get ready. A `ValueError` is in the page's words.

    PORL-HG goes first: it takes a quarter of the time of the styles, which are quickest all in one call.
    """
    if not article.strip():
        raise ValueError("Paste an article, or open a file.")
    story = styled.preprocess(article)["stories"]  # So that any later refusal is of the limits, not of the article.
    try:
        chosen = _variants(popular, article, [PLAIN], options)[PLAIN]
        last = _column("popular (PORL-HG)", chosen)
        yield [], [*(Column(style, note="Writing…") for style in styled.styles), last]
        found = _variants(styled, article, styled.styles if strength else [PLAIN], {**options, "strength": strength})
    except ValueError:
        raise ValueError(f"No headline can meet these settings. {_advice(options)}") from None
    results = [each for own in (*found.values(), chosen) for each in own]
    if not results:
        lacking = HeadlineOptions(keywords=options["keywords"]).lacking(story)
        cause = f"The article lacks {_listed(lacking)}. " if lacking else ""
        raise ValueError(f"{cause}No headline was both true to the article and within your limits. {_advice(options)}")

    notices = []
    if lacking := results[0]["unsupported"]:
        notices.append(f"The article lacks {_listed(lacking)}, which you asked for. Check before you publish.")
    if results[0]["sober"] and options["sober"] == "auto":
        word = tragic_word(story)
        cause = f"it has the word “{word}”" if word else "part of it reads like grave news"
        notices.append(f"Kept sober, with no jokes or teasers, because {cause}. “Allow every style” overrides this.")
    columns = [
        _column(style, found[style]) if style in found else Column(style, note="Gave way to plain: Strength is 0.")
        for style in styled.styles
    ]
    yield notices, [*columns, last]


def score(pipe: Any, headline: str, article: str) -> list[str]:
    """The lines of a verdict on the editor's own headline."""
    result = pipe.score(headline, article if article.strip() else None)
    checked = result["doubtful"] is not None
    lines = [
        _verdict(result["faithfulness"], result["doubtful"]) if checked else "Paste the article to check the facts"
    ]
    if result["unsupported"]:
        lines.append(f"The article lacks {_listed(result['unsupported'])}")
    lines += [f"{result['characters']} characters", f"Reads most like: {result['style']}"]
    if result["popularity"] is not None:
        lines.append(f"Chance of more clicks than most: {result['popularity']:.0%}")
    return lines
