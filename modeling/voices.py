"""The weights that turn one BART decoder into the stylistic decoders, the insertion decoder and the support scorer.

A voice is one such set of weights. All voices sit on top of one shared adapter.
"""

import warnings
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from .configuration import HeadlineConfig
from .layers import CrossAttention, StyleLayerNorm

SHARED = "shared"
SUPPORT = "support"

_ALL_LINEAR = r".*\.(q_proj|k_proj|v_proj|out_proj|fc1|fc2)"
_QUERY = r".*\.encoder_attn\.q_proj"
# No voice touches the cross-attention keys and values, so they are computed once per article.
_REST_OF_DECODER = r".*decoder\.layers\.\d+\.(self_attn\.(q|k|v|out)_proj|encoder_attn\.out_proj|fc1|fc2)"


def style_voice(index: int) -> str:
    """Voices go by number, because a style's name need not be a valid module name."""
    return f"style{index}"


def add_voices(backbone: nn.Module, decoder_layers: nn.ModuleList, config: HeadlineConfig) -> None:
    voices = [style_voice(index) for index in range(len(config.styles))]
    adapters = [(SHARED, _ALL_LINEAR, config.shared_rank)]
    adapters += [(name, f"{_QUERY}|{_REST_OF_DECODER}", rank) for name, rank in config.extra_voices.items()]
    if config.support_rank:
        adapters.append((SUPPORT, f"{_QUERY}|{_REST_OF_DECODER}", config.support_rank))
    for voice, style in zip(voices, config.styles, strict=True):
        adapters.append((f"{voice}_query", _QUERY, config.query_rank))  # W^q_s of Eq. 1, as a low-rank change
        if style in config.adapter_styles:
            adapters.append((f"{voice}_adapter", _REST_OF_DECODER, config.adapter_rank))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Already found a `peft_config`")
        for name, targets, rank in adapters:
            inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), backbone, name)

    for layer in decoder_layers:
        layer.encoder_attn.__class__ = CrossAttention
        for name in ("self_attn_layer_norm", "final_layer_norm"):
            setattr(layer, name, StyleLayerNorm(getattr(layer, name), [*voices, *config.extra_voices]))


def owner(parameter_name: str) -> str:
    """The voice that a trained parameter belongs to, or `SHARED`."""
    parts = parameter_name.split(".")
    for marker in ("lora_A", "lora_B", "offsets"):
        if marker in parts:
            return parts[parts.index(marker) + 1].split("_")[0]
    return SHARED


def merged_weight(linear: Any, mix: dict[str, float]) -> Tensor:
    """W + sum over voices of share * (alpha / r) * B A."""
    weight = linear.get_base_layer().weight.float()
    for name, rank in linear.r.items():
        if share := mix.get(name.split("_")[0]):
            down, up = linear.lora_A[name].weight.float(), linear.lora_B[name].weight.float()
            weight = torch.addmm(weight, up, down, alpha=share * linear.lora_alpha[name] / rank)
    return weight


class VoiceSwitch:
    """Chooses the voices with which a backbone computes while it trains."""

    def __init__(self, backbone: nn.Module) -> None:
        self.norms = [module for module in backbone.modules() if isinstance(module, StyleLayerNorm)]
        self.adapted = [module for module in backbone.modules() if isinstance(module, LoraLayer)]
        for layer in self.adapted:
            layer.cast_input_dtype_enabled = False  # Under autocast this would cast every input twice.
        self.use({})

    def use(self, mix: dict[str, float]) -> None:
        """Switch on the shared adapter and each voice of `mix`, scaled by its share."""
        mix = {voice: share for voice, share in mix.items() if share}
        for norm in self.norms:
            norm.mix = mix
        shares = {SHARED: 1.0, **mix}
        for layer in self.adapted:
            active = [name for name in layer.r if name.split("_")[0] in shares]
            # PEFT's own set_adapter would freeze the other voices, which the same step also trains.
            layer._active_adapter = active
            for name in active:
                layer.set_scale(name, shares[name.split("_")[0]])
