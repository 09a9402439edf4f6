"""The weights that turn one BART decoder into the stylistic decoders and the insertion decoder.

A voice is one such set of weights. All voices sit on top of one shared adapter.
"""

import re
import warnings
from collections.abc import Container, Iterator
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn

from .configuration import HeadlineConfig
from .layers import StyleLayerNorm

SHARED = "shared"
DECODER, LENGTH = "decoder", "length"

Mix = dict[str, float]  # each voice's share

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
    for voice, style in zip(voices, config.styles, strict=True):
        adapters.append((f"{voice}_query", _QUERY, config.query_rank))  # W^q_s of Eq. 1, as a low-rank change
        if style in config.adapter_styles:
            adapters.append((f"{voice}_adapter", _REST_OF_DECODER, config.adapter_rank))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Already found a `peft_config`")
        for name, targets, rank in adapters:
            inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), backbone, name)

    for layer in decoder_layers:
        for name in ("self_attn_layer_norm", "final_layer_norm"):
            setattr(layer, name, StyleLayerNorm(getattr(layer, name), [*voices, *config.extra_voices]))


def owner(parameter_name: str) -> str:
    """The voice that a trained parameter belongs to, or `SHARED`."""
    parts = parameter_name.split(".")
    for marker in ("lora_A", "lora_B", "offsets"):
        if marker in parts:
            return parts[parts.index(marker) + 1].split("_")[0]
    return SHARED


def reads_article(parameter_name: str) -> bool:
    """Whether a parameter shapes the encoder's states, or the keys and values made of them."""
    return re.search(r"\.encoder\.|encoder_attn\.[kv]_proj", parameter_name) is not None


def adapters_of(linear: Any, voices: Container[str]) -> Iterator[tuple[str, Tensor, Tensor, float]]:
    """The voice, A, B and alpha / r of each adapter on `linear` that belongs to one of `voices`."""
    for name, rank in linear.r.items():
        if (voice := name.split("_")[0]) in voices:
            yield voice, linear.lora_A[name].weight, linear.lora_B[name].weight, linear.lora_alpha[name] / rank


def merged_weight(linear: Any, mix: Mix) -> Tensor:
    """W + sum over voices of share * (alpha / r) * B A."""
    weight = linear.get_base_layer().weight.float()
    for voice, down, up, scale in adapters_of(linear, mix):
        weight = torch.addmm(weight, up.float(), down.float(), alpha=mix[voice] * scale)
    return weight
