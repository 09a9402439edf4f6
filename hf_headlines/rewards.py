"""Rewards for A2C. A reward is a plain function that gives one number for each rewritten sentence.

It is called with the keywords `headlines`, `references` (the real headlines), `sentences` and `model`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from .processing.sentences import rouge_scorer

Reward = Callable[..., Sequence[float]]


def rouge_l(headlines: Sequence[str], references: Sequence[str], **_: Any) -> list[float]:
    pairs = zip(references, headlines, strict=True)
    return [rouge_scorer("rougeL").score(reference, headline)["rougeL"].fmeasure for reference, headline in pairs]


def popularity(headlines: Sequence[str], model: Any, **_: Any) -> list[float]:
    """By the model's own `signal`."""
    return model.popularity(headlines)


def comments(headlines: Sequence[str], model: Any, **_: Any) -> list[float]:
    return model.popularity(headlines, "comments")


def clicks(headlines: Sequence[str], model: Any, **_: Any) -> list[float]:
    return model.popularity(headlines, "clicks")


REWARDS: dict[str, Reward] = {reward.__name__: reward for reward in (rouge_l, popularity, comments, clicks)}
PAPERS_REWARD: dict[Reward, float] = {rouge_l: 1.0, popularity: 1.0}
