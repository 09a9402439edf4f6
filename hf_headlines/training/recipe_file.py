"""Read a recipe's YAML file, and refuse a faulty one before any training."""

from pathlib import Path
from typing import Any

import yaml
from transformers import TrainingArguments

from ..modeling.configuration_judge import JudgeConfig
from ..modeling.configuration_porlhg import PORLHGConfig
from ..modeling.configuration_sshg import SSHGConfig
from ..rewards import REWARDS
from .porlhg_trainer import PHASES

FINAL = "final"
SSHG, PORLHG, JUDGE = "s-shg", "porl-hg", "judge"
_CONFIGS = {SSHG: SSHGConfig, PORLHG: PORLHGConfig, JUDGE: JudgeConfig}
_RECIPE_KEYS = {
    "architecture", "model", "start_from", "processor", "lexicon", "columns", "feature_report", "arguments", "stages",
    "salience", "card", "eight_bits",
}  # fmt: skip
_PROCESSOR_KEYS = {
    "max_article_tokens", "mask_rate", "insertion_mask_rate", "shuffle_distance", "delete_rate", "replace_rate",
    "tagger",
}  # fmt: skip
_STAGE_KEYS = {
    SSHG: {"dev", "add_adapters", "keep", "train_only", "stylistic_weight"},
    PORLHG: {"dev", "phase", "rewards", "candidates"},
    JUDGE: {"dev"},
}
_FILE_KEYS = ("lexicon", "feature_report", "salience", "train", "dev")


def _check_keys(section: Any, what: str, allowed: set[str], required: set[str]) -> None:
    if not isinstance(section, dict):
        raise ValueError(f"{what} must be a mapping with the keys {', '.join(sorted(required or allowed))}.")
    if unknown := set(section) - allowed:
        raise ValueError(f"{what} has the unknown key {min(unknown)!r}. Known: {', '.join(sorted(allowed))}.")
    if missing := required - set(section):
        raise ValueError(f"{what} needs the key {min(missing)!r}.")


def _check_stage(stage: Any, recipe: dict[str, Any], path: Path) -> None:
    kind = recipe["architecture"]
    _check_keys(
        stage, f"A {kind} stage of {path}", {"name", "train", "arguments", *_STAGE_KEYS[kind]}, {"name", "train"}
    )
    if kind == PORLHG:
        if stage.setdefault("phase", stage["name"]) not in PHASES:
            raise ValueError(f"The stage {stage['name']!r} needs a 'phase', one of {', '.join(PHASES)}.")
        _check_keys(stage.get("rewards", {}), "'rewards'", set(REWARDS), set())
    stage["arguments"] = {**recipe.get("arguments", {}), **stage.get("arguments", {})}
    if unknown := set(stage["arguments"]) - set(TrainingArguments.__dataclass_fields__):
        raise ValueError(f"{min(unknown)!r} in {path} is not one of TrainingArguments.")


def files_of(data: Path, names: str | list[str]) -> list[Path]:
    return [data / name for name in ([names] if isinstance(names, str) else names)]


def read_recipe(path: Path, data: Path) -> dict[str, Any]:
    try:
        recipe = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    _check_keys(recipe, str(path), _RECIPE_KEYS, {"stages"})
    if (architecture := recipe.setdefault("architecture", SSHG)) not in _CONFIGS:
        raise ValueError(f"'architecture' in {path} must be {SSHG}, {PORLHG} or {JUDGE}, not {architecture!r}.")
    own = {"processor", "lexicon", *(["model"] if architecture == JUDGE else [])}
    if "start_from" in recipe and (fixed := own & set(recipe)):
        raise ValueError(f"{path} has both {min(fixed)!r} and 'start_from'. A checkpoint brings its own.")
    if "start_from" in recipe and "backbone" in recipe.get("model", {}):
        raise ValueError(f"{path} has both a 'backbone' and 'start_from'. A checkpoint brings its own.")
    if architecture == JUDGE and (unused := {"processor", "lexicon", "salience", "columns"} & set(recipe)):
        raise ValueError(f"{min(unused)!r} in {path} means nothing to a judge.")
    _check_keys(recipe.get("model", {}), "'model'", set(_CONFIGS[architecture]().to_dict()), set())
    _check_keys(recipe.get("processor", {}), "'processor'", _PROCESSOR_KEYS, set())
    _check_keys(recipe.get("card", {}), "'card'", {"data", "figures"}, set())
    if "columns" in recipe:
        _check_keys(recipe["columns"], "'columns'", {"article", "headline", "count", "style"}, {"headline"})
    if not isinstance(recipe["stages"], list):
        raise ValueError(f"'stages' in {path} must be a list.")
    for stage in recipe["stages"]:
        _check_stage(stage, recipe, path)
    names = [FINAL, *(str(stage["name"]) for stage in recipe["stages"])]
    if len(set(names)) < len(names):
        raise ValueError(f"Each stage of {path} needs a name of its own, other than {FINAL!r}.")
    for listed in (part[key] for part in [recipe, *recipe["stages"]] for key in _FILE_KEYS if key in part):
        if missing := [file for file in files_of(data, listed) if not file.is_file()]:
            raise ValueError(f"{path} names {missing[0]}, which does not exist. Is --data right?")
    return recipe
