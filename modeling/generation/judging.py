"""The judge at work on one batch of stories, each of which it reads only once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..layers.deberta import Story

PASSAGE_BATCH_SIZE = 12


@dataclass(frozen=True)
class Verdict:
    """Probabilities for one headline."""

    faithfulness: float  # that it says nothing false
    soundness: float  # that it is neither false nor broken
    fitness: dict[str, float]  # that it is sound, and an editor would publish it in each style


class Judge(Protocol):
    def read(self, texts: Sequence[str]) -> list[Story]: ...
    def topics(self, passages: Sequence[Story]) -> list[dict[str, float]]: ...
    def verdicts(self, stories: Sequence[Story], headlines: Sequence[Sequence[str]]) -> list[Verdict]: ...


class JudgeSession:
    """`premises` are the texts that headlines will be checked against. A short one is also its story's only passage."""

    def __init__(self, judge: Judge, premises: Iterable[str] = ()) -> None:
        self.judge, self.premises = judge, set(premises)
        self.stories: dict[str, Story] = {}

    def _read(self, texts: Sequence[str]) -> list[Story]:
        new = [text for text in dict.fromkeys(texts) if text not in self.stories]
        read = self.stories | dict(zip(new, self.judge.read(new), strict=True))
        self.stories = {text: story for text, story in read.items() if text in self.premises}
        return [read[text] for text in texts]

    def topics(self, passages: Sequence[str]) -> list[dict[str, float]]:
        starts = range(0, len(passages), PASSAGE_BATCH_SIZE)
        return [each for at in starts for each in self.judge.topics(self._read(passages[at : at + PASSAGE_BATCH_SIZE]))]

    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """For pairs of a premise and a headline."""
        headlines = defaultdict(list)
        for premise, headline in dict.fromkeys(pairs):
            headlines[premise].append(headline)
        self.premises |= headlines.keys()
        asked = [(premise, headline) for premise, own in headlines.items() for headline in own]
        found = dict(zip(asked, self.judge.verdicts(self._read([*headlines]), [*headlines.values()]), strict=True))
        return [found[pair] for pair in pairs]
