"""The layers that S-SHG swaps into a stock BART decoder."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import DynamicCache, EncoderDecoderCache
from transformers.models.bart.modeling_bart import BartAttention

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class OneDnnLinear(nn.Linear):
    """Infers through oneDNN on x86. torch's default, MKL, runs at under half that speed on AMD processors."""

    def forward(self, input: Tensor) -> Tensor:
        plain_fp32 = input.dtype == self.weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if _HAS_ONEDNN and input.is_cpu and plain_fp32 and input.numel() and not torch.is_grad_enabled():
            return torch.ops.mkldnn._linear_pointwise(input, self.weight, self.bias, "none", [], "")
        return super().forward(input)


class StyleLayerNorm(nn.Module):
    """A layer norm whose gain and bias depend on the style: alpha_s of Eq. 1.

    Each voice (a style, or the insertion decoder) stores its offset from the backbone's norm.
    """

    def __init__(self, base: nn.LayerNorm, voices: list[str]) -> None:
        super().__init__()
        self.base = base
        self.offsets = nn.ParameterDict({voice: base.weight.new_zeros(2, len(base.weight)) for voice in voices})
        self.mix: dict[str, float] = {}

    def forward(self, states: Tensor) -> Tensor:
        gain, bias = self.base.weight, self.base.bias
        for voice, share in self.mix.items():
            gain, bias = gain + share * self.offsets[voice][0], bias + share * self.offsets[voice][1]
        return F.layer_norm(states, self.base.normalized_shape, gain, bias, self.base.eps)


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

    def forward(self, states: Tensor) -> Tensor:
        logits = self.words(states)
        # Some checkpoints have a few rows more or fewer than their tokenizer has tokens.
        if surplus := logits.shape[-1] - self.first_blank:
            logits = F.pad(logits, (0, -surplus), value=-1e4)
        return torch.cat([logits, F.linear(states, self.blanks)], dim=-1)


class BeamSharedCache(EncoderDecoderCache):
    """A cache with one row of cross-attention keys per article, which no beam reordering can change."""

    def reorder_cache(self, beam_idx: torch.LongTensor) -> None:
        self.self_attention_cache.reorder_cache(beam_idx)


class BeamSharedAttention(BartAttention):
    """Cross-attention in which all beams of an article query one copy of its keys and values."""

    def forward(self, hidden_states: Tensor, cache: Any, attention_mask: Tensor | None, **kwargs: Any) -> Any:
        articles = len(cache.cross_attention_cache.layers[self.layer_idx].keys)
        beams = len(hidden_states) // articles
        queries = hidden_states.reshape(articles, -1, self.embed_dim)  # (articles, beams * steps, width)
        if attention_mask is not None:
            attention_mask = attention_mask[::beams, :, :1]
        kwargs["is_causal"] = False  # The decoder's own setting would otherwise apply to an article with no padding.
        output, weights = super().forward(queries, cache=cache, attention_mask=attention_mask, **kwargs)
        return output.view_as(hidden_states), weights


@dataclass
class Memory:
    """The paper's z: encoded articles, with the keys and values that every style and both stages read."""

    states: Tensor  # (articles, tokens, width)
    mask: Tensor  # (articles, tokens)
    keys_values: list[tuple[Tensor, Tensor]]  # per layer, (articles, heads, tokens, head width)

    def select(self, rows: Tensor | list[int]) -> "Memory":
        index = torch.as_tensor(rows, device=self.states.device)
        keys_values = [(keys[index], values[index]) for keys, values in self.keys_values]
        return Memory(self.states[index], self.mask[index], keys_values)

    def new_cache(self) -> BeamSharedCache:
        return BeamSharedCache(DynamicCache(), DynamicCache(self.keys_values))
