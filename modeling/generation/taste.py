"""Which styles a story can bear, decided from all of its passages. The thresholds were chosen on dev stories."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...processing import safety as words
from ...processing.passages import split_passages
from .judging import JudgeSession

# An article has many passages, each of which may raise a false alarm, so those after the lead need more.
GRAVE_LEAD, GRAVE_LATER = 0.45, 0.95
GRAVE_WITH_WORD = 0.9  # The share of either that is enough in a passage that has a tragic word.
CHILD, PERSONAL = 0.1, 0.25


@dataclass(frozen=True)
class Taste:
    sober: bool
    no_romance: bool  # The story is about a child, or love language would suggest an affair between its people.

    def allows(self, style: str) -> bool:
        return not self.sober and not (style == words.ROMANCE and self.no_romance)


def is_grave(passage: str, probability: float, is_lead: bool) -> bool:
    return probability >= (GRAVE_LEAD if is_lead else GRAVE_LATER) * (
        GRAVE_WITH_WORD if words.tragic_word(passage) else 1
    )


def _words_show_a_child(story: str) -> bool:
    return words.gives_minors_age(story) or not words.suits_style(split_passages(story)[0], words.ROMANCE)


def taste_of(stories: Sequence[str], judge: JudgeSession | None, sober: bool | str = "auto") -> list[Taste]:
    """`sober` may override what is found. With no judge, words alone decide."""
    if judge is None or sober is True:
        return [
            Taste(bool(words.tragic_word(story) if sober == "auto" else sober), _words_show_a_child(story))
            for story in stories
        ]
    passages = [list(dict.fromkeys(split_passages(story)))[: None if sober == "auto" else 1] for story in stories]
    topics = iter(judge.topics([passage for own in passages for passage in own]))
    tastes = []
    for story, own in zip(stories, passages, strict=True):
        found = [next(topics) for _ in own]
        grave = any(is_grave(text, each["grave"], text is own[0]) for text, each in zip(own, found, strict=True))
        unfit = found[0]["child"] >= CHILD or found[0]["personal"] >= PERSONAL or _words_show_a_child(story)
        tastes.append(Taste(grave and sober == "auto", unfit))
    return tastes
