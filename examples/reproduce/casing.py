"""Bring Title Case and lower-cased, tokenised text to the sentence case that the model writes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from hf_headlines.processing.text import WORD, capitalise, starts_sentence

_DETOKENISE = [
    ("[‘’]", "'"),
    (r"`` ?| ?''", '"'),
    (r"(?<= )` |^` ", "'"),
    (r" (n't|'s|'re|'ve|'ll|'d|'m)\b", r"\1"),
    (r"(?:(?<= )|^)' ([^']+?) '(?= |$)", r"'\1'"),
    (r"(?<=s) '(?= |$)", "'"),
    (r" ([.,;:?!%)])", r"\1"),
    (r"([($£]) ", r"\1"),
    (r"(?<=\w) - (?=\w)", "-"),
    # The New York Times' index marks, such as "; photos (m)".
    (r"(; ?(photos?|graphs?|charts?|maps?|drawings?|diagrams?))* ?\([sml]\)$", ""),
]


def detokenise(text: str) -> str:
    for pattern, replacement in _DETOKENISE:
        text = re.sub(pattern, replacement, text)
    return text


class Truecaser:
    """Gives a word the form it most often has inside a sentence, next to the same neighbours if those were seen."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.forms: dict[str, Counter[str]] = defaultdict(Counter)
        self.pairs: Counter[tuple[str, str]] = Counter()
        for text in texts:
            matches = list(WORD.finditer(text))
            lowered = ["", *(match[0].lower() for match in matches), ""]
            for index, match in enumerate(matches, start=1):
                if not starts_sentence(text, match.start()):
                    self.forms[lowered[index]][match[0]] += 1
                    self.pairs[lowered[index - 1] + ">", match[0]] += 1
                    self.pairs[match[0], "<" + lowered[index + 1]] += 1

    def _usual_form(self, before: str, word: str, after: str) -> str:
        forms = self.forms.get(word)
        if not forms:
            return capitalise(word)  # An unseen word is most likely a name.

        def likelihood(form: str) -> float:
            prior = forms[form] / forms.total()
            return (self.pairs[before + ">", form] + prior) * (self.pairs[form, "<" + after] + prior) / prior

        return max(forms, key=likelihood)

    def recase(self, text: str, article: str = "") -> str:
        """`text` in sentence case. A word that `article` has inside a sentence is written as it is there."""
        in_article: dict[str, set[str]] = defaultdict(set)
        for match in WORD.finditer(article):
            if not starts_sentence(article, match.start()):
                in_article[match[0].lower()].add(match[0])
        lowered = ["", *(word.lower() for word in WORD.findall(text)), ""]
        neighbours = zip(lowered, lowered[1:], lowered[2:], strict=False)

        def recase_word(match: re.Match[str]) -> str:
            before, word, after = next(neighbours)
            if len(in_article[word]) == 1:
                form = min(in_article[word])
            elif match[0][1:] != match[0][1:].lower() and not text.isupper():
                form = match[0]  # NATO, iPhone
            else:
                form = self._usual_form(before, word, after)
            opens = re.search(r"""(^["']?|(?<!\.\w)[.?!]["']? ["']?)$""", text[: match.start()])
            return capitalise(form) if opens and form.islower() else form

        return WORD.sub(recase_word, text)
