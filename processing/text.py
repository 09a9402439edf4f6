"""What counts as a word, for every part of the package."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from math import ceil

CURRENCIES = "$£€₹¥"

WORD = re.compile(
    rf"""
    (?<![^\W_])(?:
        (?:[A-Za-z]\.){{2,}}                                # U.S.
      | (?:[A-Z]{{1,3}}\$|[{CURRENCIES}])?\d+(?:[.,:]\d+)*(?:[^\W_]+|%)?  # $1.5bn, A$450, 20%, 3rd
      | (?!(?<=[\w.]')[sS]\b)                               # a possessive 's is not a word
        [^\W\d_][^\W_]*(?:(?:&|'(?![sS]\b))[^\W_]+)*        # won't, AT&T, Beyoncé
    )""",
    re.VERBOSE,
)
WORD_WITH_ELISION = re.compile(r"[A-Za-z]+(?:'(?!\w))?")  # sailin'
_SENTENCE_START = re.compile(r"""(?:^|[.?!:]["')]*\s|\n|\s["'(]|^["'(])\s*$""")


def fold(word: str) -> str:
    """The form in which words are compared: no case, accents or dots."""
    if word.isascii():
        return word.lower().replace(".", "")
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if letter != "." and not unicodedata.combining(letter))


@lru_cache(maxsize=65536)
def stem(word: str, letters: int | None = 5) -> str:
    """What the forms of a word share: its first `letters`, folded, with no plural ending."""
    return fold(word)[:letters].removesuffix("s")


def capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def starts_sentence(text: str, position: int) -> bool:
    """Whether a capital at `position` may be there for grammar's sake, and so proves no name."""
    return _SENTENCE_START.search(text[max(0, position - 6) : position]) is not None


def ordinary_words(texts: Iterable[str], min_count: int = 1) -> set[str]:
    """The words that are no names: inside a sentence, `texts` has them in lower case at least 40% of the time."""
    lower: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for text in texts:
        for match in WORD.finditer(text):
            if match[0].islower() or not starts_sentence(text, match.start()):
                lower[match[0]] += match[0].islower()
                total[match[0].lower()] += 1
    return {word for word in total if word[0].isalpha() and lower[word] >= max(min_count, 0.4 * total[word])}


def batches_of(lengths: Sequence[int], tokens: int) -> list[slice]:
    """Slices of about equal size, which hold no more than `tokens` and one text."""
    size = sum(lengths) / max(1, ceil(sum(lengths) / max(1, tokens))) or 1
    numbers = [before // size for before in accumulate(lengths, initial=0)][:-1]
    starts = [at for at, number in enumerate(numbers) if not at or number != numbers[at - 1]]
    return [slice(*ends) for ends in pairwise([*starts, len(lengths)])]
