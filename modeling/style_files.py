"""A style by itself: a few megabytes that fit one set of base weights."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from safetensors.torch import save, save_file
from torch import Tensor
from transformers.utils import cached_file

from .request import PLAIN
from .saving import read_weights, staged
from .voices import SHARED, owner, style_voice

if TYPE_CHECKING:
    from .voiced import VoicedModel

Model = TypeVar("Model", bound="VoicedModel")
STYLE_FORMAT_VERSION = 1
SETTINGS_FILE, WEIGHTS_FILE = "style.json", "style.safetensors"
_ANY_VOICE = "style"
FAST_BASE = "10e5aae8b09e91061895038c34e626f8df90266a17073c835e4d56d73352bef4"  # Also the default of 0.2.


def _weights_of(model: "VoicedModel", voice: str) -> dict[str, Tensor]:
    return {
        name: weight for name, weight in model.delta().items() if name.startswith("backbone.") and owner(name) == voice
    }


def base_digest(model: "VoicedModel") -> str:
    """Names what a style is a change to: the backbone, the shared adapter and the plain voice."""
    weights = _weights_of(model, SHARED) | _weights_of(model, style_voice(0))
    digest = hashlib.sha256(save({name: weight.half().cpu() for name, weight in weights.items()}))
    digest.update(str(model.config.backbone_revision).encode())
    return digest.hexdigest()


def _renamed(weights: dict[str, Tensor], old: str, new: str) -> dict[str, Tensor]:
    return {re.sub(rf"\.{old}(?=[_.]|$)", f".{new}", name): weight for name, weight in weights.items()}


def check_new_name(model: "VoicedModel", name: Any) -> None:
    if model.config.model_type != "sshg":
        raise ValueError("Only S-SHG has styles. PORL-HG writes in one voice.")
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]{0,39}", name) or name != name.strip():
        raise ValueError(f"A style's name is up to 40 letters, digits, spaces and hyphens, not {name!r}.")
    if name.casefold() in map(str.casefold, model.config.styles):
        raise ValueError(f"The name {name!r} is taken. This model writes: {', '.join(model.config.styles)}.")


def with_new_style(model: Model, name: str, has_adapter: bool = True) -> Model:
    """A copy of `model` with one more style, which writes as plain does until it is trained."""
    check_new_name(model, name)
    config = model.config
    grown = model.with_config(
        styles=[*config.styles, name], adapter_styles=config.adapter_styles + [name] * has_adapter
    )
    plain = _renamed(_weights_of(model, style_voice(0)), style_voice(0), style_voice(len(config.styles)))
    grown.load_state_dict(plain, strict=False)
    return grown


def save_style(model: "VoicedModel", name: str, folder: str | os.PathLike[str]) -> None:
    config, voice = model.config, style_voice(model.config.style_index(name))
    if name == PLAIN:
        raise ValueError("Plain is part of the base weights, so it cannot be saved by itself.")
    settings = {
        "format_version": STYLE_FORMAT_VERSION,
        "name": name,
        "base_digest": base_digest(model),
        "has_adapter": name in config.adapter_styles,
        "uses_phrases": name in config.phrase_styles,
        "strength": config.style_strengths.get(name, 1.0),
        "words": model.processor.style_words.get(name, []),
        "provenance": [entry for entry in config.provenance if entry.get("style") == name],
    }
    weights = {key: weight.half() for key, weight in _renamed(_weights_of(model, voice), voice, _ANY_VOICE).items()}
    with staged(Path(folder)) as staging:
        (staging / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")
        save_file(weights, staging / WEIGHTS_FILE)


def with_saved_style(model: Model, source: str | os.PathLike[str], name: str | None = None, **hub: Any) -> Model:
    """A copy of `model` with the style in a folder or a Hub repository."""
    try:
        files = [str(cached_file(str(source), file, **hub)) for file in (SETTINGS_FILE, WEIGHTS_FILE)]
    except OSError as error:
        raise ValueError(
            f"{source} is not a folder or a Hub repository in reach that holds {SETTINGS_FILE}."
        ) from error
    try:
        settings = json.loads(Path(files[0]).read_bytes())
        newer = settings["format_version"] > STYLE_FORMAT_VERSION
        keys = () if newer else ("name", "base_digest", "has_adapter", "strength", "words", "provenance")
        own = {key: settings[key] for key in keys}
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{SETTINGS_FILE} in {source} is damaged.") from error
    if newer:
        raise ValueError(f"The style has format version {settings['format_version']}. Upgrade hf-headlines.")
    if own["base_digest"] == FAST_BASE != base_digest(model):
        raise ValueError(
            f"The style {own['name']!r} belongs to the model s-shg-fast. Use --model s-shg-fast, or in Python "
            'model=hf_headlines.checkpoint_path("s-shg-fast").'
        )
    if own["base_digest"] != base_digest(model):
        raise ValueError(
            f"The style {own['name']!r} was trained on other base weights than this model's. Load the whole checkpoint "
            "that it came with, or teach it again."
        )
    name, voice = name or own["name"], style_voice(len(model.config.styles))
    grown, weights = (
        with_new_style(model, name, own["has_adapter"]),
        _renamed(read_weights(files[1]), _ANY_VOICE, voice),
    )
    if {key: each.shape for key, each in weights.items()} != {k: w.shape for k, w in _weights_of(grown, voice).items()}:
        raise ValueError(f"The weights in {source} do not fit this model's ranks, or are not a style's.")
    grown.load_state_dict(weights, strict=False)
    grown.config.style_strengths[name] = float(own["strength"])
    grown.config.phrase_styles += [name] * bool(settings.get("uses_phrases"))
    grown.config.provenance += [{**entry, "style": name} for entry in own["provenance"]]
    grown.processor.style_words[name] = list(own["words"])
    return grown
