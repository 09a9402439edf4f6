"""Read a recipe's YAML file, and refuse a faulty one before any training."""

import re
from collections.abc import Mapping, Set
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin

import yaml
from pydantic import ConfigDict, TypeAdapter, ValidationError
from transformers import TrainingArguments

from ..data.files import decoded
from ..modeling.configuration_judge import JudgeConfig
from ..modeling.configuration_porlhg import PORLHGConfig
from ..modeling.configuration_sshg import SSHGConfig
from ..rewards import REWARDS
from .porlhg_trainer import PHASES

FINAL = "final"
SSHG, PORLHG, JUDGE = "s-shg", "porl-hg", "judge"
_CONFIGS = {SSHG: SSHGConfig, PORLHG: PORLHGConfig, JUDGE: JudgeConfig}
_FILES = str | list[str]
_RECIPE_KEYS = {
    "architecture": str, "model": dict, "start_from": str, "processor": dict, "lexicon": str, "columns": dict,
    "feature_report": _FILES, "arguments": dict, "stages": list, "salience": _FILES, "card": dict, "eight_bits": str,
    "share_with": str,
}  # fmt: skip
_PROCESSOR_KEYS = {
    "max_article_tokens": int, "mask_rate": float, "insertion_mask_rate": float, "shuffle_distance": int,
    "delete_rate": float, "replace_rate": float, "tagger": str,
}  # fmt: skip
_ANY_STAGE_KEYS = {"name": str | int, "train": _FILES, "dev": _FILES, "arguments": dict}
_STAGE_KEYS: dict[str, dict[str, Any]] = {
    SSHG: {"add_adapters": list[str], "keep": float, "train_only": list[str], "stylistic_weight": float}
    | {"rewards": dict, "samples": int, "drift_cost": float, "pet_cost": float},
    PORLHG: {"phase": str, "rewards": dict, "candidates": int},
    JUDGE: {},
}
_FILE_KEYS = ("lexicon", "feature_report", "salience", "train", "dev")
_TYPE_NAMES = {
    bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list", dict: "a mapping",
}  # fmt: skip


class _Loader(yaml.SafeLoader):
    """Reads 5e-4 as a number, as YAML 1.2 does. PyYAML follows 1.1, which wants 5.0e-4."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def _check_type(value: Any, kind: Any, what: str) -> None:
    try:
        TypeAdapter(kind, config=ConfigDict(strict=True, arbitrary_types_allowed=True)).validate_python(value)
    except ValidationError:
        options = get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]
        names = (_TYPE_NAMES.get(get_origin(each) or each) for each in options)
        found = "empty" if value is None else f"the text {value!r}" if isinstance(value, str) else repr(value)
        raise ValueError(f"{what} must be {' or '.join(filter(None, names)) or kind}, but is {found}.") from None


def _check_section(section: Any, what: str, types: Mapping[str, Any], required: Set[str] = frozenset()) -> None:
    if not isinstance(section, dict):
        raise ValueError(f"{what} must be a mapping with the keys {', '.join(sorted(required or types))}.")
    if unknown := set(section) - set(types):
        raise ValueError(f"{what} has the unknown key {min(unknown, key=str)!r}. Known: {', '.join(sorted(types))}.")
    if missing := required - set(section):
        raise ValueError(f"{what} needs the key {min(missing)!r}.")
    for key, value in section.items():
        _check_type(value, types[key], f"{what}: {key!r}")


def _check_arguments(arguments: dict[str, Any], path: Path) -> None:
    fields = TrainingArguments.__dataclass_fields__
    for name, value in arguments.items():
        if name not in fields:
            raise ValueError(f"{name!r} in {path} is not one of TrainingArguments.")
        if name == "output_dir":
            raise ValueError(f"{path} cannot set 'output_dir': each stage has its own folder in the run's output.")
        kind = fields[name].type
        choices = next((each for each in get_args(kind) if isinstance(each, type) and issubclass(each, Enum)), None)
        if choices is None:
            _check_type(value, kind, f"{name!r} in {path}")
            continue
        known = [choice.value for choice in choices]
        if value is False and "no" in known:  # YAML reads a bare `no` as false.
            arguments[name] = "no"
        elif value not in known:
            raise ValueError(f"{name!r} in {path} must be one of {', '.join(known)}, not {value!r}.")


def _check_stage(stage: Any, recipe: dict[str, Any], path: Path) -> None:
    kind = recipe["architecture"]
    _check_section(stage, f"A {kind} stage of {path}", _ANY_STAGE_KEYS | _STAGE_KEYS[kind], {"name", "train"})
    if kind == PORLHG and stage.setdefault("phase", stage["name"]) not in PHASES:
        raise ValueError(f"The stage {stage['name']!r} needs a 'phase', one of {', '.join(PHASES)}.")
    _check_section(stage.get("rewards", {}), f"'rewards' in {path}", dict.fromkeys(REWARDS, float))
    _check_arguments(stage.get("arguments", {}), path)
    stage["arguments"] = {**recipe.get("arguments", {}), **stage.get("arguments", {})}


def files_of(data: Path, names: str | list[str]) -> list[Path]:
    return [data / name for name in ([names] if isinstance(names, str) else names)]


def read_recipe(path: Path, data: Path) -> dict[str, Any]:
    try:
        recipe = yaml.load(decoded(path.read_bytes(), path), _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    _check_section(recipe, str(path), _RECIPE_KEYS, {"stages"})
    _check_arguments(recipe.get("arguments", {}), path)
    try:
        re.compile(recipe.get("eight_bits", ""))
    except re.error as error:
        raise ValueError(f"'eight_bits' in {path} is not a regular expression: {error}.") from error
    if (architecture := recipe.setdefault("architecture", SSHG)) not in _CONFIGS:
        raise ValueError(f"'architecture' in {path} must be {SSHG}, {PORLHG} or {JUDGE}, not {architecture!r}.")
    own = {"processor", "lexicon", *(["model"] if architecture == JUDGE else [])}
    if "start_from" in recipe and (fixed := own & set(recipe)):
        raise ValueError(f"{path} has both {min(fixed)!r} and 'start_from'. A checkpoint brings its own.")
    if "start_from" in recipe and "backbone" in recipe.get("model", {}):
        raise ValueError(f"{path} has both a 'backbone' and 'start_from'. A checkpoint brings its own.")
    if architecture == JUDGE and (unused := {"processor", "lexicon", "salience", "columns"} & set(recipe)):
        raise ValueError(f"{min(unused)!r} in {path} means nothing to a judge.")
    defaults = _CONFIGS[architecture]().to_dict()
    settings = {name: type(value) if type(value) in _TYPE_NAMES else Any for name, value in defaults.items()}
    _check_section(recipe.get("model", {}), f"'model' in {path}", settings)
    _check_section(recipe.get("processor", {}), f"'processor' in {path}", _PROCESSOR_KEYS)
    _check_section(recipe.get("card", {}), f"'card' in {path}", {"data": Any, "figures": Any})
    if "columns" in recipe:
        columns = dict.fromkeys(("article", "headline", "count", "style"), str)
        _check_section(recipe["columns"], f"'columns' in {path}", columns, {"headline"})
    for stage in recipe["stages"]:
        _check_stage(stage, recipe, path)
    names = [FINAL, *(str(stage["name"]) for stage in recipe["stages"])]
    if len(set(names)) < len(names):
        raise ValueError(f"Each stage of {path} needs a name of its own, other than {FINAL!r}.")
    for listed in (part[key] for part in [recipe, *recipe["stages"]] for key in _FILE_KEYS if key in part):
        if missing := [file for file in files_of(data, listed) if not file.is_file()]:
            raise ValueError(f"{path} names {missing[0]}, which does not exist. Is the data folder right?")
    return recipe
