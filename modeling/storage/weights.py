"""The weights of a checkpoint as one file, and those of an older format brought up to the current one."""

import json
from collections.abc import Container
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..configuration import FORMAT_VERSION, SHIPPED, SHIPPED_FOLDER
from ..layers.heads import LIMITS
from ..layers.popularity import PopularityPredictor

_SCALES = ".scales"


def write_weights(weights: dict[str, Tensor], path: Path, eight_bits: Container[str] = ()) -> None:
    """A matrix that `eight_bits` names is stored as whole numbers, with a scale for each of its longer lines."""
    stored = dict(weights)
    for name, weight in weights.items():
        if name in eight_bits:
            scales = weight.float().abs().amax(int(weight.shape[1] > len(weight)), keepdim=True).clamp(min=1e-12) / 127
            stored |= {name: (weight / scales).round().to(torch.int8), name + _SCALES: scales}
    save_file(stored, path, metadata={"format": "pt"})


@cache
def shipped_predictor(width: int, device: torch.device) -> PopularityPredictor | None:
    """The one for the embeddings of bart-base, or of bart-large."""
    if not (file := SHIPPED_FOLDER / "predictors" / f"{width}.safetensors").exists():
        return None
    with torch.inference_mode(False):
        predictor = PopularityPredictor(width, SimpleNamespace(**json.loads(file.with_suffix(".json").read_bytes())))
        predictor.load_state_dict(read_weights(str(file)))
        return predictor.requires_grad_(False).to(device).eval()


def read_weights(path: str) -> dict[str, Tensor]:
    try:
        weights = load_file(path)
        # Rounded to half precision, in which a later save loses nothing.
        for name in [name for name, weight in weights.items() if weight.dtype == torch.int8]:
            weights[name] = (weights[name] * weights.pop(name + _SCALES)).half()
    except (SafetensorError, KeyError) as error:
        raise ValueError(f"The weights in {path} are damaged: {error}") from error
    return weights


def migrate(weights: dict[str, Tensor], config: Any) -> dict[str, Tensor]:
    if config.format_version < 3:
        weights["length_embedding.weight"] = torch.zeros(len(LIMITS), len(weights["sober_head.weight"]))
        # Formats 1 and 2 held a support scorer and a sober head. The judge does the work of both.
        scorer, threshold = (vars(config).pop(name, None) for name in ("support_rank", "sober_threshold"))
        config.judge = SHIPPED if scorer or threshold is not None else None
    config.format_version = FORMAT_VERSION
    return {
        name.replace(".base_layer.", "."): weight  # A backbone weight that was unfrozen may have this in its name.
        for name, weight in weights.items()
        if {"support", "support_head", "sober_head"}.isdisjoint(name.split("."))
    }
