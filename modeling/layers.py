"""The layers that S-SHG swaps into a stock BART decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class StyleLayerNorm(nn.Module):
    """A layer norm whose gain and bias depend on the style: alpha_s of Eq. 1.

    Each voice (a style, or the insertion decoder) stores its offset from the backbone's norm.
    """

    def __init__(self, base: nn.LayerNorm, voices: list[str]) -> None:
        super().__init__()
        self.base = base
        self.offsets = nn.ParameterDict({voice: base.weight.new_zeros(2, len(base.weight)) for voice in voices})

    def mixed(self, mix: dict[str, float]) -> tuple[Tensor, Tensor]:
        gain, bias = self.base.weight, self.base.bias
        for voice, share in mix.items():
            if voice in self.offsets:
                gain, bias = gain + share * self.offsets[voice][0], bias + share * self.offsets[voice][1]
        return gain, bias


class BlankEmbedding(nn.Module):
    """The backbone's word embeddings, followed by one trained row per type of blank."""

    def __init__(self, words: nn.Embedding, first_blank: int, count: int) -> None:
        super().__init__()
        self.words = words
        self.first_blank = first_blank
        # BART's last row is <mask>, which pre-training taught it to fill.
        self.blanks = nn.Parameter(words(torch.full((count,), words.num_embeddings - 1)).detach().clone())

    def forward(self, token_ids: Tensor) -> Tensor:
        is_blank = token_ids >= self.first_blank
        blanks = F.embedding((token_ids - self.first_blank).clamp(min=0), self.blanks)
        return torch.where(is_blank[..., None], blanks, self.words(token_ids.masked_fill(is_blank, 0)))


class BlankHead(nn.Module):
    """The backbone's output layer, followed by one trained logit per type of blank."""

    def __init__(self, words: nn.Linear, first_blank: int, count: int) -> None:
        super().__init__()
        self.words = words
        self.first_blank = first_blank
        self.blanks = nn.Parameter(words.weight.detach().mean(0).repeat(count, 1))

    def rows(self, token_ids: Tensor) -> Tensor:
        """The weights of some tokens, given in rising order."""
        words = self.words.weight[token_ids[token_ids < self.first_blank]]
        return torch.cat([words, self.blanks[token_ids[len(words) :] - self.first_blank].to(words)])
