"""Faults of form that can be seen in a headline without understanding it."""

import re
from collections import Counter
from collections.abc import Container
from itertools import pairwise

from .text import WORD, fold, stem

_DANGLING = re.compile(
    r"(?:[,:;&(/-]|\b(?:a|an|the|and|or|but|as|its|their|your|our|than|because|whose|amid|despite))$"
)
_OPENING_QUOTE = re.compile(r"(?:^|[ (])'(?!\d0s|em\b|n'|til\b)")
_CLOSING_QUOTE = re.compile(r"\S'(?!\w)")
_STRAY_CLOSING_QUOTE = re.compile(r"(?!\b[OD]')[^s ]'(?!\w)")  # O' Connell has none.


def words_of(text: str) -> list[str]:
    return [fold(word) for word in WORD.findall(text)]


def is_unfinished(headline: str, words: Container[str] = ()) -> bool:
    """The apostrophe of a taught style's own `words`, as in "sailin'", closes no quotation."""
    if "'" in headline:
        headline = re.sub(r"(?<!\w)(\w+)'(?!\w)", lambda found: found[int(found[0].lower() in words)], headline)
    opened = len(_OPENING_QUOTE.findall(headline))
    return bool(
        _DANGLING.search(headline)
        or headline.count('"') % 2
        or headline.count("(") != headline.count(")")
        or not len(_STRAY_CLOSING_QUOTE.findall(headline)) <= opened <= len(_CLOSING_QUOTE.findall(headline))
    )


def has_doubled_word(headline: str, source: str) -> bool:
    """Whether a word follows itself, other than in a name that `source` has, such as Bora Bora."""
    return any(
        stem(first, None) == stem(second, None) and not (first[0].isupper() and f"{first} {second}" in source)
        for first, second in pairwise(WORD.findall(headline))
    )


def repeated_words(headline: str) -> int:
    """How often a longer word, or another form of it, comes again."""
    stems = [stem(word, 6) for word in words_of(headline) if len(word) > 3]
    return len(stems) - len(set(stems))


def contains_phrase(headline: str, phrase: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", headline, re.IGNORECASE) is not None


def words_apart(first: str, second: str) -> int:
    """How many words one headline has that the other lacks, whichever is more."""
    ours, theirs = Counter(words_of(first)), Counter(words_of(second))
    return max((ours - theirs).total(), (theirs - ours).total())
