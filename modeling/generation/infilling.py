"""Stage two at writing time: choose a whole word of the right type for every blank of a template."""

import heapq
from collections.abc import Sequence

from torch import Tensor

from ...processing.form import words_of
from ...processing.grounding import is_number_word
from ...processing.masking import BLANK_TYPES
from ...processing.processor import HeadlineProcessor
from ...processing.text import WORD, capitalise, stem
from ..engine.shortlist import Shortlist

NOUN = BLANK_TYPES.index("noun")
_SHORTEST_NOUN = 3


class BlankFiller:
    """A noun comes from the article. The other types come from the words that training saw in that role."""

    def __init__(self, processor: HeadlineProcessor) -> None:
        self.processor = processor
        self.first_blank = processor.blank_ids[0]
        self.nouns = set(processor.blank_words["noun"])
        closed = [processor.blank_words[name] for name in BLANK_TYPES if name != "noun"]
        self.closed = {word for words in closed for word in words}
        self.known_choices: dict[tuple[int, str, bool], list[int]] = {}

    def _choices(self, kind: int, source: str, opens: bool) -> list[int]:
        if (key := (kind, source if kind == NOUN else "", opens)) not in self.known_choices:
            if kind == NOUN:
                words = [word for word in WORD.findall(source) if self._may_be_noun(word)]
                words += [word.lower() for word in words if word.lower() in self.nouns]
            else:
                words = self.processor.blank_words[BLANK_TYPES[kind]]
            forms = sorted({capitalise(word) if opens and word.islower() else word for word in words})
            self.known_choices[key] = [ids[0] for ids in self.processor.token_ids(forms) if len(ids) == 1]
        return self.known_choices[key]

    def _may_be_noun(self, word: str) -> bool:
        lower = word.lower()
        if lower in self.closed or is_number_word(lower) or not word.isalpha():
            return word.isalpha() and word.isupper() and len(word) > 1  # US, WHO
        is_name = word != lower and len(word) > 1
        return is_name or lower in self.nouns or (len(word) >= _SHORTEST_NOUN and lower not in self.processor.lexicon)

    def fill(
        self, template: Sequence[int], log_probs: Tensor, shortlist: Shortlist, source: str, count: int
    ) -> list[tuple[list[int], float]]:
        """The `count` likeliest ways to fill `template`, given `log_probs` (blanks, shortlist) from one pass."""
        ways: list[tuple[list[int], float]] = [(list(template), 0.0)]
        places = [place for place, token in enumerate(template) if token >= self.first_blank]
        for blank, place in enumerate(places):
            kind = template[place] - self.first_blank
            choices = self._choices(kind, source, opens=place == 0)
            scored = sorted(
                zip(shortlist.pick(log_probs, [blank] * len(choices), choices), choices, strict=True), reverse=True
            )
            options = [
                ([*tokens[:place], token, *tokens[place + 1 :]], total + log_prob)
                for tokens, total in ways
                for log_prob, token in scored[: count + 4]
                # Blanks are filled side by side, so nothing else stops two from taking the same noun.
                if kind != NOUN or not self._has_word(tokens, token)
                if not self._makes_up_name(tokens, place, token, source)
            ]
            ways = heapq.nlargest(count, options, key=lambda way: way[1])
        return ways

    def _makes_up_name(self, tokens: list[int], place: int, token: int, source: str) -> bool:
        """Whether a capitalised fill would join a capitalised neighbour in a name that `source` lacks."""
        decode = self.processor.decode
        start, word, after = decode(tokens[:place]), decode([token]), decode(tokens[place + 1 :])
        # An ordinary first word, such as "Why", is no name.
        before = [] if start.lower() in self.processor.lexicon else start.split()[-1:]
        pairs = [f"{name} {word}" for name in before if name[0].isupper() and name[-1].isalpha()]
        pairs += [f"{word} {name}" for name in WORD.findall(after)[:1] if after[0].isupper()]
        return word[0].isupper() and any(pair not in source for pair in pairs)

    def _has_word(self, tokens: list[int], token: int) -> bool:
        written = self.processor.decode([each for each in tokens if each < self.first_blank])
        stems = {stem(word, None) for word in words_of(written)}
        return stem(self.processor.decode([token]), None) in stems
