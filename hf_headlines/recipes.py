"""Run a training recipe: a YAML list of stages, each continuing from the one before."""

import logging
from pathlib import Path
from typing import Any

import torch
import yaml
from datasets import concatenate_datasets, load_dataset
from transformers import TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint
from transformers.utils import SAFE_WEIGHTS_NAME

from .modeling.configuration_sshg import SSHGConfig
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .sober_training import fit_sober_head
from .trainer import SSHGTrainer

logger = logging.getLogger(__name__)

_RECIPE_KEYS = {"model", "start_from", "lexicon", "arguments", "stages", "sober"}
_STAGE_KEYS = {"name", "train", "dev", "train_only", "stylistic_weight", "arguments"}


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
    for stage in recipe["stages"]:
        _check_keys(stage, f"A stage of {path}", _STAGE_KEYS, {"name", "train"})
        stage["arguments"] = {**recipe.get("arguments", {}), **stage.get("arguments", {})}
        if unknown := set(stage["arguments"]) - set(TrainingArguments.__dataclass_fields__):
            raise ValueError(f"{min(unknown)!r} in {path} is not one of TrainingArguments.")
    return recipe


def _load_rows(data: Path, files: str | list[str]) -> Any:
    names = [files] if isinstance(files, str) else files
    return concatenate_datasets([load_dataset("json", data_files=str(data / name), split="train") for name in names])


def _train_stage(model: SSHGForConditionalGeneration, stage: dict[str, Any], data: Path, folder: Path) -> None:
    args = TrainingArguments(str(folder), **{"use_cpu": not torch.accelerator.is_available(), **stage["arguments"]})
    if "train_only" in stage:
        model.train_only(stage["train_only"])
    if args.bf16:
        # Autocast would otherwise convert each frozen matrix again at every step. They are never saved.
        for name, weight in model.named_parameters():
            if name in model.pristine and weight.ndim == 2:
                weight.data = weight.data.bfloat16()
    usual_weight = model.config.stylistic_weight
    model.config.stylistic_weight = stage.get("stylistic_weight", usual_weight)

    dev = _load_rows(data, stage["dev"]) if "dev" in stage else None
    trainer = SSHGTrainer(model, args, _load_rows(data, stage["train"]), dev)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(folder)))
    if dev is not None:
        trainer.save_metrics("dev", trainer.evaluate())
    model.config.stylistic_weight = usual_weight
    trainer.save_model()
    trainer.accelerator.wait_for_everyone()


def run_recipe(path: Path, data: Path, output: Path) -> Path:
    """Train every stage that `output` does not hold yet, and return the folder of the finished checkpoint."""
    recipe = _read_recipe(path)
    set_seed(recipe.get("arguments", {}).get("seed", 42))
    latest = recipe.get("start_from")

    def load() -> SSHGForConditionalGeneration:
        if latest:
            return SSHGForConditionalGeneration.from_pretrained(latest)
        model = SSHGForConditionalGeneration(SSHGConfig(**recipe.get("model", {})))
        if "lexicon" in recipe:
            model.processor.lexicon = frozenset((data / recipe["lexicon"]).read_text("utf-8-sig").split())
        return model

    for stage in recipe["stages"]:
        folder = output / stage["name"]
        if (folder / SAFE_WEIGHTS_NAME).exists():
            logger.warning("Stage %r is already trained in %s; skipping it.", stage["name"], folder)
        else:
            _train_stage(load(), stage, data, folder)
        latest = folder

    model = load()
    if "sober" in recipe:
        fit_sober_head(model, _load_rows(data, recipe["sober"]))
    model.save_pretrained(output / "final", dtype=torch.float16)
    return output / "final"
