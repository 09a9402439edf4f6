"""Bring an older checkpoint format up to the current one."""

from typing import Any

import torch
from torch import Tensor

from .configuration import FORMAT_VERSION, SHIPPED
from .lengths import LIMITS


def migrate(weights: dict[str, Tensor], config: Any) -> dict[str, Tensor]:
    if config.format_version < 3:
        weights["length_embedding.weight"] = torch.zeros(len(LIMITS), len(weights["sober_head.weight"]))
        # Formats 1 and 2 held a support scorer and a sober head. The judge does the work of both.
        scorer, threshold = (vars(config).pop(name, None) for name in ("support_rank", "sober_threshold"))
        config.judge = SHIPPED if scorer or threshold is not None else None
        weights = {
            name: weight
            for name, weight in weights.items()
            if {"support", "support_head", "sober_head"}.isdisjoint(name.split("."))
        }
    config.format_version = FORMAT_VERSION
    return weights
