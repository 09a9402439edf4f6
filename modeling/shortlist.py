"""The output layer, cut down to the pieces that a headline for one article is likely to need."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from ..processing.processor import HeadlineProcessor
from ..processing.salient_words import stem
from ..processing.spelling import SPACE
from ..processing.words import WORD, capitalise
from .dense import Dense

FREQUENT_PIECES = 3000  # A tokenizer's ids go roughly by frequency.
UNLISTED_LOG_PROB = -20.0

OutputRows = Callable[[Tensor], tuple[Tensor, Tensor]]


@lru_cache(maxsize=16)
def _pieces_of(tokenizer: Any, words: frozenset[str], openers: frozenset[str]) -> list[int]:
    text = " ".join(["", *words, *map(capitalise, openers)])
    return tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]


def common_ids(processor: HeadlineProcessor, blanks: list[int], style_words: frozenset[str] = frozenset()) -> Tensor:
    """The part of every shortlist that no article changes: punctuation, blanks and the words of headlines."""
    spelt = _pieces_of(processor.tokenizer, processor.headline_words, processor.opening_words)
    spelt = spelt + _pieces_of(processor.tokenizer, style_words, style_words)
    return torch.tensor([*range(min(FREQUENT_PIECES, processor.blank_ids[0])), *blanks, *spelt]).unique()


class CommonPieces:
    def __init__(
        self,
        processor: HeadlineProcessor,
        output_rows: OutputRows,
        blanks: list[int],
        int8: bool,
        style_words: frozenset[str],
    ) -> None:
        self.processor, self.output_rows, ids = processor, output_rows, common_ids(processor, blanks, style_words)
        self.lexicon = processor.lexicon | style_words
        self.ids, self.logits = ids.tolist(), Dense(*output_rows(ids), int8)
        self.columns = {token: column for column, token in enumerate(self.ids)}
        self.by_stem: dict[str, list[int]] = defaultdict(list)
        for token, piece in enumerate(processor.vocabulary):
            if piece[0] == SPACE and piece[1:] in processor.lexicon and token not in self.columns:
                self.by_stem[stem(piece[1:])].append(token)


class Shortlist:
    """The common pieces, then those of `source` in any case and of other forms of its words."""

    def __init__(self, common: CommonPieces, source: str, source_ids: Sequence[int]) -> None:
        words = list(dict.fromkeys(WORD.findall(source)))
        forms = [" " + source, " " + " ".join(words).lower(), " " + " ".join(map(capitalise, words))]
        own = {token for ids in [source_ids, *common.processor.pieces(forms)] for token in ids}
        own.update(token for word in words for token in common.by_stem.get(stem(word), ()))
        own_ids = sorted(own - common.columns.keys())
        self.common, self.ids = common, common.ids + own_ids
        self.own_columns = {token: column for column, token in enumerate(own_ids, start=len(common.ids))}
        self.weight, self.bias = common.output_rows(torch.tensor(own_ids, dtype=torch.long))
        self.source_columns = torch.tensor([self.column(token) for token in source_ids])

    def column(self, token: int) -> int | None:
        return self.common.columns.get(token, self.own_columns.get(token))

    def log_probs(self, states: Tensor, common_logits: Tensor) -> Tensor:
        """(rows, shortlist). `common_logits` is passed in so that a whole batch can share one product."""
        own_logits = torch.addmm(self.bias, states, self.weight.T)
        return torch.cat([common_logits, own_logits], dim=1).log_softmax(1, dtype=torch.float32)

    def pick(self, log_probs: Tensor, rows: Sequence[int], tokens: Sequence[int]) -> list[float]:
        """The log-probability of each token in its row."""
        columns = [self.column(token) for token in tokens]
        found = log_probs[list(rows), [column or 0 for column in columns]].tolist()
        return [UNLISTED_LOG_PROB if column is None else value for column, value in zip(columns, found, strict=True)]
