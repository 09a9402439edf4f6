"""How candidates for one article and style are compared. The constants were chosen on dev data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..processing import form

PLAIN_COVERAGE_WEIGHT = 10.0
STYLED_COVERAGE_WEIGHT = 9.0
STYLE_WEIGHT = 0.08
STYLE_CAP = 10.0  # Past a point, "unlike a plain headline" only means "unlike the story".
SUPPORT_WEIGHT = 1.0
LEAST_SUPPORT = 0.15
LEAST_STYLED_SUPPORT = 0.3  # A styled headline has a plain one to give way to.
REPEAT_COST = 0.3
USUAL_LENGTH = 12


@dataclass
class Candidate:
    """`contrast` and `support` are costly to measure. Until they are, they stand at their best."""

    article: int
    tokens: list[int]
    text: str
    template: str
    log_prob: float  # of the whole headline, under the style asked for
    coverage: float
    length_penalty: float
    styled: bool
    contrast: float = STYLE_CAP  # how much likelier its style finds it than plain does, in nats
    support: float = 1.0
    appeal: float = 0.0  # PORL-HG's weighted popularity

    @property
    def is_sound(self) -> bool:
        """A styled candidate must also be in its style: one that plain would as soon write is not."""
        return (
            self.support >= LEAST_STYLED_SUPPORT and self.contrast > 0 if self.styled else self.support >= LEAST_SUPPORT
        )

    @cached_property
    def repeats(self) -> int:
        return form.repeated_words(self.text)

    @property
    def score(self) -> float:
        length = len(self.tokens) + 1
        fluency = self.log_prob / USUAL_LENGTH / (length / USUAL_LENGTH) ** self.length_penalty
        doubt = SUPPORT_WEIGHT * math.log(max(self.support, 1e-6)) - REPEAT_COST * self.repeats
        if self.styled:
            return (
                fluency + doubt + STYLED_COVERAGE_WEIGHT * self.coverage + STYLE_WEIGHT * min(self.contrast, STYLE_CAP)
            )
        return fluency + doubt + PLAIN_COVERAGE_WEIGHT * self.coverage + self.appeal


def best_distinct(
    candidates: Iterable[Candidate], count: int, apart: int, already: Sequence[Candidate] = ()
) -> list[Candidate]:
    """`already`, topped up to `count` with the best candidates that differ from the rest in `apart` words or more."""
    chosen = list(already)
    for candidate in sorted(candidates, key=lambda each: -each.score):
        if len(chosen) < count and all(form.words_apart(candidate.text, other.text) >= apart for other in chosen):
            chosen.append(candidate)
    return chosen
