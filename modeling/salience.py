"""The head that predicts which of an article's words an editor's headline would use."""

from collections.abc import Sequence
from math import log, log1p

import torch
from torch import Tensor, nn

from ..processing.salient_words import Salience, article_words

_HIDDEN = 128
_COUNTS = 4


class SalienceHead(nn.Module):
    """A small network on the encoder state of each word's first piece, with its place and its frequency."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width + _COUNTS, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 1))
        self.requires_grad_(False)

    @staticmethod
    def features(pieces: Sequence[str], states: Tensor) -> tuple[list[str], Tensor]:
        """One article's word stems, and (words, width + 4) features from its `states` (tokens, width)."""
        words = article_words(pieces)
        stems = list(words.values())
        counts = [
            [log1p(place), log(stems.count(stem)), log(len(stems)), stems.index(stem) == place]
            for place, stem in enumerate(stems)
        ]
        return stems, torch.cat([states[list(words)], states.new_tensor(counts).view(-1, _COUNTS)], dim=1).float()

    def forward(self, pieces: Sequence[str], states: Tensor) -> Salience:
        stems, features = self.features(pieces, states)
        chances = self.layers(features.to(self.layers[0].weight)).sigmoid().flatten().tolist()  # type: ignore[arg-type]
        return Salience(dict(reversed(list(zip(stems, chances, strict=True)))))  # A word's first mention counts.
