"""Which styles a story can bear. The thresholds were chosen on dev stories."""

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


def _has_grave(judge: JudgeSession, passages: Sequence[Sequence[str]]) -> list[bool]:
    """For each story's later `passages`."""
    topics = iter(judge.topics([text for own in passages for text in own]))
    return [sum(is_grave(text, next(topics)["grave"], False) for text in own) > 0 for own in passages]


def taste_of(
    stories: Sequence[str], judge: JudgeSession | None, sober: bool | str = "auto", skims: bool = False
) -> list[Taste]:
    """`sober` may override what is found. With no judge, words alone decide.

    The judge reads the lead, then the passages with an alarming word, then the rest, and stops once a story is grave.
    It `skims`, and leaves out the rest, only where the answer cannot change a headline.
    """
    if judge is None or sober is True:
        return [
            Taste(bool(words.tragic_word(story) if sober == "auto" else sober), _words_show_a_child(story))
            for story in stories
        ]
    passages = [list(dict.fromkeys(split_passages(story))) for story in stories]
    leads = judge.topics([own[0] for own in passages])
    grave = [is_grave(own[0], lead["grave"], True) for own, lead in zip(passages, leads, strict=True)]
    for has_word in () if sober is False else (True,) if skims else (True, False):
        unread = [
            [] if known else [text for text in own[1:] if words.may_be_tragic(text) == has_word]
            for own, known in zip(passages, grave, strict=True)
        ]
        grave = [*map(max, grave, _has_grave(judge, unread))]
    return [
        Taste(
            known and sober == "auto",
            lead["child"] >= CHILD or lead["personal"] >= PERSONAL or _words_show_a_child(story),
        )
        for story, lead, known in zip(stories, leads, grave, strict=True)
    ]
