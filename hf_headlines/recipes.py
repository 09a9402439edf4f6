"""Run a training recipe: a YAML list of stages, each continuing from the one before."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

import torch
import yaml
from transformers import TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint
from transformers.utils import SAFE_WEIGHTS_NAME

from . import checkpoint_path
from .files import read_rows
from .head_training import fit_salience_head, fit_sober_head
from .modeling.configuration_sshg import SSHGConfig
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .support_training import SupportTrainer
from .trainer import SSHGTrainer

logger = logging.getLogger(__name__)

_RECIPE_KEYS = {"model", "start_from", "lexicon", "arguments", "stages", "sober", "salience"}
_STAGE_KEYS = {"name", "train", "dev", "train_only", "stylistic_weight", "support_rank", "arguments"}
_FILE_KEYS = ("lexicon", "sober", "salience", "train", "dev")
FINAL = "final"


def _check_keys(section: Any, what: str, allowed: set[str], required: set[str]) -> None:
    if not isinstance(section, dict):
        raise ValueError(f"{what} must be a mapping with the keys {', '.join(sorted(required))}.")
    if unknown := set(section) - allowed:
        raise ValueError(f"{what} has the unknown key {min(unknown)!r}. Known: {', '.join(sorted(allowed))}.")
    if missing := required - set(section):
        raise ValueError(f"{what} needs the key {min(missing)!r}.")


def _read_recipe(path: Path) -> dict[str, Any]:
    try:
        recipe = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    _check_keys(recipe, str(path), _RECIPE_KEYS, {"stages"})
    if {"model", "start_from"} <= set(recipe):
        raise ValueError(f"{path} has both 'model' and 'start_from'. A checkpoint brings its own config.")
    _check_keys(recipe.get("model", {}), "'model'", set(SSHGConfig().to_dict()), set())
    if not isinstance(recipe["stages"], list):
        raise ValueError(f"'stages' in {path} must be a list.")
    for stage in recipe["stages"]:
        _check_keys(stage, f"A stage of {path}", _STAGE_KEYS, {"name", "train"})
        if "support_rank" in stage:
            _check_keys(stage, "A support stage", {"name", "train", "support_rank", "arguments"}, set())
        stage["arguments"] = {**recipe.get("arguments", {}), **stage.get("arguments", {})}
        if unknown := set(stage["arguments"]) - set(TrainingArguments.__dataclass_fields__):
            raise ValueError(f"{min(unknown)!r} in {path} is not one of TrainingArguments.")
    names = [FINAL, *(str(stage["name"]) for stage in recipe["stages"])]
    if len(set(names)) < len(names):
        raise ValueError(f"Each stage of {path} needs a name of its own, other than {FINAL!r}.")
    return recipe


def _files(data: Path, names: str | list[str]) -> list[Path]:
    return [data / name for name in ([names] if isinstance(names, str) else names)]


def _with_support_scorer(model: SSHGForConditionalGeneration, rank: int) -> SSHGForConditionalGeneration:
    if model.config.support_rank:
        return model
    model.config.support_rank = rank
    grown = SSHGForConditionalGeneration(model.config, processor=model.processor)
    grown.load_state_dict(model.delta(), strict=False)
    grown.generation_config = model.generation_config
    return grown


def _train_stage(model: SSHGForConditionalGeneration, stage: dict[str, Any], data: Path, folder: Path) -> None:
    args = TrainingArguments(str(folder), **{"use_cpu": not torch.accelerator.is_available(), **stage["arguments"]})
    if "support_rank" in stage:
        model = _with_support_scorer(model, stage["support_rank"])
    if "train_only" in stage:
        model.train_only(stage["train_only"])
    if args.bf16:
        # Autocast would otherwise convert each frozen matrix again at every step. They are never saved.
        for name, weight in model.named_parameters():
            if name in model.pristine and weight.ndim == 2:
                weight.data = weight.data.bfloat16()
    usual_weight = model.config.stylistic_weight
    model.config.stylistic_weight = stage.get("stylistic_weight", usual_weight)

    rows = read_rows(*_files(data, stage["train"]))
    dev = read_rows(*_files(data, stage["dev"])) if "dev" in stage else None
    trainer = SupportTrainer(model, args, rows) if "support_rank" in stage else SSHGTrainer(model, args, rows, dev)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(folder)))
    if dev is not None:
        trainer.save_metrics("dev", trainer.evaluate())
    model.config.stylistic_weight = usual_weight
    trainer.save_model()
    trainer.accelerator.wait_for_everyone()


def _claim(folder: Path, origin: dict[str, Any]) -> None:
    """Record what `folder` is trained from, and refuse to resume or reuse work that came from something else."""
    record, text = folder / "stage.json", json.dumps(origin, indent=2, sort_keys=True, default=str)
    if folder.exists() and any(folder.iterdir()) and not (record.exists() and record.read_text() == text):
        raise ValueError(f"{folder} holds work from other settings or data. Remove it, or choose another --output.")
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(text)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def run_recipe(path: Path, data: Path, output: Path) -> Path:
    """Train every stage that `output` does not hold yet, and return the folder of the finished checkpoint."""
    recipe = _read_recipe(path)
    sections = [recipe, *recipe["stages"]]
    for names in (part[key] for part in sections for key in _FILE_KEYS if key in part):
        if missing := [file for file in _files(data, names) if not file.is_file()]:
            raise ValueError(f"{path} names {missing[0]}, which does not exist. Is --data right?")
    set_seed(recipe.get("arguments", {}).get("seed", 42))
    latest = recipe.get("start_from")

    def load() -> SSHGForConditionalGeneration:
        if latest:
            return SSHGForConditionalGeneration.from_pretrained(checkpoint_path() if latest == "shipped" else latest)
        model = SSHGForConditionalGeneration(SSHGConfig(**recipe.get("model", {})))
        if "lexicon" in recipe:
            model.processor.lexicon = frozenset((data / recipe["lexicon"]).read_text("utf-8-sig").split())
        return model

    origin = {key: recipe.get(key) for key in ("model", "start_from")}
    for stage in recipe["stages"]:
        folder = output / str(stage["name"])
        origin = {**stage, "digests": [_digest(file) for file in _files(data, stage["train"])], "after": origin}
        _claim(folder, origin)
        if (folder / SAFE_WEIGHTS_NAME).exists():
            logger.warning("Stage %r is already trained in %s; skipping it.", stage["name"], folder)
        else:
            _train_stage(load(), stage, data, folder)
        latest = folder

    model = load()
    if "sober" in recipe:
        fit_sober_head(model, read_rows(*_files(data, recipe["sober"]), columns=("article", "sober")))
    if "salience" in recipe:
        fit_salience_head(model, read_rows(*_files(data, recipe["salience"]), columns=("article", "headline")))
    model.save_pretrained(output / FINAL, dtype=torch.float16)
    return output / FINAL
