"""Find the names and numbers in a headline that its article does not contain."""

import re
from collections.abc import Container, Iterator
from decimal import Decimal
from itertools import pairwise

from .words import CURRENCIES, WORD, fold, starts_sentence

# "One" is left out: in a headline it is mostly a pronoun.
_UNITS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = dict(zip(f"{_UNITS} {_TENS}".split(), [*range(2, 20), *range(20, 100, 10)], strict=True))
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
ORDINALS = {"third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"}
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_NUMBER = re.compile(
    rf"""(?P<currency>[{CURRENCIES}])?(?<![\w.])
    (?:(?P<digits>\d+(?:,\d{{2,3}})*(?:\.\d+)?)(?P<suffix>[a-z]*)
      |(?P<tens>{"|".join(_TENS.split())})-(?P<unit>one|{"|".join(_UNITS.split()[:8])})\b
      |(?P<word>{"|".join(NUMBER_WORDS)})\b)
    (?:[ -](?P<scale>{"|".join(SCALES)})\b)?
    (?P<percent>\ ?%|\ per\ ?cent)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SCORELINE = re.compile(r"\b(\d+)-(\d+)\b")
_NAME_RUN = re.compile(r"(?<!\w)[A-Z][a-z]+(?: [A-Z](?:[a-z]+|\.))*(?!\w)")


def is_number_word(word: str) -> bool:
    return word in NUMBER_WORDS or word.removesuffix("s") in {*SCALES, *ORDINALS}


def _quantities(text: str) -> Iterator[tuple[re.Match[str], Decimal, str]]:
    """Each number with its value and unit, so that `$5m` equals `$5 million` but not `$5 billion` or `5%`."""
    for match in _NUMBER.finditer(text):
        part = {name: found.casefold() for name, found in match.groupdict("").items()}
        if part["digits"]:
            value = Decimal(part["digits"].replace(",", ""))
        elif part["tens"]:
            value = Decimal(NUMBER_WORDS[part["tens"]] + NUMBER_WORDS.get(part["unit"], 1))
        else:
            value = Decimal(NUMBER_WORDS[part["word"]])
        value *= _SUFFIXES.get(part["suffix"], 1) * SCALES.get(part["scale"], 1)
        yield match, value, "%" if part["percent"] else part["currency"]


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
    stated = {(value, unit) for _, value, own_unit in _quantities(article) for unit in (own_unit, "")}
    if re.search(r"\bone\b", article, re.IGNORECASE):
        stated.add((Decimal(1), ""))
    numbers = list(_quantities(headline))
    found = [(match.start(), match[0]) for match, value, unit in numbers if (value, unit) not in stated]

    known = {fold(word).removesuffix("s") for word in WORD.findall(article)}
    title_case = is_title_case(headline)
    for match in WORD.finditer(headline):
        word, folded = match[0], fold(match[0])
        in_number = any(number.start() <= match.start() < number.end() for number, _, _ in numbers)
        if in_number or folded.removesuffix("s") in known or word.split("'")[0] == "I":
            continue
        excused = (title_case or starts_sentence(headline, match.start())) and word.lower() in ordinary_words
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
    """The share of a headline's longer words whose first five letters occur in `source`."""
    stems = [word[:5].lower() for word in WORD.findall(headline) if len(word) > 3]
    stated = {word[:5].lower() for word in WORD.findall(source)}
    return sum(stem in stated for stem in stems) / max(len(stems), 1)
