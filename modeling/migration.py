"""Bring the weights of an older checkpoint format up to the current one."""

from typing import Any

import torch
from torch import Tensor

from ..processing.alignment import Step
from .configuration import FORMAT_VERSION


def migrate(weights: dict[str, Tensor], config: Any) -> dict[str, Tensor]:
    if config.format_version < 2 and "support_head.weight" in weights:
        # Format 1's scorer reads no alignment, which is the same as marks of zero.
        weights["support_head.steps"] = torch.zeros(len(Step), weights["support_head.weight"].shape[1])
    config.format_version = FORMAT_VERSION
    return weights
