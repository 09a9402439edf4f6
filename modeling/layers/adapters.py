"""The adapters that turn one BART decoder into the stylistic decoders and the insertion decoder.

Each is a set of LoRA factors and layer-norm offsets. They hang on the backbone's own linear layers and are not PEFT
layers, for two reasons: a batch mixes them token by token, and a user's PEFT model, which wraps those layers, would
otherwise switch them off or drop them when it merges.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..configuration import HeadlineConfig

SHARED = "shared"
LORA_SCALE = 2.0  # alpha / r

AdapterWeights = dict[str, float]  # each adapter's share
Function = Callable[[Tensor], Tensor]

_ALL_LINEAR = r".*\.(q_proj|k_proj|v_proj|out_proj|fc1|fc2)"
_QUERY = r".*\.encoder_attn\.q_proj"
# No style touches the cross-attention keys and values, so they are computed once per article.
_REST_OF_DECODER = r".*decoder\.layers\.\d+\.(self_attn\.(q|k|v|out)_proj|encoder_attn\.out_proj|fc1|fc2)"
STYLED_NORMS = ("self_attn_layer_norm", "final_layer_norm")


class _Factor(nn.Module):
    """One LoRA matrix. It is no `nn.Linear`, so that PEFT's `"all-linear"` passes it over."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight)


class StyleLayerNorm(nn.Module):
    """A layer norm whose gain and bias depend on the style: alpha_s of Eq. 1. Each adapter stores its offsets."""

    def __init__(self, base: nn.LayerNorm) -> None:
        super().__init__()
        self.base, self.offsets = base, nn.ParameterDict()

    def mixed(self, shares: AdapterWeights) -> tuple[Tensor, Tensor]:
        gain, bias = self.base.weight, self.base.bias
        for adapter, share in shares.items():
            if adapter in self.offsets:
                gain, bias = gain + share * self.offsets[adapter][0], bias + share * self.offsets[adapter][1]
        return gain, bias


def style_adapter(index: int) -> str:
    """Adapters go by number, because a style's name need not be a valid module name."""
    return f"style{index}"


def style_weights(config: HeadlineConfig, index: int, strength: float = 1.0) -> AdapterWeights:
    """The adapters of Dec^sty_s in S-SHG's Eq. 1, `strength` of the way from plain to the style."""
    strength = strength * config.style_strengths.get(config.styles[index], 1.0) if index else 1.0
    shares = {SHARED: 1.0, style_adapter(0): 1 - strength, style_adapter(index): strength}
    return {adapter: share for adapter, share in shares.items() if share}


def unwrapped(linear: Any) -> Any:
    """The layer inside a user's PEFT layer."""
    return linear.get_base_layer() if hasattr(linear, "get_base_layer") else linear


def add_lora(backbone: nn.Module, adapters: Sequence[tuple[str, str, int]]) -> None:
    """Add each (name, pattern of the layers' paths, rank) that is not there yet."""
    linears: list[Any] = [pair for pair in backbone.named_modules() if isinstance(pair[1], nn.Linear)]
    for name, targets, rank in adapters:
        for linear in (linear for path, linear in linears if re.fullmatch(targets, path)):
            if not hasattr(linear, "lora_A"):
                linear.lora_A, linear.lora_B = nn.ModuleDict(), nn.ModuleDict()
            if name not in linear.lora_A:
                (outputs, inputs), device = linear.weight.shape, linear.weight.device
                linear.lora_A[name] = _Factor(torch.empty(rank, inputs, device=device).uniform_(-1, 1) / inputs**0.5)
                linear.lora_B[name] = _Factor(torch.zeros(outputs, rank, device=device))


def add_adapters(bart: Any, config: HeadlineConfig) -> None:
    """Add the adapters that `config` names and `bart` lacks. They stay in 32 bits whatever the backbone's precision."""
    styles = [style_adapter(index) for index in range(len(config.styles))]
    adapters = [(SHARED, _ALL_LINEAR, config.shared_rank)]
    adapters += [(name, f"{_QUERY}|{_REST_OF_DECODER}", rank) for name, rank in config.extra_adapters.items()]
    for adapter, style in zip(styles, config.styles, strict=True):
        adapters.append((f"{adapter}_query", _QUERY, config.query_rank))  # W^q_s of Eq. 1, as a low-rank change
        if style in config.adapter_styles:
            adapters.append((f"{adapter}_adapter", _REST_OF_DECODER, config.adapter_rank))
    add_lora(bart, adapters)
    for layer, name in ((layer, name) for layer in bart.model.decoder.layers for name in STYLED_NORMS):
        if isinstance(norm := getattr(layer, name), nn.LayerNorm):
            setattr(layer, name, norm := StyleLayerNorm(norm))
        for adapter in (*styles, *config.extra_adapters):
            norm.offsets.setdefault(adapter, torch.zeros(2, bart.config.d_model, device=bart.device))


@lru_cache(maxsize=16384)
def owner(parameter_name: str) -> str:
    """The adapter that a parameter belongs to, or `SHARED`."""
    found = re.search(r"\.(?:lora_[AB]|offsets)\.(style\d+|insertion)(?:[_.]|$)", parameter_name)
    return found[1] if found else SHARED


def reads_article(parameter_name: str) -> bool:
    """Whether a parameter shapes the encoder's states, or the keys and values made of them."""
    return any(part in parameter_name for part in (".encoder.", "encoder_attn.k_proj", "encoder_attn.v_proj"))


def factors_of(linear: Any, adapters: Container[str]) -> Iterator[tuple[str, Tensor, Tensor]]:
    """The adapter, A and B of each pair of factors on `linear` that belongs to one of `adapters`."""
    linear = unwrapped(linear)
    for name, down in linear.lora_A.items():
        if (adapter := name.split("_")[0]) in adapters:
            yield adapter, down.weight, linear.lora_B[name].weight


class Weights(Protocol):
    """How a pass gets its layers' weights: `LiveWeights` for training, or the engine's merged ones."""

    dropout: float

    def dense(self, *linears: Any) -> Function:
        """Several linear layers on one input, with their outputs side by side."""

    def norm(self, norm: Any) -> Function: ...

    def by_head(self, qkv: Tensor) -> Tensor:
        """One text's (tokens, 3, heads, head width) as attention reads it: (3, heads, tokens, head width)."""
        return qkv.permute(1, 2, 0, 3)

    def kept(self, keys_values: Tensor) -> Tensor:
        """Keys and values as they are stored, for many later passes to read."""
        return keys_values.contiguous()


class LiveWeights(Weights):
    """The parameters themselves. Each run of `lengths` tokens has its own `shares`, so all styles train in one pass."""

    def __init__(
        self, shares: Sequence[AdapterWeights], lengths: Sequence[int], device: torch.device, dropout: float = 0.0
    ) -> None:
        self.adapters, self.dropout = sorted({adapter for own in shares for adapter in own}), dropout
        table = torch.tensor([[own.get(adapter, 0.0) for adapter in self.adapters] for own in shares])
        self.shares = table.repeat_interleave(torch.tensor(lengths), dim=0).to(device)  # (tokens, adapters)

    def _adapted(self, linear: Any, states: Tensor) -> Tensor:
        """x W^T + b + sum over adapters of share * (alpha / r) * x A^T B^T, with all ranks side by side."""
        if not self.adapters:
            return linear(states)
        adapters, downs, ups = zip(*factors_of(linear, self.adapters), strict=True)
        columns = [self.adapters.index(adapter) for adapter, down in zip(adapters, downs, strict=True) for _ in down]
        low = F.linear(states, torch.cat(downs).to(states.dtype))
        low = low * (LORA_SCALE * self.shares[:, columns]).to(low.dtype)
        return torch.addmm(linear(states), low, torch.cat(ups, dim=1).T.to(low.dtype))

    def dense(self, *linears: Any) -> Function:
        def apply(states: Tensor) -> Tensor:
            states = autocast_input(states)
            outputs = [self._adapted(linear, states) for linear in linears]
            return torch.cat(outputs, dim=1) if len(outputs) > 1 else outputs[0]

        return apply

    def norm(self, norm: Any) -> Function:
        if not isinstance(norm, StyleLayerNorm):
            return norm
        own = [adapter for adapter in self.adapters if adapter in norm.offsets]
        offsets = torch.stack([norm.offsets[adapter] for adapter in own], dim=1)  # (2, adapters, width)
        shares = self.shares[:, [self.adapters.index(adapter) for adapter in own]].to(offsets.dtype)

        def apply(states: Tensor) -> Tensor:
            gain, bias = norm.base.weight + shares @ offsets[0], norm.base.bias + shares @ offsets[1]
            return torch.addcmul(bias, F.layer_norm(states, gain.shape[1:]), gain).to(states.dtype)

        return apply


def autocast_input(states: Tensor) -> Tensor:
    """`states` as autocast would pass them to a product, converted once for all the products that read them."""
    device = states.device.type
    return states.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else states
