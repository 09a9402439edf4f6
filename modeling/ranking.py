"""How candidates for one article and style are compared. The constants were chosen on dev data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..processing import form

PLAIN_COVERAGE_WEIGHT = 3.5
STYLED_COVERAGE_WEIGHT = 1.5
STYLE_WEIGHT = 0.08
STYLE_CAP = 10.0
SUPPORT_WEIGHT = 0.5
LEAST_SUPPORT = 0.15
REPEAT_COST = 0.3
USUAL_LENGTH = 12


@dataclass
class Candidate:
    article: int
    tokens: list[int]
    text: str
    template: str
    log_prob: float  # of the whole headline, under the style asked for
    coverage: float
    length_penalty: float
    plain_log_prob: float | None = None  # for styled candidates only
    support: float = 1.0
    appeal: float = 0.0  # PORL-HG's weighted popularity

    @property
    def is_supported(self) -> bool:
        return self.support >= LEAST_SUPPORT

    @property
    def score(self) -> float:
        length = len(self.tokens) + 1
        fluency = self.log_prob / USUAL_LENGTH / (length / USUAL_LENGTH) ** self.length_penalty
        doubt = SUPPORT_WEIGHT * math.log(max(self.support, 1e-6)) - REPEAT_COST * form.repeated_words(self.text)
        if self.plain_log_prob is None:
            return fluency + doubt + PLAIN_COVERAGE_WEIGHT * self.coverage + self.appeal
        # Capped, because past a point "unlike a plain headline" only means "unlike the story".
        style = min(self.log_prob - self.plain_log_prob, STYLE_CAP)
        return fluency + doubt + STYLED_COVERAGE_WEIGHT * self.coverage + STYLE_WEIGHT * style


def best_distinct(
    candidates: Iterable[Candidate], count: int, apart: int, already: Sequence[Candidate] = ()
) -> list[Candidate]:
    """`already`, topped up to `count` with the best candidates that differ from the rest in `apart` words or more."""
    chosen = list(already)
    for candidate in sorted(candidates, key=lambda each: -each.score):
        if len(chosen) < count and all(form.words_apart(candidate.text, other.text) >= apart for other in chosen):
            chosen.append(candidate)
    return chosen
