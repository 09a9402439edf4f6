"""The output layer, cut down to the tokens that a headline for one article is likely to need."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...processing.lexicon import SPACE
from ...processing.processor import HeadlineProcessor
from ...processing.text import WORD, capitalise, stem
from ..layers.heads import BlankHead
from .kernels import fast_linear
from .merged import weight_and_bias

FREQUENT_TOKENS = 3000  # A tokenizer's ids go roughly by frequency.
UNLISTED_LOG_PROB = -20.0


class CommonTokens:
    """The part of every shortlist that no article changes: punctuation, blanks and the words of headlines."""

    def __init__(self, processor: HeadlineProcessor, backbone: Any, int8: bool, style_words: frozenset[str]) -> None:
        head, self.bias, self.processor = backbone.lm_head, backbone.final_logits_bias[0], processor
        self.blanks = head.blanks if isinstance(head, BlankHead) else None
        self.words = weight_and_bias(getattr(head, "words", head))[0]
        words = [*processor.headline_words, *style_words, *map(capitalise, processor.opening_words | style_words)]
        frequent = range(min(FREQUENT_TOKENS, processor.blank_ids[0]))
        blanks = [] if self.blanks is None else processor.blank_ids
        self.ids = sorted({*frequent, *blanks, *processor.token_ids([" ".join(words)])[0]})
        self.lexicon, self.logits = processor.lexicon | style_words, fast_linear(*self.rows(self.ids), int8)
        self.columns = {token: column for column, token in enumerate(self.ids)}
        self.by_stem: dict[str, list[int]] = defaultdict(list)
        for token, text in enumerate(processor.vocabulary):
            if text[0] == SPACE and text[1:] in processor.lexicon and token not in self.columns:
                self.by_stem[stem(text[1:])].append(token)

    def rows(self, token_ids: list[int]) -> tuple[Tensor, Tensor]:
        """The output layer's weights and biases for some tokens, in rising order."""
        first_blank = self.processor.blank_ids[0]
        weight = self.words[[token for token in token_ids if token < first_blank]].to(self.bias.dtype)
        if blanks := [token - first_blank for token in token_ids[len(weight) :]]:
            weight = torch.cat([weight, self.blanks[blanks].to(weight)])  # type: ignore[index]
        return weight, self.bias[token_ids]


class Shortlist:
    """The common tokens, then those of `source` in any case and of other forms of its words."""

    def __init__(self, common: CommonTokens, source: str, source_ids: Sequence[int]) -> None:
        words = list(dict.fromkeys(WORD.findall(source)))
        forms = [source, " ".join(words).lower(), " ".join(map(capitalise, words))]
        own = {token for ids in [source_ids, *common.processor.token_ids(forms)] for token in ids}
        own.update(token for word in words for token in common.by_stem.get(stem(word), ()))
        own_ids = sorted(own - common.columns.keys())
        self.common, self.ids = common, common.ids + own_ids
        self.own_columns = {token: column for column, token in enumerate(own_ids, start=len(common.ids))}
        self.weight, self.bias = common.rows(own_ids)
        self.source_columns = torch.tensor([self.column(token) for token in source_ids])

    def column(self, token: int) -> int | None:
        return self.common.columns.get(token, self.own_columns.get(token))

    def log_probs(self, states: Tensor, common_logits: Tensor) -> Tensor:
        """(rows, shortlist). `common_logits` is passed in so that a whole batch can share one product."""
        own_logits = torch.addmm(self.bias, states, self.weight.T)
        return torch.cat([common_logits, own_logits], dim=1).log_softmax(1, dtype=torch.float32)

    def over_vocabulary(self, log_probs: Tensor) -> Tensor:
        """(rows, vocabulary), as a `LogitsProcessor` takes them."""
        scores = log_probs.new_full((len(log_probs), len(self.common.processor.vocabulary)), UNLISTED_LOG_PROB)
        return scores.index_copy_(1, torch.tensor(self.ids, device=scores.device), log_probs)

    def pick(self, log_probs: Tensor, rows: Sequence[int], tokens: Sequence[int]) -> list[float]:
        """The log-probability of each token in its row."""
        columns = [self.column(token) for token in tokens]
        found = log_probs[list(rows), [column or 0 for column in columns]].tolist()
        return [UNLISTED_LOG_PROB if column is None else value for column, value in zip(columns, found, strict=True)]
