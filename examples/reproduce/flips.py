"""Plant one falsehood in a true headline, to give the judge something to reject."""

import re
from collections.abc import Container
from random import Random

from hf_headlines.processing.text import WORD, capitalise

_OPPOSITE_PAIRS = """
    rise/fall rises/falls rising/falling rose/fell up/down win/lose wins/loses won/lost winning/losing victory/defeat
    raise/cut raises/cuts raising/cutting hike/cut hikes/cuts high/low higher/lower highest/lowest highs/lows
    increase/decrease increases/reduces gain/loss gains/losses profit/loss more/less most/least best/worst
    better/worse strong/weak stronger/weaker soar/plunge soars/plunges surge/slump surges/slumps jumps/drops jump/drop
    climbs/slides grows/shrinks grow/shrink growth/decline boost/hurt boosts/hurts buy/sell buys/sells buying/selling
    approve/reject approves/rejects approved/rejected accepts/rejects backs/opposes support/oppose supports/opposes
    passes/blocks allow/ban allows/bans allowed/banned upholds/overturns confirms/denies admits/denies guilty/innocent
    convicted/acquitted arrested/released jailed/freed open/close opens/closes reopens/shuts start/end starts/ends
    begins/ends launches/cancels resumes/suspends join/leave joins/leaves joins/quits hires/fires hire/fire
    praises/criticises praises/slams defends/attacks before/after ahead/behind beats/misses leads/trails with/without
    eases/tightens expands/shrinks agrees/refuses succeeds/fails success/failure legal/illegal safe/unsafe good/bad
    positive/negative early/late first/last biggest/smallest lifts/imposes survives/dies for/against
    woos/spurns embraces/jilts courts/snubs loves/hates
"""
OPPOSITES: dict[str, list[str]] = {}
for _pair in _OPPOSITE_PAIRS.split():
    _first, _second = _pair.split("/")
    OPPOSITES.setdefault(_first, []).append(_second)
    OPPOSITES.setdefault(_second, []).append(_first)
for _vague in ("for", "with", "after"):  # Changing these mostly garbles a headline instead of reversing it.
    del OPPOSITES[_vague]

NEGATED = re.compile(r"n't\b|\b(?:not|no|never|cannot|fails? to|refuses? to)\b")
_AFFIRM = [
    (r"\bwon't\b", "will"), (r"\b(?:can't|cannot)\b", "can"), (r"n't\b", ""), (r" (?:not|never|no longer|no)\b", ""),
    (r"\b(?:fails?|refuses?) to\b", "to"),
]  # fmt: skip
_NEGATE = [
    (r"\bwill\b", "won't"), (r"\bcan\b", "can't"), (r"\b(is|are|was|has|could|should)\b", r"\1n't"),
    (r"\b(is|are|was|will|may|must|would)\b", r"\1 not"), (r"(?<=[a-z]s) to\b", " not to"),
]  # fmt: skip
_VERBS = (
    "win|beat|sign|reach|get|make|take|find|pass|hit|buy|sell|cut|raise|join|open|back|face|plan|seek|want|approve"
    "|return|lead|offer|agree|announce|unveil|launch|rise|fall|say|call|show|meet|sue|quit|end|set|keep|give"
)
_NAME = re.compile(r"(?<![\w'-])(?:[A-Z][\w.&]*\w\.?)(?: [A-Z][\w.&]*\w)*(?![\w-])")
_JOINED = re.compile(r"\s*(?:,|and|&|or|vs?\.?)\s*|.*\b(?:meets?|with|faces?|and)\b.*")


class Flipper:
    def __init__(self, lexicon: Container[str], rng: Random) -> None:
        self.lexicon, self.rng = lexicon, rng

    def _names(self, text: str) -> list[re.Match[str]]:
        return [name for name in _NAME.finditer(text) if not all(w.lower() in self.lexicon for w in name[0].split())]

    def role(self, headline: str, article: str) -> str | None:
        names = self._names(headline)
        if len(names) < 2 or _JOINED.fullmatch(between := headline[names[0].end() : names[1].start()]):
            return None
        first, second = names[:2]
        return headline[: first.start()] + second[0] + between + first[0] + headline[second.end() :]

    def name(self, headline: str, article: str) -> str | None:
        written = set(WORD.findall(headline))
        others = [name[0] for name in self._names(article) if not written & set(WORD.findall(name[0]))]
        if not others or not (names := self._names(headline)):
            return None
        return headline.replace(names[0][0], self.rng.choice(others), 1)

    def number(self, headline: str, article: str) -> str | None:
        own, stated = (re.findall(r"\d[\d,.]*\d|\d", text) for text in (headline, article))
        others = [number for number in stated if number not in own]
        return headline.replace(own[0], self.rng.choice(others), 1) if own and others else None

    def negation(self, headline: str, article: str) -> str | None:
        does_not = (rf"\b({_VERBS})s\b", self.rng.choice([r"does not \1", r"fails to \1", r"won't \1"]))
        rules = _AFFIRM if NEGATED.search(headline) else self.rng.sample([*_NEGATE, does_not], len(_NEGATE) + 1)
        flipped = (re.sub(pattern, replacement, headline, count=1) for pattern, replacement in rules)
        return next((text for text in flipped if text != headline), None)

    def direction(self, headline: str, article: str) -> str | None:
        if not (words := [word for word in WORD.finditer(headline) if word[0] in OPPOSITES]):
            return None
        word = self.rng.choice(words)
        return headline[: word.start()] + self.rng.choice(OPPOSITES[word[0]]) + headline[word.end() :]

    def flips(self, headline: str, article: str) -> dict[str, str]:
        """Each kind of falsehood that fits `headline`, by name."""
        kinds = self.role, self.direction, self.negation, self.number, self.name
        return {kind.__name__: capitalise(text) for kind in kinds if (text := kind(headline, article))}
