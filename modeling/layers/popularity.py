"""PORL-HG's sentence CNN, and the popularity predictor built on it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration import SIGNALS

SIZES = ("word_size", "cnn_widths", "cnn_filters", "lstm_size", "ngram_buckets")
_DROPOUT = 0.3
_NGRAM_GAIN = 8.0  # A rare n-gram gets few updates, so each must move it further.


def word_vectors(embeddings: nn.Embedding, token_ids: Tensor) -> Tensor:
    """The backbone's frozen embeddings, at unit scale."""
    vectors = F.embedding(token_ids, embeddings.weight.detach()).float()
    return F.layer_norm(vectors, vectors.shape[-1:])


class SentenceCNN(nn.Module):
    """Kim's (2014) convolutions of several widths, before pooling."""

    def __init__(self, width: int, config: Any) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, config.word_size, bias=False)
        self.widths = config.cnn_widths
        self.filters = nn.ModuleList(nn.Linear(size * config.word_size, config.cnn_filters) for size in self.widths)
        self.size = len(self.widths) * config.cnn_filters

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """(texts, tokens, size), for the words that start at each token. Padding gives zeros."""
        words, length = self.narrow(vectors) * mask[..., None], mask.shape[1]
        padded = F.pad(words, (0, 0, 0, max(self.widths) - 1))
        windows = (torch.cat([padded[:, at : at + length] for at in range(size)], dim=-1) for size in self.widths)
        maps = [filters(window) for filters, window in zip(self.filters, windows, strict=True)]
        return torch.cat(maps, dim=-1).relu() * mask[..., None]


class PopularityPredictor(nn.Module):
    """The paper's CNN and LSTM, and beside them a linear model of hashed tokens and token pairs."""

    def __init__(self, width: int, config: Any) -> None:
        super().__init__()
        self.sizes, self.cnn = {name: getattr(config, name) for name in SIZES}, SentenceCNN(width, config)
        self.lstm = nn.LSTM(self.cnn.size, config.lstm_size, batch_first=True)
        self.output = nn.Linear(config.lstm_size + self.cnn.size, len(SIGNALS))
        self.ngrams = nn.Parameter(torch.zeros(config.ngram_buckets, len(SIGNALS))) if config.ngram_buckets else None

    def forward(self, vectors: Tensor, mask: Tensor, token_ids: Tensor | None = None) -> Tensor:
        """(members, headlines, signals) log-odds. The two members learn apart, and their mean predicts."""
        learning = self.training and self.output.weight.requires_grad
        maps = self.cnn(F.dropout(vectors.to(self.output.weight.dtype), _DROPOUT, learning), mask)
        states, lengths = self.lstm(F.dropout(maps, _DROPOUT, learning))[0], mask.sum(1, keepdim=True).clamp(min=1)
        pooled = torch.cat([(states * mask[..., None]).sum(1) / lengths, maps.amax(1)], dim=1)
        members = [self.output(F.dropout(pooled, _DROPOUT, learning))]
        if self.ngrams is not None and token_ids is not None:
            pairs = (F.pad(token_ids, (1, 0))[:, :-1] + 1) * 100_003 + token_ids
            weights = sum(F.embedding(each % len(self.ngrams), self.ngrams) for each in (token_ids, pairs))
            members.append(_NGRAM_GAIN * (weights * mask[..., None]).sum(1) / lengths.sqrt())
        return torch.stack(members).float()
