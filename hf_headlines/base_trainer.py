"""What the trainers share."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from transformers import Trainer, TrainerCallback, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME

from .collator import SimilarLengthSampler
from .modeling.delta import DeltaModel


def last_whole_checkpoint(folder: Path) -> str | None:
    """The latest of Trainer's checkpoints whose save was not interrupted: its state is written last."""
    states = folder.glob(f"checkpoint-*/{TRAINER_STATE_NAME}")
    whole = [path.parent for path in states if path.read_bytes().rstrip().endswith(b"}")]
    return str(max(whole, key=lambda path: int(path.name.split("-")[-1]))) if whole else None


class _FreshDraws(TrainerCallback):
    """Tells the collator and the sampler the epoch. Accelerate's own call misses a sampler in a resumed, shared run."""

    def __init__(self, collator: Any) -> None:
        self.listeners = [collator]

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        for listener in self.listeners:
            listener.epoch = int(state.epoch or 0)


class HeadlineTrainer(Trainer):
    """Prepares its own datasets, and logs each term of the loss."""

    def __init__(
        self,
        model: DeltaModel,
        args: TrainingArguments,
        collator: Any,
        train_dataset: Dataset | None,
        eval_dataset: Dataset | None,
        **kwargs: Any,
    ) -> None:
        args.remove_unused_columns = False
        args.prediction_loss_only = True
        if args.ddp_find_unused_parameters is None:
            args.ddp_find_unused_parameters = True  # A batch need not use every voice.
        train, dev = (None if rows is None else self.prepare(rows, model) for rows in (train_dataset, eval_dataset))
        kwargs.setdefault("processing_class", getattr(model, "processor", None))
        super().__init__(model, args, collator, train, dev, **kwargs)
        self._draws = _FreshDraws(collator)
        self.add_callback(self._draws)
        self._terms: dict[str, list[float]] = defaultdict(list)

    def prepare(self, dataset: Dataset, model: Any) -> Dataset:
        raise NotImplementedError

    def loss_terms(self, model: Any, inputs: dict[str, Any]) -> Mapping[str, Tensor]:
        """`loss`, and the figures to log beside it."""
        return model(**inputs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        rows: Any = self.train_dataset if train_dataset is None else train_dataset
        if "article" not in rows.column_names:
            return super()._get_train_sampler(rows)
        sampler = SimilarLengthSampler(rows, self.args.train_batch_size * self.args.world_size, self.args.seed)
        self._draws.listeners.append(sampler)
        return sampler

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if isinstance(eval_dataset, Dataset) and eval_dataset is not self.eval_dataset:
            eval_dataset = self.prepare(eval_dataset, self.accelerator.unwrap_model(self.model).eval())
        return super().get_eval_dataloader(eval_dataset)

    def prediction_step(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with torch.no_grad():
            return self.compute_loss(model, self._prepare_inputs(inputs)), None, None

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        terms = self.loss_terms(model, inputs)
        for name in terms.keys() - {"loss"}:
            self._terms[name if model.training else f"eval_{name}"].append(terms[name].item())
        return (terms["loss"], terms) if return_outputs else terms["loss"]

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        evaluating = any(name.startswith("eval_") for name in logs)
        for name in sorted(name for name in self._terms if name.startswith("eval_") == evaluating):
            logs[name] = torch.tensor(self._terms.pop(name)).mean().item()
        super().log(logs, start_time)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        result = super().train(*args, **kwargs)
        data = f"{type(self).__name__} on {len(self.train_dataset):,} rows, not included."  # type: ignore[arg-type]
        entry = {"data": data, "figures": f"Training loss {result.training_loss:.3f} over {result.global_step} steps."}
        self.accelerator.unwrap_model(self.model).config.provenance.append(entry)
        return result

    def push_to_hub(self, commit_message: str | None = "End of training", **options: Any) -> Any:  # type: ignore[override]
        """Upload the model to `args.hub_model_id`. Trainer's own upload would add its arguments, with local paths."""
        args = self.args
        if not self.is_world_process_zero():
            return None
        options.pop("blocking", None)
        defaults = {"repo_id": args.hub_model_id or Path(str(args.output_dir)).name, "private": args.hub_private_repo}
        defaults |= {"token": args.hub_token, "revision": args.hub_revision}
        return self.accelerator.unwrap_model(self.model).push_to_hub(
            commit_message=commit_message, **defaults | options
        )

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Trainer would make the repository here, and public. `push_to_hub` makes it instead."""
        self.push_in_progress = None

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy != "end":
            self.push_to_hub(f"Training, step {self.state.global_step}")
