"""The layers that S-SHG swaps into a stock BART decoder."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import DynamicCache, EncoderDecoderCache
from transformers.models.bart.modeling_bart import BartAttention


class StyleLayerNorm(nn.Module):
    """A layer norm whose gain and bias depend on the style: alpha_s of Eq. 1.

    Each voice (a style, or the insertion decoder) stores its offset from the backbone's norm.
    """

    def __init__(self, base: nn.LayerNorm, voices: list[str]) -> None:
        super().__init__()
        self.base = base
        self.offsets = nn.ParameterDict({voice: base.weight.new_zeros(2, len(base.weight)) for voice in voices})
        self.mix: dict[str, float] = {}

    def mixed(self, mix: dict[str, float]) -> tuple[Tensor, Tensor]:
        gain, bias = self.base.weight, self.base.bias
        for voice, share in mix.items():
            if voice in self.offsets:
                gain, bias = gain + share * self.offsets[voice][0], bias + share * self.offsets[voice][1]
        return gain, bias

    def forward(self, states: Tensor) -> Tensor:
        return F.layer_norm(states, self.base.normalized_shape, *self.mixed(self.mix), self.base.eps)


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


class CrossAttention(BartAttention):
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """The decoder's own `is_causal` would otherwise apply to an article with no padding."""
        return super().forward(*args, **{**kwargs, "is_causal": False})


@dataclass
class Memory:
    """The paper's z while training: padded articles, with the keys and values that every voice reads."""

    states: Tensor  # (articles, tokens, width)
    mask: Tensor  # (articles, tokens)
    keys_values: list[tuple[Tensor, Tensor]]  # per layer, (articles, heads, tokens, head width)

    def select(self, rows: Tensor | list[int]) -> "Memory":
        index = torch.as_tensor(rows, device=self.states.device)
        keys_values = [
            (keys.index_select(0, index), values.index_select(0, index)) for keys, values in self.keys_values
        ]
        return Memory(self.states.detach()[index], self.mask[index], keys_values)

    def new_cache(self) -> EncoderDecoderCache:
        return EncoderDecoderCache(DynamicCache(), DynamicCache(self.keys_values))
