"""Rules against a headline that says more than its story: a plea reversed, or an allegation or a hedge dropped.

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
            |plan\w*|eye[sd]?|mull\w*|weigh\w*|consider\w*|propos\w+|seeks?|aims?|nears?|set|poised|loom\w*|faces?|if
            |hint\w*|signal\w*|signs?|talks|expect\w*|how|why|what|whether|study|find\w*|see[ns]?|concerns?|worr\w+"""
        ),
    ),
}


def _stems(text: str) -> set[str]:
    return {stem(word) for word in map(fold, WORD.findall(text)) if len(word) > 2 and word not in _LINKS}


class Claims:
    """What one story states, and what it only alleges or allows."""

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

    def overstated(self, headline: str) -> str | None:
        """What `headline` states as fact that the story does not."""
        if any(claim.search(headline) for claim in self.unstated):
            return "a plea or verdict"
        stems = _stems(headline)
        for name, qualifier in _QUALIFIERS.items():
            if len(stems & self.qualified[name]) >= 2 and not qualifier.kept_by.search(headline):
                return name
        return None
