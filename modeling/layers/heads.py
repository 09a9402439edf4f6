"""The small modules that the writers add to BART."""

from bisect import bisect_right
from collections.abc import Sequence
from math import log, log1p

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...processing.salience import Salience, article_words

LIMITS = (24, 30, 36, 42, 48, 54, 60, 66, 72, 80, 90)
_SALIENCE_SIZE, _COUNTS, _COPY_SIZE = 128, 4, 64


class BlankEmbedding(nn.Module):
    """The backbone's word embeddings, followed by one trained row per type of blank."""

    def __init__(self, words: nn.Embedding, first_blank: int, count: int) -> None:
        super().__init__()
        self.words, self.first_blank = words, first_blank
        # BART's last row is <mask>, which pre-training taught it to fill.
        self.blanks = nn.Parameter(words(torch.full((count,), words.num_embeddings - 1)).detach().float())

    def forward(self, token_ids: Tensor) -> Tensor:
        is_blank = token_ids >= self.first_blank
        blanks = F.embedding((token_ids - self.first_blank).clamp(min=0), self.blanks)
        return torch.where(is_blank[..., None], blanks, self.words(token_ids.masked_fill(is_blank, 0)))


class BlankHead(nn.Module):
    """The backbone's output layer, followed by one trained logit per type of blank."""

    def __init__(self, words: nn.Linear, first_blank: int, count: int) -> None:
        super().__init__()
        self.words, self.first_blank = words, first_blank
        self.blanks = nn.Parameter(words.weight.detach().float().mean(0).repeat(count, 1))

    def forward(self, states: Tensor) -> Tensor:
        words = self.words(states)
        gap = self.first_blank - words.shape[-1]  # bart-large-cnn's tokenizer has one token more than its weights.
        return torch.cat([F.pad(words, (0, gap), value=-1e4), F.linear(states, self.blanks.to(states.dtype))], dim=-1)


def limit_id(max_chars: int | None) -> int:
    """1 + the place of the loosest limit within `max_chars`. 0 stands for no limit."""
    return max(1, bisect_right(LIMITS, max_chars)) if max_chars and max_chars <= LIMITS[-1] else 0


class LengthEmbedding(nn.Module):
    """How `max_chars` reaches the decoder, so that it plans a headline of that length."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(len(LIMITS), width))

    def forward(self, limit_ids: Sequence[int]) -> Tensor:
        """(rows, width), to add to every input embedding of the decoder. No limit adds nothing."""
        return F.embedding(torch.tensor(limit_ids, device=self.weight.device), F.pad(self.weight, (0, 0, 1, 0)))


class SalienceHead(nn.Module):
    """Predicts which of an article's words an editor would use, from each one's state, place and frequency."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width + _COUNTS, _SALIENCE_SIZE), nn.GELU(), nn.Linear(_SALIENCE_SIZE, 1))
        self.requires_grad_(False)

    @staticmethod
    def features(tokens: Sequence[str], states: Tensor) -> tuple[list[str], Tensor]:
        """One article's word stems, and (words, width + 4) features from its `states` (tokens, width)."""
        words = article_words(tokens)
        stems = list(words.values())
        counts = [
            [log1p(place), log(stems.count(stem)), log(len(stems)), stems.index(stem) == place]
            for place, stem in enumerate(stems)
        ]
        return stems, torch.cat([states[list(words)], states.new_tensor(counts).view(-1, _COUNTS)], dim=1).float()

    def forward(self, tokens: Sequence[str], states: Tensor) -> Salience:
        stems, features = self.features(tokens, states)
        probs = self.layers(features.to(next(self.parameters()))).sigmoid().flatten().tolist()
        return Salience(dict(reversed(list(zip(stems, probs, strict=True)))))  # A word's first mention counts.


class CopyHead(nn.Module):
    """The abstractor's copy mechanism (See, Liu and Manning 2017)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.gate = (
            nn.Linear(width, _COPY_SIZE),
            nn.Linear(width, _COPY_SIZE),
            nn.Linear(width, 1),
        )
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, 2.0)  # The backbone already writes well, so copying starts small.

    def forward(self, log_probs: Tensor, states: Tensor, source_states: Tensor, source_columns: Tensor) -> Tensor:
        """log(p_gen P_vocab(w) + (1 - p_gen) * the attention on the source's tokens w), for one source.

        `log_probs` is (rows, columns), `states` is (rows, width), and `source_columns` has each token's column.
        """
        states, source_states = states.to(self.gate.weight), source_states.to(self.gate.weight)
        attention = (self.query(states) @ self.key(source_states).T / _COPY_SIZE**0.5).softmax(1, dtype=torch.float32)
        generate = self.gate(states).float().sigmoid()
        mixed = (generate * log_probs.exp()).index_add(1, source_columns.to(states.device), (1 - generate) * attention)
        return mixed.clamp(min=1e-20).log()
