"""Find the names and numbers in a headline that its article does not contain."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from .text import CURRENCIES, WORD, fold, starts_sentence, stem

# "One" is left out: in a headline it is mostly a pronoun.
_UNITS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = dict(zip(f"{_UNITS} {_TENS}".split(), [*range(2, 20), *range(20, 100, 10)], strict=True))
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
ORDINALS = {"third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"}
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_VULGAR = {"½": "1/2", "¼": "1/4", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"}
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![^\s(])(?<!\d\ )[-−–](?=[\d{CURRENCIES}])|\bminus[ -])?
    (?P<currency>(?-i:\b[A-Z]{{1,3}})\$|[{CURRENCIES}])?(?<![\w.])
    (?:(?P<alone>\d/\d\b(?!/))
      |(?P<digits>\d{{1,30}}(?:,\d{{2,3}}){{0,9}}(?:\.\d{{1,30}})?)(?P<suffix>[a-z]*)
      |(?P<tens>{"|".join(_TENS.split())})-(?P<unit>one|{"|".join(_UNITS.split()[:8])})\b
      |(?P<word>{"|".join(NUMBER_WORDS)})\b)
    (?P<fraction>[ -]\d/\d\b|\ ?[{"".join(_VULGAR)}]|[ -]and[ -]a[ -]half\b)?
    (?P<share>[ -](?:thirds|fifths)\b|-quarters\b)?
    (?:[ -](?P<scale>{"|".join(SCALES)})\b)?
    (?P<percent>\ ?%|\ per\ ?cent)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SHARES = {"thirds": 3, "quarters": 4, "fifths": 5}
MAX_ROUNDING = Decimal("0.05")
# With a capital these are part of a name more often than not, so no lexicon has them. Alone they name nobody.
_TITLES = """academy administration agency air airport army assembly association attorney bank bay bill bishop board
    bowl bureau cabinet capitol center centre chancellor chief church city college commission commissioner committee
    congress constitution council county court cup day democrat democratic department district east eastern
    foundation gen general gov governor grand hall house institute island judge justice king lake league lord mayor
    minister ministry museum national navy new north northern open parliament park party pope premier president
    prime prince princess professor queen rep representative republican river royal secretary sen senate senator
    sheriff south southern speaker square state street supreme treasury union united university valley west western
    white world"""
_ENDINGS = re.compile(r"(?:ies|ied|ing|est|ers?|ed|es|ly|[sey])$")
_SCORELINE = re.compile(r"\b(\d+)-(\d+)\b")
_NAME_RUN = re.compile(r"(?<!\w)[A-Z][a-z]+(?: [A-Z](?:[a-z]+|\.))*(?!\w)")


def is_number_word(word: str) -> bool:
    return word in NUMBER_WORDS or word.removesuffix("s") in {*SCALES, *ORDINALS}


def _fraction(text: str) -> Decimal:
    text = text.strip(" -")
    above, below = ("1/2" if "half" in text else _VULGAR.get(text, text) or "0/1").split("/")
    return Decimal(above) / (Decimal(below) or 1)


@dataclass(frozen=True)
class _Quantity:
    """So that `$5m` equals `$5 million`, but not `$5 billion`, `A$5 million`, `-5` or `5%`."""

    match: re.Match[str]
    value: Decimal
    unit: str
    last_digit: Decimal  # What one more in the last place adds. 0 if the number cannot be a rounded one.

    def states(self, other: "_Quantity") -> bool:
        """Whether `other` is this number, with or without its unit, or a fair rounding of it."""
        gap = abs(self.value - other.value)
        rounded = 2 * gap <= other.last_digit and gap <= MAX_ROUNDING * abs(self.value)
        return other.unit in (self.unit, "") and (not gap or rounded)


def _quantities(text: str) -> Iterator[_Quantity]:
    for match in _NUMBER.finditer(text):
        part = {name: found.casefold() for name, found in match.groupdict("").items()}
        if part["digits"]:
            value = Decimal(part["digits"].replace(",", ""))
        elif part["tens"]:
            value = Decimal(NUMBER_WORDS[part["tens"]] + NUMBER_WORDS.get(part["unit"], 1))
        else:
            value = Decimal(NUMBER_WORDS.get(part["word"], 0))
        scale = _SUFFIXES.get(part["suffix"], 1) * SCALES.get(part["scale"], 1)
        may_be_rounded = part["digits"] and (scale > 1 or "." in part["digits"] or part["percent"])
        last_digit = Decimal(scale).scaleb(-len(part["digits"].partition(".")[2])) if may_be_rounded else Decimal(0)
        value = (value + _fraction(part["alone"] or part["fraction"])) / _SHARES.get(part["share"][1:], 1)
        unit = "%" if part["percent"] else part["currency"].replace("us$", "$")
        yield _Quantity(match, value * scale * (-1 if part["minus"] else 1), unit, last_digit)


def _base_forms(word: str) -> set[str]:
    """What `word` may be a form of: embezzling of embezzle, denies of deny, slammed of slam."""
    base = _ENDINGS.sub("", word)
    undoubled = base[:-1] if base[-2:-1] == base[-1:] else base
    return {word, word.removesuffix("s")} | {
        start + end for start in (base, undoubled) if len(start) > 2 for end in ("", "e", "y", "ed", "ing")
    }


def _has_pair(article: str, scoreline: re.Match[str]) -> bool:
    return re.search(rf"\b{scoreline[1]}\D{{1,5}}{scoreline[2]}\b", article) is not None


def _mixed_names(headline: str, article: str, ordinary_words: Container[str]) -> list[tuple[int, str]]:
    """Names put together from two of the article's, as Boris Truss is from Boris Johnson and Liz Truss."""
    runs = [run.split() for run in _NAME_RUN.findall(article)]
    firsts = {word for run in runs for word in run[:-1]} - {run[-1] for run in runs}
    lasts = {word for run in runs for word in run[1:]}
    return [
        (match.start(), f"{first} {last}")
        for match in _NAME_RUN.finditer(headline)
        for first, last in pairwise(match[0].split())
        if first in firsts and last in lasts and not any(first in run and last in run for run in runs)
        if match.start() or first.lower() not in ordinary_words
    ]


def unsupported_words(headline: str, article: str, ordinary_words: Container[str]) -> list[str]:
    """The names and numbers of `headline` that `article` lacks, in order.

    A name is a word with a capital. Where grammar or Title Case explains the capital, a word from
    `ordinary_words` is not taken for one.
    """
    stated = [*_quantities(article), *_quantities("1" if re.search(r"\bone\b", article, re.IGNORECASE) else "")]
    numbers = list(_quantities(headline))
    found = [(own.match.start(), own.match[0]) for own in numbers if not any(each.states(own) for each in stated)]

    known = {stem(word, None) for word in WORD.findall(article)}
    title_case = is_title_case(headline)
    for match in WORD.finditer(headline):
        word, folded = match[0], fold(match[0])
        in_number = any(own.match.start() <= match.start() < own.match.end() for own in numbers)
        if in_number or stem(word, None) in known or word.split("'")[0] == "I":
            continue
        if title_case:
            forms = _base_forms(word.lower())
            is_common = any(form in ordinary_words for form in forms) or not forms.isdisjoint(_TITLES.split())
            excused = is_common and word[1:] == word[1:].lower()
        else:
            excused = starts_sentence(headline, match.start()) and word.lower() in ordinary_words
        if is_number_word(folded) or not (word.islower() or excused):
            found.append((match.start(), word))
    found += [(match.start(), match[0]) for match in _SCORELINE.finditer(headline) if not _has_pair(article, match)]
    if not title_case:
        found += _mixed_names(headline, article, ordinary_words)
    return list(dict.fromkeys(word for _, word in sorted(found)))


def is_title_case(headline: str) -> bool:
    long_words = [word for word in WORD.findall(headline)[1:] if len(word) > 3 and word.isalpha()]
    return len(long_words) > 1 and sum(word[0].isupper() for word in long_words) >= 0.85 * len(long_words)


def stated_share(headline: str, source: str) -> float:
    """The share of a headline's longer words whose stems occur in `source`."""
    stems = [stem(word) for word in WORD.findall(headline) if len(word) > 3]
    stated = {stem(word) for word in WORD.findall(source)}
    return sum(each in stated for each in stems) / max(len(stems), 1)
