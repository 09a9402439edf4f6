"""Find and open checkpoints."""

import os
from pathlib import Path
from typing import Any

import transformers

TASK = "stylistic-headline"
_SHIPPED = ("s-shg", "s-shg-fast", "porl-hg")


def checkpoint_path(name: str = "s-shg") -> str:
    """The folder of a checkpoint that ships with the package."""
    if name not in _SHIPPED:
        raise ValueError(f"Unknown checkpoint {name!r}. Shipped: {', '.join(_SHIPPED)}.")
    return str(Path(__file__).parent / "checkpoints" / name)


def load_model(name: str | os.PathLike[str]) -> Any:
    """The model in a folder or on the Hub, or the shipped one of that name."""
    name = checkpoint_path(str(name)) if name in _SHIPPED and not Path(name).is_dir() else str(name)
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    except OSError as error:
        cause = "has no readable config.json" if Path(name).is_dir() else "is neither a folder nor a Hub model in reach"
        raise ValueError(f"{name} {cause}, so it is no checkpoint.") from error
    if not hasattr(config, "request"):
        raise ValueError(f"{name} is a {config.model_type} model, not a headline checkpoint.")
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(name, config=config, trust_remote_code=False)


def load_pipeline(name: str, **options: Any) -> Any:
    model = load_model(name)
    return transformers.pipeline(TASK, model=model, processor=model.processor, **options)  # type: ignore[call-overload]
