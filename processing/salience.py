"""Match a headline's words to the article's, to measure how much of the story it covers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .lexicon import SPACE
from .text import stem

USUAL_HEADLINE_WORDS = 8.5


def stems_of(text: str) -> list[str]:
    """Stems of ordinary or of byte-level text. Letters outside ASCII, spelt differently in the two, are skipped."""
    return [stem(word) for word in re.findall(r"[A-Za-z0-9]+", text)]


def article_words(tokens: Sequence[str]) -> dict[int, str]:
    """The stem of each word of a tokenized article, by the position of its first token."""
    words: dict[int, str] = {}
    start = None
    for place, token in enumerate(tokens):
        if not re.fullmatch(rf"{SPACE}?[A-Za-z0-9]+", token):
            start = None
            continue
        if start is None or token[0] == SPACE:
            start = place
        words[start] = words.get(start, "") + token.removeprefix(SPACE)
    return {place: stem(word) for place, word in words.items()}


@dataclass
class Salience:
    """For each stem of an article, the probability that an editor's headline has it."""

    probs: dict[str, float] = field(default_factory=dict)

    def covered(self, text: str) -> float:
        """How many words `text` can expect to share with an editor's headline."""
        return sum(self.probs.get(each, 0.0) for each in dict.fromkeys(stems_of(text)))

    def coverage(self, headline: str) -> float:
        """The same as an F1, which a longer headline does not win by length alone."""
        return 2 * self.covered(headline) / (len(stems_of(headline)) + USUAL_HEADLINE_WORDS)

    def within(self, sentence: str) -> "Salience":
        return Salience({each: self.probs[each] for each in stems_of(sentence) if each in self.probs})
