"""Rules against a headline that says more than its story: a plea reversed, a doubt dropped, a plan as done.

The judge catches most of these. They are too costly to leave to it alone, and a length limit invites them.
"""

import re
from dataclasses import dataclass

from .sentences import split_sentences
from .text import WORD, fold, stem


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE | re.VERBOSE)


_NOT_GUILTY = r"not[- ]guilty"
# A headline that has the first needs a story that has the second.
_OUTCOMES = [
    (
        _words(r"(?<!not[- ])guilty(?!\ pleasure)|convict(?:s|ed|ion)?"),
        _words(r"(?<!not[- ])guilty|convict\w*|sentenc\w+|jailed|admit\w*|confess\w*"),
    ),
    (
        _words(r"pleads?\ guilty|pleaded\ guilty|guilty\ plea"),
        _words(r"plead\w*\ guilty|pled\ guilty|guilty\ pleas?|admit\w*"),
    ),
    (_words(rf"{_NOT_GUILTY}|acquit\w+"), _words(rf"{_NOT_GUILTY}|acquit\w+|cleared|innocen\w+")),
    (
        _words(rf"acquit\w+|found\ {_NOT_GUILTY}"),
        _words(rf"acquit\w+|cleared|verdicts?|f(?:ou|i)nds?\ [^.]{{0,60}}{_NOT_GUILTY}"),
    ),
    (_words(r"jailed|sentenced"), _words(r"jail\w*|sentenc\w+|\w*prison\w*|behind\ bars|custody|detained|detention")),
]
_LINKS = frozenset(
    WORD.findall(
        """about after against also and any are been before being but can for from had has have her him his into its
        more new not off out over said says she than that the their them they this was were what when which who will
        with"""
    )
)
_CLAUSE = r"[^,;:.]*(?:(?<=\d)[,.]\d[^,;:.]*)*"


@dataclass(frozen=True)
class _Qualifier:
    scope: re.Pattern[str]  # Its groups hold the part of a sentence that is qualified.
    kept_by: re.Pattern[str]  # what in a headline keeps the qualification


_DISTANCE = r"""say\w*|said|claim\w*|report\w*|tells?|told|according|warn\w*|suggest\w*|argu\w+|believ\w+|think\w*
    |may|might|could|likely|possibl\w+|apparent\w*|appears?|seems?|fear\w*|\w+['"]?:|\S*\?|['"]\w+"""
_QUALIFIERS = {
    "an allegation": _Qualifier(
        re.compile(
            rf"""^(.*),["']?\ (?:according\ to\ (?:an?|the)\ (?:\w+\ ){{0,2}}
                    (?:lawsuit|suit|indictment|complaint|charges)
                |according\ to\ prosecutors
                |(?:the\ )?(?:\w+\ )?(?:prosecut\w+|lawsuit|suit|indictment)\ (?:told|sa[iy]|alleg|claim))
            |\b(?:alleg(?:es?|ed(?:ly)?|ing)|prosecutors\ (?:say|said)|(?:suspected|suspicion)\ of|charged\ with
                |accus(?:e[sd]?|ing)\ (?:[\w.'-]+\ ){{0,5}}?of)\ ({_CLAUSE})""",
            re.IGNORECASE | re.VERBOSE,
        ),
        _words(
            rf"""{_DISTANCE}|alleg\w+|accus\w+|charg\w+|su(?:e[sd]?|ing)|\w*suits?|trial|tried|den(?:y|ies|ied|ial)|case
            |suspect\w*|arrest\w*|held|probe[sd]?|investigat\w+|inquiry|indict\w+|prosecut\w+|plea\w*|faces?|over|for
            |court|jury|guilty|convict\w+|complain\w+|blame\w*|row|scandal|sought|seeks?|hunt\w*|booked|fined"""
        ),
    ),
    "a hedge": _Qualifier(
        re.compile(rf"(?<=\w )(?:may|might|could(?! not))(?! \d) ({_CLAUSE})"),
        _words(
            rf"""{_DISTANCE}|can|would|link\w*|tied?|ties|risks|at\ risk|threat\w*
            |potential\w*|prospect\w*|chance\w*|hope\w*
            |plan(?:s|ned|ning)?|eye[sd]?|mull\w*|weigh\w*|consider\w*|propos\w+|seeks?|aims?|nears?|set
            |poised|loom\w*|faces?|if
            |hint\w*|signal\w*|signs?|talks|expect\w*|how|why|what|whether|study|find\w*|see[ns]?|concerns?|worr\w+"""
        ),
    ),
}

_RUMOUR = r"(?:claims?|reports?|rumou?rs?|posts?|story|stories|suggestions?|speculation)"
_UNTRUE = r"(?:false|untrue|not\ true|wrong|incorrect|baseless|unfounded|fake|fabricated|a\ hoax|a\ myth)"
_CALLED_FALSE = re.compile(
    rf"""\b(?:(?:wrongly|falsely|incorrectly|mistakenly|erroneously)\ (?:sa[iy]|stat|report|claim|suggest)\w*
        |(?:false|baseless|unfounded|debunked|retracted|denied|denies|dismissed|rejected)\ (?:(?:an?|the|its)\ )?
            {_RUMOUR}\ that
        |(?:not\ true|untrue|a\ myth|no\ evidence)\ that)\ ({_CLAUSE})
    |\b{_RUMOUR}\ (?:that|claiming|saying)\ ([^;:]{{1,200}}?)\ (?:is|are|was|were)\ {_UNTRUE}\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A whole sentence that takes back the one before it.
_REBUTTAL = re.compile(
    rf"""(?:But\ )?(?:they|it|that|this|(?:the|th[eo]se|that|this)\ {_RUMOUR})(?:\ (?:is|are|was|were)|'s|'re)
    \ (?:all\ |simply\ )?{_UNTRUE}(?:[.!]|,)""",
    re.IGNORECASE | re.VERBOSE,
)
_KEEPS_DENIAL = _words(
    rf"""{_DISTANCE}|{_UNTRUE}|no|not|never|\w+n't|den(?:y|ies|ied|ial)|false\w+|wrong\w+|hoax|myth|rumou?r\w*|debunk\w*
    |retract\w*|correct\w*|reject\w*|dismiss\w*|refut\w+|disput\w+|fact|posts?|accus\w+|alleg\w+|apolog\w+|still"""
)
_PLANNED = re.compile(
    rf"""\b(?:(?:plans?|planning|intends?|hopes?|aims?|proposes?|(?:is|are)\ (?:widely\ )?(?:expected|likely|poised))
        \ to|(?:is|are)\ (?:considering|weighing|mulling)(?=\ [a-z]+ing\b))\ ([a-z]+)\ (?=({_CLAUSE}))""",
    re.VERBOSE,
)
_KEEPS_PLAN = _words(rf"{_QUALIFIERS['a hedge'].kept_by.pattern}|will|won't|next|soon|ahead|wants?|ready|readies|bid")
_AFTER_NOUN = frozenset(["", "at", "in", "for", "on", "of", "to", "as", "are", "from", "by", "ahead", "coming"])
_PAST = {"buy": "bought", "sell": "sold", "win": "won", "build": "built", "leave": "left", "pay": "paid"}


def _done_forms(verb: str) -> set[str]:
    """How a headline says that it has happened: closes and closed, for close or closing."""
    root = verb.removesuffix("ing") if len(verb) > 5 else verb
    roots = {root, root.removesuffix("e"), re.sub(r"(.)\1$", r"\1", root), re.sub("y$", "i", root), root + root[-1]}
    return {each + end for each in roots for end in ("s", "es", "ed")} - {verb} | {_PAST.get(root, root + "s")}


def _called_false(sentences: list[str]) -> tuple[list[str], list[str]]:
    """The claims that the story takes back, and the rest of it."""
    claims = [found[1] or found[2] for text in sentences for found in _CALLED_FALSE.finditer(text)]
    rest = [_CALLED_FALSE.sub(" ", text) for text in sentences]
    for place, text in enumerate(sentences):
        if place and _REBUTTAL.match(text):
            start = place - 2 if place > 1 and sentences[place - 2].endswith("?") else place - 1
            claims += sentences[start:place]
            rest[start:place] = [""] * (place - start)
    return claims, rest


def _stems(text: str) -> set[str]:
    return {stem(word) for word in map(fold, WORD.findall(text)) if len(word) > 2 and word not in _LINKS}


class Claims:
    """What one story states, and what it only alleges, allows, plans or calls false."""

    def __init__(self, story: str) -> None:
        self.unstated = [claim for claim, needed in _OUTCOMES if not needed.search(story)]
        sentences = [text[:1000] for text in split_sentences(story)]
        self.qualified: dict[str, set[str]] = {}  # the stems that the story has only under each qualifier
        for name, qualifier in _QUALIFIERS.items():
            inside = " ".join(
                found[found.lastindex or 0] for text in sentences for found in qualifier.scope.finditer(text)
            )
            outside = " ".join(qualifier.scope.sub(" ", text) for text in sentences)
            self.qualified[name] = _stems(inside) - _stems(outside)

        claims, rest = _called_false(sentences)
        self.false = [_stems(claim) for claim in claims]
        self.affirmed = [_stems(text) for text in rest if not _KEEPS_DENIAL.search(text)] if claims else []
        plans = [found for text in sentences for found in _PLANNED.finditer(text)]
        words = set(WORD.findall(story.lower())) if plans else set()
        # A verb that the story also has in a finished form may be about something that did happen.
        self.plans = [(done, _stems(plan[2])) for plan in plans if (done := _done_forms(plan[1])).isdisjoint(words)]

    def _repeats_falsehood(self, stems: set[str]) -> bool:
        return any(
            len(shared) >= max(2, 0.7 * len(stems)) and not any(shared <= sentence for sentence in self.affirmed)
            for shared in (stems & claim for claim in self.false)
        )

    def _takes_plan_as_done(self, headline: str) -> bool:
        words = WORD.findall(headline.lower())
        for place, word in enumerate(words):
            before, after = " ".join(words[:place]), words[place + 1 :]
            for done, goal in self.plans:
                if word in done and not _KEEPS_PLAN.search(headline) and "to" not in words[:place]:
                    is_verb = place and not _stems(words[place - 1]) & goal and "".join(after[:1]) not in _AFTER_NOUN
                    if (is_verb and goal & _stems(" ".join(after))) or (word.endswith("ed") and goal & _stems(before)):
                        return True
        return False

    def overstated(self, headline: str) -> str | None:
        """What `headline` states as fact that the story does not."""
        if any(claim.search(headline) for claim in self.unstated):
            return "a plea or verdict"
        stems = _stems(headline)
        for name, qualifier in _QUALIFIERS.items():
            if len(stems & self.qualified[name]) >= 2 and not qualifier.kept_by.search(headline):
                return name
        if self._repeats_falsehood(stems) and not _KEEPS_DENIAL.search(headline):
            return "a claim that the story calls false"
        return "a plan" if self.plans and self._takes_plan_as_done(headline) else None
