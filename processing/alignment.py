"""Where each word of a headline comes from in its article.

Most false headlines are made of the article's own words. They give themselves away by the path that they take through
it: a step back, a jump to another sentence, or a step over a word such as "not".
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

from .salient_words import stem
from .spelling import SPACE


class Step(IntEnum):
    """How a headline's word follows from the one before, in the article."""

    NONE = 0
    NOT_IN_ARTICLE = 1
    LOOSE_SMALL_WORD = 2
    FIRST = 3
    NEXT = 4
    NEAR = 5
    FAR = 6
    BACK = 7
    OTHER_SENTENCE = 8
    PAST_NEGATION = 9
    PAST_HEDGE = 10
    NEGATION_NOT_THERE = 11


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_SMALL = _stems("a an the of to in on at for by with from as and or is are was were be has have had it its s that this")
_NEGATIONS = _stems("not t no never non cannot without nor fail failed refuse deny denied denies reject unable")
_HEDGES = _stems(
    """may might could would should if whether alleged accused reportedly claim plan expected seek want hope try almost
    nearly former ex second third suspected possible proposed consider urge call until unless"""
)
_COSTS = {Step.NEXT: 0.0, Step.NEAR: 0.5, Step.FAR: 1.5, Step.BACK: 3.0, Step.OTHER_SENTENCE: 4.0}
_NEAR = 4
_PLACES_TRIED = 6


def _words(pieces: Sequence[str]) -> tuple[list[str], list[int], list[int]]:
    """Each word's stem and sentence number, and each piece's word (-1 for punctuation)."""
    words: list[str] = []
    sentences, owners, sentence = [], [], 0
    for piece in pieces:
        letters = piece.removeprefix(SPACE).removeprefix("'")
        if not re.fullmatch("[A-Za-z0-9]+", letters):
            sentence += piece[0] in ";?!" or (piece[0] == "." and bool(words) and len(words[-1]) > 3)
            owners.append(-1)
            continue
        if letters != piece or not owners or owners[-1] < 0:
            words.append("")
            sentences.append(sentence)
        words[-1] += letters
        owners.append(len(words) - 1)
    return [stem(word) for word in words], sentences, owners


class Aligner:
    """Aligns headlines to one article. Both are given as the tokenizer's pieces."""

    def __init__(self, article: Sequence[str]) -> None:
        self.stems, self.sentences, _ = _words(article)
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self.stems):
            self.places[word].append(place)

    def _move(self, start: int, end: int) -> Step:
        if end == start + 1:
            return Step.NEXT
        if self.sentences[start] != self.sentences[end]:
            return Step.OTHER_SENTENCE
        return Step.BACK if end <= start else Step.NEAR if end - start <= _NEAR else Step.FAR

    def _shortest_path(self, words: Sequence[str]) -> list[int]:
        """A place in the article for each of `words`, by Viterbi."""
        paths: list[tuple[float, list[int]]] = [(0.0, [])]
        for word in words:
            paths = [
                min((cost + (_COSTS[self._move(path[-1], end)] if path else 0), [*path, end]) for cost, path in paths)
                for end in self.places[word][:_PLACES_TRIED]
            ]
        return min(paths)[1]

    def steps(self, headline: Sequence[str]) -> list[int]:
        """One `Step` for each piece of `headline`."""
        words, _, owners = _words(headline)
        anchors = [at for at, word in enumerate(words) if word in self.places and word not in _SMALL | _NEGATIONS]
        places = dict(zip(anchors, self._shortest_path([words[at] for at in anchors]), strict=True))
        negated, steps, last = not _NEGATIONS.isdisjoint(words), [], None
        for at, word in enumerate(words):
            if (place := places.get(at)) is not None:
                passed = set(self.stems[max(place - 2 * _NEAR, 0 if last is None else last + 1) : place]) - set(words)
                step = Step.FIRST if last is None else self._move(last, place)
                if passed & _NEGATIONS and not negated:
                    step = Step.PAST_NEGATION
                elif passed & _HEDGES and step != Step.OTHER_SENTENCE:
                    step = Step.PAST_HEDGE
                last = place
            elif last is not None and self.stems[last + 1 : last + 2] == [word]:
                step, last = Step.NEXT, last + 1
            elif word in _NEGATIONS:
                nearby = self.stems[max(0, (last or 0) - 2 * _NEAR) : (last or 0) + 4 * _NEAR]
                step = Step.NEGATION_NOT_THERE if _NEGATIONS.isdisjoint(nearby) else Step.NEAR
            else:
                step = Step.LOOSE_SMALL_WORD if word in _SMALL else Step.NOT_IN_ARTICLE
            steps.append(step)
        return [int(steps[owner]) if owner >= 0 else 0 for owner in owners]
