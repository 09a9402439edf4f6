"""How candidates for one article and style are compared. The constants were chosen on dev data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from ...processing import form
from ...processing.grounding import stated_share
from ..configuration import PLAIN
from .decoding import View
from .judging import Verdict

FAITHFULNESS_WEIGHT, FITNESS_WEIGHT = 3.0, 0.6
CONTRAST_WEIGHT = 0.1
CONTRAST_CAP = 12.0  # Past a point, "unlike a plain headline" only means "unlike the story".
REPEAT_COST = 0.3
SAME_ANGLE_COST = 3.0  # for two headlines of which one has all the other's longer words
SAME_FACT_COST = 1.0
UNSURE, UNSURE_COST = 0.88, 1.2  # A second angle is worth less than being sure of the truth.
USUAL_LENGTH = 12
MIN_FAITHFULNESS = 0.6  # Under this, a headline is doubtful.
ASSURED = 0.8  # Under this, it is worth searching again.
MIN_SOUNDNESS = 0.4
# The least faithfulness and fitness. A styled headline has a plain one to give way to, so it needs more.
BARS = {PLAIN: (MIN_FAITHFULNESS, 0.0), "clickbait": (0.85, 0.35), "humor": (0.85, 0.2), "romance": (0.8, 0.35)}
TAUGHT_BARS = 0.7, 0.0


def is_doubtful(faithfulness: float | None) -> bool:
    return faithfulness is not None and faithfulness < MIN_FAITHFULNESS


@dataclass
class Candidate:
    view: View
    tokens: list[int]
    text: str
    template: str
    log_prob: float  # of the whole headline, under the style asked for
    coverage: float  # of the salient words, weighted
    length_penalty: float
    style: str
    phrase: str = ""  # that it was written around
    verdict: Verdict | None = None  # where the model has a judge
    contrast: float | None = None  # in a style that the judge does not know: how much likelier it is than in plain
    has_dialect: bool = False  # a taught style's own spelling, which the judge takes for broken English
    popularity: float = 0.0  # weighted
    fact: int | None = None  # the sentence that it reports, where several headlines are wanted

    @property
    def article(self) -> int:
        return self.view.article

    @property
    def faithfulness(self) -> float | None:
        return self.verdict.faithfulness if self.verdict else None

    @property
    def fitness(self) -> float:
        """In a taught style, which the judge does not know, only whether the headline is sound."""
        if self.verdict is None or self.has_dialect:
            return 1.0
        return self.verdict.fitness.get(self.style, self.verdict.soundness)

    def is_publishable(self, strength: float = 1.0) -> bool:
        """A style that was asked for at less than its full `strength` need not show as clearly."""
        if self.contrast is not None and self.contrast <= 0:  # Plain would as soon write it.
            return False
        faithfulness, fitness = BARS.get(self.style, TAUGHT_BARS)
        return self.verdict is None or (
            self.verdict.faithfulness >= faithfulness
            and (self.verdict.soundness >= MIN_SOUNDNESS or self.has_dialect)
            and self.fitness >= fitness * min(strength, 1.0) ** 2
        )

    @property
    def is_assured(self) -> bool:
        return self.verdict is None or self.verdict.faithfulness >= ASSURED

    @cached_property
    def repeats(self) -> int:
        return form.repeated_words(self.text)

    @property
    def score(self) -> float:
        length = len(self.tokens) + 1
        fluency = self.log_prob / USUAL_LENGTH / (length / USUAL_LENGTH) ** self.length_penalty
        probs = (
            (FITNESS_WEIGHT, self.fitness),
            (FAITHFULNESS_WEIGHT, self.verdict.faithfulness if self.verdict else 1),
        )
        merit = sum(weight * math.log(max(probability, 1e-6)) for weight, probability in probs)
        merit += CONTRAST_WEIGHT * min(self.contrast or 0.0, CONTRAST_CAP)
        return fluency + merit - REPEAT_COST * self.repeats + self.coverage + self.popularity


def best_distinct(
    candidates: Iterable[Candidate], count: int, apart: int, already: Sequence[Candidate] = ()
) -> list[Candidate]:
    """`already`, topped up to `count` with the best candidates that say something else, by `apart` words or more."""
    chosen, left = list(already), [(each.score, each) for each in candidates]

    def worth(pair: tuple[float, Candidate]) -> float:
        both_ways = (way for other in chosen for way in permutations([pair[1].text, other.text]))
        shared = max((stated_share(*way) for way in both_ways), default=0.0)
        repeats = sum(other.fact == pair[1].fact for other in chosen)
        unsure = bool(chosen) and (pair[1].faithfulness or 1) < UNSURE
        return pair[0] - SAME_ANGLE_COST * shared - SAME_FACT_COST * repeats - UNSURE_COST * unsure

    while len(chosen) < count:
        left = [pair for pair in left if all(form.words_apart(pair[1].text, each.text) >= apart for each in chosen)]
        if not left:
            break
        chosen.append(max(left, key=worth)[1])
    return [*already, *sorted(chosen[len(already) :], key=lambda each: -each.score)]
