"""Rewards for `SSHGTrainer` and `PORLHGTrainer`. A reward is a plain function that gives one number a headline.

It gets those of these keywords that it takes: `headlines`; `articles`; `sentences`, the part of each article that was
rewritten, which for S-SHG is all of it; `references`, the real headlines; `styles`; and `model`.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .processing.claims import Claims
from .processing.grounding import unsupported_words
from .processing.sentences import rouge_scorer

Reward = Callable[..., Sequence[float]]


def _rouge(kind: str, headlines: Sequence[str], references: Sequence[str]) -> list[float]:
    return [rouge_scorer(kind).score(*pair)[kind].fmeasure for pair in zip(references, headlines, strict=True)]


def rouge_1(headlines: Sequence[str], references: Sequence[str], **_: Any) -> list[float]:
    """F1 against the real headline, which stands for the main news."""
    return _rouge("rouge1", headlines, references)


def rouge_l(headlines: Sequence[str], references: Sequence[str], **_: Any) -> list[float]:
    return _rouge("rougeL", headlines, references)


def _verdicts(headlines: Sequence[str], articles: Sequence[str], styles: Sequence[str], model: Any) -> list[Any]:
    """The judge's, or `None` for a headline that the rules refuse."""
    if (judge := model.judge_session()) is None:
        raise ValueError('This reward needs a judge. Set judge="shipped" in the model\'s config.')
    processor, claims = model.processor, {article: Claims(article) for article in set(articles)}
    lexicons = {style: processor.lexicon.union(processor.style_words.get(style, ())) for style in set(styles)}
    passed = [
        bool(text) and not unsupported_words(text, article, lexicons[style]) and not claims[article].overstated(text)
        for text, article, style in zip(headlines, articles, styles, strict=True)
    ]
    pairs = [pair for *pair, passes in zip(articles, headlines, passed, strict=True) if passes]
    verdicts = iter(judge.verdicts([(article, text) for article, text in pairs]))
    return [next(verdicts) if passes else None for passes in passed]


def faithfulness(
    headlines: Sequence[str], articles: Sequence[str], styles: Sequence[str], model: Any, **_: Any
) -> list[float]:
    """The judge's probability that the headline says nothing false."""
    return [each.faithfulness if each else 0.0 for each in _verdicts(headlines, articles, styles, model)]


def verdict(
    headlines: Sequence[str], articles: Sequence[str], styles: Sequence[str], model: Any, **_: Any
) -> list[float]:
    """The mean of the judge's probabilities that the headline is true, and that it is fit to publish in its style."""
    verdicts = zip(_verdicts(headlines, articles, styles, model), styles, strict=True)
    return [
        (each.faithfulness + each.fitness.get(style, each.soundness)) / 2 if each else 0.0 for each, style in verdicts
    ]


def popularity(headlines: Sequence[str], model: Any, **_: Any) -> list[float]:
    """By the model's own `signal`."""
    return model.popularity(headlines)


def comments(headlines: Sequence[str], model: Any, **_: Any) -> list[float]:
    return model.popularity(headlines, "comments")


def clicks(headlines: Sequence[str], model: Any, **_: Any) -> list[float]:
    return model.popularity(headlines, "clicks")


REWARDS: dict[str, Reward] = {
    reward.__name__: reward for reward in (rouge_1, rouge_l, faithfulness, verdict, popularity, comments, clicks)
}
PAPERS_REWARD: dict[Reward, float] = {rouge_l: 1.0, popularity: 1.0}


def total_reward(rewards: Mapping[Reward, float], **keywords: Any) -> list[float]:
    """The weighted sum for each of the `headlines`."""
    totals = [0.0] * len(keywords["headlines"])
    for reward, weight in rewards.items():
        name, takes = getattr(reward, "__name__", reward), inspect.signature(reward).parameters
        if "references" in takes and not all(keywords["references"]):
            raise ValueError(f"The reward {name} needs a 'headline' in every row.")
        takes_all = any(each.kind is each.VAR_KEYWORD for each in takes.values())
        values = [float(each) for each in reward(**{k: v for k, v in keywords.items() if takes_all or k in takes})]
        if len(values) != len(totals) or not all(map(math.isfinite, values)):
            raise ValueError(f"The reward {name} must give one finite number a headline.")
        totals = [total + weight * value for total, value in zip(totals, values, strict=True)]
    return totals
