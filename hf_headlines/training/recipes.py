"""Run a training recipe: a YAML list of stages, each continuing from the one before."""

import logging
import re
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import concatenate_datasets
from transformers import Trainer, TrainingArguments, set_seed
from transformers.utils import SAFE_WEIGHTS_NAME

from ..data.resume import WorkFolder, digest, last_whole_checkpoint
from ..data.rows import read_columns, read_rows
from ..evaluation.features import feature_report
from ..loading import checkpoint_path, load_model
from ..modeling.configuration_judge import JudgeConfig
from ..modeling.configuration_porlhg import PORLHGConfig
from ..modeling.configuration_sshg import SSHGConfig
from ..modeling.modeling_judge import HeadlineJudge, judge_folder
from ..modeling.modeling_porlhg import PORLHGForConditionalGeneration
from ..modeling.modeling_sshg import SSHGForConditionalGeneration
from ..rewards import REWARDS
from .base_trainer import device_arguments
from .judge_trainer import JudgeTrainer
from .porlhg_trainer import PORLHGTrainer
from .recipe_file import FINAL, JUDGE, PORLHG, SSHG, files_of, read_recipe
from .salience import fit_salience_head
from .sshg_trainer import SSHGTrainer

logger = logging.getLogger(__name__)

_TRAINER_KEYS = ("phase", "candidates", "samples", "drift_cost", "pet_cost")


def _first_model(recipe: dict[str, Any], data: Path) -> Any:
    architecture, settings, start = recipe["architecture"], recipe.get("model", {}), recipe.get("start_from")
    if architecture == JUDGE:
        return HeadlineJudge.from_pretrained(judge_folder(start)) if start else HeadlineJudge(JudgeConfig(**settings))
    if start is None:
        porlhg = architecture == PORLHG
        model: Any = (
            PORLHGForConditionalGeneration(PORLHGConfig(**settings))
            if porlhg
            else SSHGForConditionalGeneration(SSHGConfig(**settings))
        )
        vars(model.processor).update(recipe.get("processor", {}))
        if "lexicon" in recipe:
            model.processor.lexicon = frozenset((data / recipe["lexicon"]).read_text("utf-8-sig").split())
        return model

    shipped = {"shipped": architecture, "shipped-s-shg": SSHG}
    model = load_model(checkpoint_path(shipped[start]) if start in shipped else start)
    if isinstance(model, SSHGForConditionalGeneration) and architecture == PORLHG:
        return PORLHGForConditionalGeneration.from_sshg(model, **settings)
    if isinstance(model, PORLHGForConditionalGeneration) and architecture == SSHG:
        raise ValueError(f"{start} is a PORL-HG checkpoint, so the recipe needs 'architecture: {PORLHG}'.")
    return model.with_config(**settings) if settings else model


def _trainer(model: Any, stage: dict[str, Any], args: TrainingArguments, rows: Any, dev: Any) -> Trainer:
    if isinstance(model, HeadlineJudge):
        return JudgeTrainer(model, args, rows, dev)
    options: dict[str, Any] = {key: stage[key] for key in _TRAINER_KEYS if key in stage}
    if "rewards" in stage:
        options["rewards"] = {REWARDS[name]: weight for name, weight in stage["rewards"].items()}
    return (PORLHGTrainer if "phase" in stage else SSHGTrainer)(model, args, rows, dev, **options)


def _train_stage(model: Any, stage: dict[str, Any], args: TrainingArguments, rows: Any, dev: Any) -> None:
    if "add_adapters" in stage:
        model = model.with_config(adapter_styles=[*dict.fromkeys(model.config.adapter_styles + stage["add_adapters"])])
    if "train_only" in stage:
        model.train_only(stage["train_only"])
    if args.bf16:
        model.halve_backbone()
    usual = {key: getattr(model.config, key) for key in ("stylistic_weight",) if key in stage}
    model.config.update({key: stage[key] for key in usual})

    start = {name: weight.clone() for name, weight in model.delta_state_dict().items()} if "keep" in stage else {}
    trainer = _trainer(model, stage, args, rows, dev)
    trainer.train(resume_from_checkpoint=last_whole_checkpoint(Path(str(args.output_dir))))
    for name, weight in model.delta_state_dict().items() if start else ():
        weight.lerp_(start[name].to(weight), 1 - stage["keep"])
    if dev is not None:
        trainer.save_metrics("dev", trainer.evaluate())
    model.config.update(usual)
    trainer.save_state()
    trainer.save_model()
    trainer.accelerator.wait_for_everyone()


def run_recipe(path: Path, data: Path, output: Path, device: torch.device | None = None) -> Path:
    """Train every stage that `output` does not hold yet, and return the folder of the finished checkpoint."""
    recipe, use_cpu = read_recipe(path, data), device_arguments(device)["use_cpu"]
    processes = PartialState(cpu=recipe.get("arguments", {}).get("use_cpu", use_cpu))
    set_seed(recipe.get("arguments", {}).get("seed", 42))

    def read(names: str | list[str], *needed: str) -> Any:
        if "columns" not in recipe:
            return read_rows(*files_of(data, names), columns=needed)
        if missing := set(needed) - set(recipe["columns"]):
            raise ValueError(f"'columns' in {path} needs the key {min(missing)!r}.")
        return concatenate_datasets([read_columns(file, recipe["columns"]) for file in files_of(data, names)])

    if "feature_report" in recipe and processes.is_main_process:
        counted = [row for row in read(recipe["feature_report"], "headline", "count") if row["count"] is not None]
        report = feature_report([row["headline"] for row in counted], [row["count"] for row in counted])
        output.mkdir(parents=True, exist_ok=True)
        (output / "features.md").write_text(report + "\n", encoding="utf-8")
        logger.warning(report)

    def latest_model() -> Any:
        if latest is None:
            return _first_model(recipe, data)
        return HeadlineJudge.from_pretrained(latest) if recipe["architecture"] == JUDGE else load_model(latest)

    latest: Path | None = None
    origin = {key: recipe.get(key) for key in ("model", "start_from")}
    origin |= {key: recipe[key] for key in ("processor", "columns") if key in recipe}
    for stage in recipe["stages"]:
        folder = output / str(stage["name"])
        origin = {**stage, "digests": [digest(file) for file in files_of(data, stage["train"])], "after": origin}
        with processes.main_process_first():
            WorkFolder(folder, origin).claim()
        if (folder / SAFE_WEIGHTS_NAME).exists():
            logger.warning("Stage %r is already trained in %s; skipping it.", stage["name"], folder)
        else:
            args = TrainingArguments(str(folder), **{"use_cpu": use_cpu, **stage["arguments"]})
            rows, dev = read(stage["train"]), read(stage["dev"]) if "dev" in stage else None
            _train_stage(latest_model(), stage, args, rows, dev)
        latest = folder

    if processes.is_main_process:
        model = latest_model()
        if "salience" in recipe:
            fit_salience_head(model, read(recipe["salience"], "article", "headline"))
        if "card" in recipe:
            model.config.provenance = [recipe["card"]]
        rounded = {
            name
            for name in model.delta_state_dict()
            if re.search(recipe.get("eight_bits", "$^"), name) and "lora_" in name
        }
        shared = recipe.get("share_with") and checkpoint_path(recipe["share_with"])
        model.save_pretrained(output / FINAL, dtype=torch.float16, eight_bits=rounded, share_with=shared)
    processes.wait_for_everyone()
    return output / FINAL
