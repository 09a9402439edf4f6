"""Find and open checkpoints."""

import os
from pathlib import Path
from typing import Any

import torch
import transformers

from .modeling.configuration import SHIPPED_FOLDER, HeadlineConfig
from .modeling.modeling_delta import HUB_OPTIONS, default_device

SHIPPED_MODELS = ("s-shg", "s-shg-fast", "porl-hg")


def checkpoint_path(name: str = "s-shg") -> str:
    """Find a checkpoint that ships with the package.

    Args:
        name: `"s-shg"`, `"s-shg-fast"` or `"porl-hg"`.

    Returns:
        Its folder, for any `from_pretrained`.

    Example:
        >>> AutoConfig.from_pretrained(checkpoint_path("s-shg-fast")).backbone
        'facebook/bart-base'
    """
    if name not in SHIPPED_MODELS:
        raise ValueError(f"Unknown checkpoint {name!r}. Shipped: {', '.join(SHIPPED_MODELS)}.")
    return str(SHIPPED_FOLDER / name)


def load_model(name: str | os.PathLike[str], config: Any = None, **options: Any) -> Any:
    """The model in a folder or on the Hub, or the shipped one of that name. `options` are `from_pretrained`'s."""
    name = (
        checkpoint_path(str(name)) if name in SHIPPED_MODELS and not Path(name, "config.json").exists() else str(name)
    )
    hub = {key: options[key] for key in (*HUB_OPTIONS, "revision", "subfolder") if key in options}
    try:
        if not isinstance(config, transformers.PreTrainedConfig):
            config = transformers.AutoConfig.from_pretrained(config or name, trust_remote_code=False, **hub)
    except OSError as error:
        cause = "has no readable config.json" if Path(name).is_dir() else "is neither a folder nor a Hub model in reach"
        raise ValueError(f"{name} {cause}, so it is no checkpoint.") from error
    if not isinstance(config, HeadlineConfig):
        raise ValueError(f"{name} is a {config.model_type} model, not a headline checkpoint.")
    model_class: Any = transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING[type(config)]
    return model_class.from_pretrained(name, config, **options)


def available_device(name: str | torch.device | None = None) -> torch.device:
    """The device of that name, or by default the machine's accelerator or else its processor."""
    try:
        return torch.empty(0, device=torch.device(name) if name else default_device()).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"This machine has no device {name!r}. Try cpu, cuda, cuda:1 or mps.") from error
