"""PORL-HG's sentence CNN, and the popularity predictor built on it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration_porlhg import SIGNALS, PORLHGConfig

_DROPOUT = 0.3


def word_vectors(embeddings: nn.Embedding, token_ids: Tensor) -> Tensor:
    """The backbone's frozen embeddings, at unit scale."""
    vectors = F.embedding(token_ids, embeddings.weight.detach()).float()
    return F.layer_norm(vectors, vectors.shape[-1:])


class SentenceCNN(nn.Module):
    """Kim's (2014) convolutions of several widths, before pooling."""

    def __init__(self, width: int, config: PORLHGConfig) -> None:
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
    """A CNN, then an LSTM, with one output for each signal."""

    def __init__(self, width: int, config: PORLHGConfig) -> None:
        super().__init__()
        self.cnn = SentenceCNN(width, config)
        self.lstm = nn.LSTM(self.cnn.size, config.lstm_size, batch_first=True)
        self.output = nn.Linear(config.lstm_size + self.cnn.size, len(SIGNALS))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """(headlines, signals) log-odds of being above the median, from `word_vectors` (headlines, tokens, width)."""
        learning = self.training and self.output.weight.requires_grad
        maps = self.cnn(F.dropout(vectors, _DROPOUT, learning), mask)
        states = self.lstm(F.dropout(maps, _DROPOUT, learning))[0] * mask[..., None]
        pooled = torch.cat([states.sum(1) / mask.sum(1, keepdim=True).clamp(min=1), maps.amax(1)], dim=1)
        return self.output(F.dropout(pooled, _DROPOUT, learning)).float()
