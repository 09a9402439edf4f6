"""A style by itself: a few megabytes that fit one set of base weights, and the same as a PEFT adapter."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import ADAPTER_SAFE_WEIGHTS_NAME, cached_file

from ...atomic import staged
from ..configuration import HeadlineConfig, StyleSettings
from ..layers.adapters import LORA_SCALE, SHARED, STYLED_NORMS, owner, style_adapter
from .weights import read_weights, write_weights

STYLE_FORMAT_VERSION = 2
SETTINGS_FILE, WEIGHTS_FILE = "style.json", "style.safetensors"
FAST_BASE = "10e5aae8b09e91061895038c34e626f8df90266a17073c835e4d56d73352bef4"  # Also the default of 0.2.
_REQUIRED = {"name", "base_digest", "has_adapter", "strength", "words", "provenance"}
_NORMS = [f"{name}.base" for name in STYLED_NORMS]

StateDict = dict[str, Tensor]


def weights_of(delta: StateDict, adapter: str) -> StateDict:
    return {name: weight for name, weight in delta.items() if name.startswith("backbone.") and owner(name) == adapter}


def as_adapter(weights: StateDict, adapter: str) -> StateDict:
    """One style's `weights` under the names that they have as `adapter`. In a file that is `"style"`."""
    return {re.sub(r"\.style\d*(?=[_.]|$)", f".{adapter}", name): weight for name, weight in weights.items()}


def base_digest(delta: StateDict, config: HeadlineConfig) -> str:
    """Names what a style is a change to: the backbone, the shared adapter and plain's."""
    weights = weights_of(delta, SHARED) | weights_of(delta, style_adapter(0))
    digest = hashlib.sha256(save({name: weight.half().cpu() for name, weight in weights.items()}))
    digest.update(str(config.backbone_revision).encode())
    return digest.hexdigest()


def is_style_adapter(peft_config: Any) -> bool:
    return set(getattr(peft_config, "modules_to_save", None) or ()) == set(_NORMS)


def _write_peft_adapter(
    style: StateDict, plain: StateDict, norms: StateDict, strength: float, base: str, folder: Path
) -> None:
    """PEFT adds its adapter to plain, so this one is strength * (style - plain), with the two ranks side by side."""
    from peft import LoraConfig

    factors: dict[tuple[str, str], list[Tensor]] = {}
    weights = dict(norms)
    for share, own in ((strength, style), (-strength, plain)):
        for name, weight in own.items():
            layer, kind = re.split(r"\.(lora_A|lora_B|offsets)\.", name)[:2]
            if kind == "offsets":
                for side, offset in zip(("weight", "bias"), weight, strict=True):
                    weights[f"{layer}.base.{side}"] = weights[f"{layer}.base.{side}"] + share * offset
            else:
                factors.setdefault((layer, kind), []).append(weight if kind == "lora_A" else share * weight.T)
    rank = max(sum(map(len, parts)) for parts in factors.values())
    for (layer, kind), parts in factors.items():
        stacked = F.pad(torch.cat(parts), (0, 0, 0, rank - sum(map(len, parts)))).half()
        weights[f"{layer}.{kind}.weight"] = stacked if kind == "lora_A" else stacked.T.contiguous()
    write_weights(
        {f"base_model.model.{name}": each for name, each in weights.items()}, folder / ADAPTER_SAFE_WEIGHTS_NAME
    )
    LoraConfig(
        task_type="SEQ_2_SEQ_LM",
        base_model_name_or_path=None if Path(base).exists() else base or None,  # No local path is ever shared.
        r=rank,
        lora_alpha=int(LORA_SCALE * rank),
        target_modules=sorted({layer for layer, _ in factors}),
        modules_to_save=_NORMS,
    ).save_pretrained(str(folder))


def write_style(
    delta: StateDict, norms: StateDict, config: HeadlineConfig, name: str, words: list[str], folder: Path
) -> None:
    """`norms` are the backbone's own weights of the layer norms that styles change."""
    own, strength = weights_of(delta, style_adapter(config.style_index(name))), config.style_strengths.get(name, 1.0)
    settings = {
        "format_version": STYLE_FORMAT_VERSION,
        "name": name,
        "base_digest": base_digest(delta, config),
        "has_adapter": name in config.adapter_styles,
        "uses_phrases": name in config.phrase_styles,
        "strength": strength,
        "settings": config.style_settings.get(name, {}),  # From format 2.
        "words": words,
        "provenance": [entry for entry in config.provenance if entry.get("style") == name],
    }
    with staged(folder) as staging:
        (staging / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")
        write_weights({key: weight.half() for key, weight in as_adapter(own, "style").items()}, staging / WEIGHTS_FILE)
        _write_peft_adapter(
            own, weights_of(delta, style_adapter(0)), norms, strength, config.name_or_path or "", staging
        )


def _fits(weights: StateDict, delta: StateDict, config: HeadlineConfig, has_adapter: bool) -> bool:
    """Whether `weights` have the names and shapes that one more style of this model would have."""
    shapes = {name: each.shape for name, each in as_adapter(weights_of(delta, style_adapter(0)), "style").items()}
    shapes = {name: shape for name, shape in shapes.items() if "style_adapter" not in name}
    for name, weight in weights_of(delta, "insertion").items() if has_adapter else ():
        if "lora_" in name and "encoder_attn.q_proj" not in name:
            shape = (config.adapter_rank, weight.shape[1]) if "lora_A" in name else (len(weight), config.adapter_rank)
            shapes[name.replace(".insertion.", ".style_adapter.")] = torch.Size(shape)
    return shapes == {name: weight.shape for name, weight in weights.items()}


def read_style(source: str, delta: StateDict, config: HeadlineConfig, **hub: Any) -> tuple[dict[str, Any], StateDict]:
    """The settings and weights in a folder or a Hub repository, if they fit the model of `delta` and `config`."""
    try:
        files = [str(cached_file(source, file, **hub)) for file in (SETTINGS_FILE, WEIGHTS_FILE)]
    except OSError as error:
        raise ValueError(
            f"{source} is not a folder or a Hub repository in reach that holds {SETTINGS_FILE}."
        ) from error
    try:
        settings = json.loads(Path(files[0]).read_bytes())
        if not (newer := settings["format_version"] > STYLE_FORMAT_VERSION) and _REQUIRED - settings.keys():
            raise KeyError
        if not newer:
            StyleSettings(**settings.get("settings", {}))
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{SETTINGS_FILE} in {source} is damaged.") from error
    if newer:
        raise ValueError(f"The style has format version {settings['format_version']}. Upgrade hf-headlines.")
    if settings["base_digest"] != base_digest(delta, config):
        if settings["base_digest"] == FAST_BASE:
            raise ValueError(f"The style {settings['name']!r} belongs to the model s-shg-fast. Load it on that one.")
        raise ValueError(
            f"The style {settings['name']!r} was trained on other base weights than this model's. Load the whole "
            "checkpoint that it came with, or teach it again."
        )
    if not _fits(weights := read_weights(files[1]), delta, config, settings["has_adapter"]):
        raise ValueError(f"The weights in {source} do not fit this model's ranks, or are not a style's.")
    return settings, weights
