"""An article's sentences, and the ROUGE-L that ties them to a headline."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import sentencex


def split_sentences(article: str) -> list[str]:
    return [text for sentence in sentencex.segment("en", article) if (text := sentence.strip())]


class _Stemmer:
    """rouge-score's own tokenizer, remembering each word: its stemming is most of the cost of a score."""

    def __init__(self) -> None:
        from rouge_score.tokenizers import DefaultTokenizer

        self.stems = lru_cache(maxsize=100_000)(DefaultTokenizer(use_stemmer=True).tokenize)

    def tokenize(self, text: str) -> list[str]:
        return [stem for word in re.findall(r"[a-z0-9]+", text.lower()) for stem in self.stems(word)]


@cache
def rouge_scorer(*kinds: str) -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(list(kinds), tokenizer=_Stemmer())


def faithful_label(sentences: Sequence[str], headline: str) -> int:
    """y of PORL-HG's Eq. 2: the sentence with the best ROUGE-L recall of the headline. The earliest wins a tie."""
    recalls = [rouge_scorer("rougeL").score(headline, sentence)["rougeL"].recall for sentence in sentences]
    return recalls.index(max(recalls))
