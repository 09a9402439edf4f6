"""Which words a headline may be made of, checked token by token while it is written.

Everything here is in the tokenizer's byte-level alphabet, where a space is `Ġ`, because a token may
end in the middle of a letter such as `é`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from tokenizers.pre_tokenizers import ByteLevel

from .grounding import is_number_word
from .text import CURRENCIES, WORD, capitalise

SPACE = "Ġ"
# Stands for a blank. It counts as a whole word, about as long as an average fill.
BLANK = "\0" * 5
_BYTES = ByteLevel(add_prefix_space=False, use_regex=False)
_LAST_WORD = re.compile(rf"(?:(?P<opens>^{SPACE}|[.?!:]{SPACE})|{SPACE}|[-/])['\"(]?(?P<word>[^{SPACE}/-]*)$")
_ENDING = re.compile(r"""(?:'s)?(?:['")][.,:;?!]?|[.,:;?!]['")]?)?""")
_LONGEST_ENDING = 4


def to_bytes(text: str) -> str:
    return "".join(token for token, _ in _BYTES.pre_tokenize_str(text))


class WordList:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = {word if word.isascii() else to_bytes(word) for word in words}
        self.ordered = sorted(self.words)

    def has_prefix(self, prefix: str) -> bool:
        place = bisect_left(self.ordered, prefix)
        return place < len(self.ordered) and self.ordered[place].startswith(prefix)


@lru_cache(maxsize=4)
def _ordinary_lists(lexicon: frozenset[str]) -> tuple[WordList, WordList]:
    words = [word for word in lexicon if not is_number_word(word)]
    return WordList([*words, "I", "I'm", "&", BLANK]), WordList(map(capitalise, words))


class LexiconConstraint:
    """Allows ordinary words, and the words of `source` as it has them. So no name, number or half word is made up."""

    def __init__(self, source: str, lexicon: frozenset[str]) -> None:
        own, self.has_minus = set(WORD.findall(source)), re.search(r"(?<!\S)[-−–]\d", source) is not None
        numbers = {word.lstrip(CURRENCIES).rstrip("%") for word in own if not word[0].isalpha()}
        own |= {capitalise(word) for word in own if word.islower()}
        own |= {word.lower() for word in own if is_number_word(word.lower())}
        self.words = lexicon
        ordinary, openers = _ordinary_lists(lexicon)
        self.inside = [WordList(own | numbers | {number + "%" for number in numbers}), ordinary]
        # A headline starts with a capital, unless its first word has one further in, as iPhone does.
        self.first = [WordList(word for word in own if word[0].islower() and not word.islower())]
        self.opening = [*self.inside, openers]

    def _last_word(self, text: str) -> tuple[str, list[WordList]]:
        match = _LAST_WORD.search(text, max(0, text.rfind(SPACE) - 1))
        if match is None:
            return text, []
        if match.start() == 0 and match["word"].islower() and match["word"][0].isalpha():
            return match["word"], self.first
        return match["word"], self.inside if match["opens"] is None else self.opening

    def is_from_source(self, token: str) -> bool:
        """Whether `token` begins one of the source's words, in either case."""
        start = token.removeprefix(SPACE)
        return self.inside[0].has_prefix(start) or self.inside[0].has_prefix(capitalise(start))

    def is_whole(self, text: str) -> bool:
        """Whether `text` ends in a whole word, with or without punctuation."""
        word, lists = self._last_word(text)
        return any(
            word[:end] in words.words and _ENDING.fullmatch(word, end)
            for end in range(len(word), max(0, len(word) - _LONGEST_ENDING - 1), -1)
            for words in lists
        )

    def may_follow(self, text: str, token: str) -> bool:
        """Whether `token` continues the last word of `text`, or starts another after a whole one."""
        if text and (token[0] in SPACE + "-/") and not self.is_whole(text):
            return False
        if token == SPACE + "-" or text.endswith(SPACE + "-"):  # A minus sign, and then its number.
            is_number = token[0].isdigit() and self.inside[0].has_prefix(token)
            return self.has_minus and (is_number or not text.endswith("-") and token == SPACE + "-")
        if any(mark in token[1:] for mark in SPACE + "-/"):
            return False
        word, lists = self._last_word(text + token)
        return any(words.has_prefix(word) for words in lists) or self.is_whole(text + token)


def banned_pattern(phrases: Iterable[str]) -> re.Pattern[str]:
    """Finds any of `phrases` as whole words, in any case. A word of four letters or more may have a regular ending."""

    def forms(word: str) -> str:
        if not re.search("[A-Za-z]{4}$", word):
            return re.escape(word)
        last, endings = word[-1].lower(), {"e": "(?:e[sd]?|ing)", "y": "(?:y|ys|yed|ying|ies|ied)"}
        return re.escape(word[:-1]) + endings.get(last, f"{last}(?:e?s|{last}?(?:ed|ing))?")

    either = "|".join("[ -]".join(map(forms, re.split("[ -]", phrase))) for phrase in phrases) or "(?!)"
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)
