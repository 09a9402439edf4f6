"""Measures that count words: ROUGE, BLEU, Distinct-n and the share of the commonest phrase."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import sacrebleu

from ..processing.form import words_of
from ..processing.sentences import rouge_scorer

_ROUGE = {"R-1": "rouge1", "R-2": "rouge2", "R-L": "rougeL"}


def rouge(headlines: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Stemmed F1, in percent."""
    scorer = rouge_scorer(*_ROUGE.values())
    scores = [scorer.score(reference, headline) for headline, reference in zip(headlines, references, strict=True)]
    return {name: 100 * fmean(score[key].fmeasure for score in scores) for name, key in _ROUGE.items()}


def bleu(headlines: Sequence[str], references: Sequence[str]) -> float:
    return sacrebleu.corpus_bleu(list(headlines), [list(references)], lowercase=True, force=True).score


def _ngrams(headline: str, size: int) -> list[tuple[str, ...]]:
    words = words_of(headline)
    return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]


def distinct(headlines: Sequence[str], size: int) -> float:
    """Different n-grams as a percentage of all n-grams. It falls as the set grows."""
    ngrams = [ngram for headline in headlines for ngram in _ngrams(headline, size)]
    return 100 * len(set(ngrams)) / max(len(ngrams), 1)


def commonest(headlines: Sequence[str], size: int, opening: bool = False) -> float:
    """The percentage of headlines that hold, or open with, the commonest phrase of `size` words."""
    counts = Counter(ngram for text in headlines for ngram in set(_ngrams(text, size)[: 1 if opening else None]))
    return 100 * max(counts.values(), default=0) / len(headlines)


def copy_rate(headlines: Sequence[str], articles: Sequence[str]) -> float:
    """The percentage of headline words that their article has."""
    pairs = zip(headlines, (set(words_of(article)) for article in articles), strict=True)
    return 100 * fmean(word in stated for headline, stated in pairs for word in words_of(headline))


def shared_endings(headlines: Sequence[str]) -> float:
    """The percentage of headlines that share their last three words with another."""
    endings = Counter(tuple(words_of(headline)[-3:]) for headline in headlines if headline)
    return 100 * sum(count for count in endings.values() if count > 1) / max(1, endings.total())
