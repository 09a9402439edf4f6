"""What the trainers share: preparing rows, logging each term of the loss, predicting, and pushing."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import torch
from datasets import Dataset
from transformers import Trainer, TrainerCallback, TrainingArguments

from ..modeling.configuration import PLAIN
from ..modeling.storage.hub import create_repo
from .sampler import SimilarLengthSampler

logger = logging.getLogger(__name__)

EvalDataset: TypeAlias = Dataset | dict[str, Dataset] | None


def as_dataset(rows: Any) -> Dataset:
    return rows if isinstance(rows, Dataset) else Dataset.from_list(list(rows))


class _FreshDraws(TrainerCallback):
    """Tells the collator and the sampler the epoch. Accelerate's own call misses a sampler in a resumed, shared run."""

    def __init__(self, collator: Any) -> None:
        self.listeners = [collator]

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        for listener in self.listeners:
            listener.epoch = int(state.epoch or 0)


@dataclass
class _WithTexts:
    """Adds to a batch the texts that `predict_with_generate` needs. Rows with no headline give nothing else."""

    collator: Any

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
        texts = [{name: row[name] for name in ("article", "style", "headline") if row.get(name)} for row in rows]
        return {**({} if "unlabelled" in rows[0] else self.collator(rows)), "texts": texts}


class HeadlineTrainer(Trainer):
    """Subclasses turn a user's dataset into their own rows in `_prepare`."""

    def __init__(
        self,
        model: Any,
        args: TrainingArguments,
        collator: Any,
        train_dataset: Dataset | None,
        eval_dataset: EvalDataset,
        **kwargs: Any,
    ) -> None:
        args.remove_unused_columns, args.label_names = False, ["labels"]
        if args.ddp_find_unused_parameters is None:
            args.ddp_find_unused_parameters = True  # A batch need not use every adapter.
        if args.n_gpu > 1:  # DataParallel would copy the backbone at every step, and split a batch's packed tensors.
            logger.warning("Training on one GPU. To use all %d, start this with `accelerate launch`.", args.n_gpu)
            args._n_gpu = 1
        self._writer, self._terms = model, defaultdict(list)  # type: ignore[var-annotated]
        self._generate_kwargs: dict[str, Any] = {}
        kwargs.setdefault("processing_class", getattr(model, "processor", None))
        train, dev = self._prepared(train_dataset), self._prepared(eval_dataset)
        super().__init__(model, args, _WithTexts(collator), train, dev, **kwargs)
        self._draws = _FreshDraws(collator)
        self.add_callback(self._draws)

    def _prepare(self, dataset: Dataset, model: Any) -> Dataset:
        raise NotImplementedError

    def _prepared(self, rows: Any) -> Any:
        if isinstance(rows, dict):
            return {name: self._prepared(own) for name, own in rows.items()}
        if rows is None or isinstance(rows, str) or "prepared" in getattr(rows, "column_names", ()):
            return rows
        rows = self._prepare(as_dataset(rows), self._writer)
        return rows.add_column("prepared", [True] * len(rows))

    def _outputs(self, model: Any, inputs: dict[str, Any]) -> Mapping[str, Any]:
        """`loss`, with any `logits` and the `terms` to log."""
        return model(**inputs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        rows: Any = self.train_dataset if train_dataset is None else train_dataset
        if "article" not in rows.column_names or "sentences" in rows.column_names:
            return super()._get_train_sampler(rows)
        sampler = SimilarLengthSampler(rows, self.args.train_batch_size * self.args.world_size, self.args.seed)
        self._draws.listeners.append(sampler)
        return sampler

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """As in transformers, and notes each term of the loss for the log."""
        outputs = self._outputs(model, {name: value for name, value in inputs.items() if name != "texts"})
        for name, term in outputs.get("terms", {}).items():
            self._terms[model.training, name].append(term.item())
        return (outputs["loss"], outputs) if return_outputs else outputs["loss"]

    def _mean_terms(self, training: bool) -> dict[str, float]:
        return {name: fmean(self._terms.pop((own, name))) for own, name in sorted(self._terms) if own == training}

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """As in transformers, with the mean of each term of the loss."""
        super().log(logs | self._mean_terms(True) if "loss" in logs else logs, start_time)

    def evaluation_loop(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:  # type: ignore[override]
        """As in transformers, with the mean of each term of the loss."""
        output: Any = super().evaluation_loop(*args, metric_key_prefix=metric_key_prefix, **kwargs)  # type: ignore[misc]
        output.metrics.update({f"{metric_key_prefix}_{name}": mean for name, mean in self._mean_terms(False).items()})
        return output

    def _generated(self, texts: list[dict[str, str]]) -> list[list[int]]:
        """Each row's headline in its own style. One with no article, or no headline that passes, gets an empty one."""
        args = vars(self.args)
        headlines: dict[int, str] = {}
        limits = {"max_length": args.get("generation_max_length"), "num_beams": args.get("generation_num_beams")}
        options = {"generation_config": args.get("generation_config"), **limits, **self._generate_kwargs}
        for style in {row.get("style", PLAIN) for row in texts}:
            places = [at for at, row in enumerate(texts) if "article" in row and row.get("style", PLAIN) == style]
            results = self._writer.write([texts[at]["article"] for at in places], style=style, **options)
            headlines |= {
                at: own[0]["headline"] for at, own in zip(places, results, strict=True) if isinstance(own, list)
            }
        return self._writer.processor.token_ids([headlines.get(at, "") for at in range(len(texts))])

    def prediction_step(self, model: Any, inputs: Any, prediction_loss_only: bool, ignore_keys: Any = None) -> Any:
        """The loss, the logits or with `predict_with_generate` the headlines, and the labels."""
        loss, outputs, texts, inputs = None, {}, inputs["texts"], self._prepare_inputs(inputs)
        if len(inputs) > 1:
            with torch.no_grad(), self.compute_loss_context_manager():
                loss, outputs = self.compute_loss(model, inputs, return_outputs=True)
        if prediction_loss_only or not getattr(self.args, "predict_with_generate", False):
            return (loss, None, None) if prediction_loss_only else (loss, outputs.get("logits"), inputs.get("labels"))
        if not any("article" in row for row in texts) and "input_ids" not in inputs:
            raise ValueError("predict_with_generate needs rows with an article.")
        processor, device = self._writer.processor, self.args.device
        references = processor.token_ids([row["headline"] for row in texts if "headline" in row])
        generated = processor.pad_targets(self._generated(texts), processor.tokenizer.pad_token_id)
        return loss, generated.to(device), processor.pad_targets(references).to(device) if references else None

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval", **generate_kwargs: Any
    ) -> Any:
        """Measure the loss, its terms, and whatever `compute_metrics` gives.

        Args:
            eval_dataset: Rows like the training ones, or a dict of such sets. By default the trainer's own.
            ignore_keys, metric_key_prefix: As in transformers.
            **generate_kwargs: For `predict_with_generate`: any arguments of the pipeline but `style`.

        Returns:
            The metrics by name.

        Example:
            >>> "eval_loss" in trainer.evaluate(rows)
            True
        """
        usual, self._generate_kwargs = self._generate_kwargs, {**self._generate_kwargs, **generate_kwargs}
        try:
            self._writer.eval()
            return super().evaluate(self._prepared(eval_dataset), ignore_keys, metric_key_prefix)
        finally:
            self._generate_kwargs = usual

    def predict(
        self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test", **generate_kwargs: Any
    ) -> Any:
        """Predict for each row. With `predict_with_generate`, a row needs only an `article`.

        Args:
            test_dataset: Rows like the training ones.
            ignore_keys, metric_key_prefix: As in transformers.
            **generate_kwargs: For `predict_with_generate`: any arguments of the pipeline but `style`.

        Returns:
            The `predictions`, which are logits or the headlines' token ids, the `label_ids` and the `metrics`.

        Example:
            >>> len(trainer.predict(rows).predictions) == len(rows)
            True
        """
        rows, self._generate_kwargs = as_dataset(test_dataset), generate_kwargs
        unlabelled = "headline" not in rows.column_names and getattr(self.args, "predict_with_generate", False)
        try:
            self._writer.eval()
            rows = rows.add_column("unlabelled", [True] * len(rows)) if unlabelled else self._prepared(rows)
            return super().predict(rows, ignore_keys, metric_key_prefix)
        finally:
            self._generate_kwargs = {}

    def train(self, *args: Any, **kwargs: Any) -> Any:
        """Train, and note the run for the model's card.

        Args:
            *args, **kwargs: As in transformers, such as `resume_from_checkpoint=True`.

        Returns:
            transformers' `TrainOutput`.

        Example:
            >>> loss = trainer.train().training_loss
        """
        result = super().train(*args, **kwargs)
        data = f"{type(self).__name__} on {len(self.train_dataset):,} rows, not included."  # type: ignore[arg-type]
        entry = {"data": data, "figures": f"Training loss {result.training_loss:.3f} over {result.global_step} steps."}
        self._writer.config.provenance.append(entry)
        return result

    def _hub_options(self) -> dict[str, Any]:
        args = self.args
        repo_id = args.hub_model_id or Path(str(args.output_dir)).absolute().name
        return {"repo_id": repo_id, "private": args.hub_private_repo is not False, "token": args.hub_token}

    def push_to_hub(self, commit_message: str | None = "End of training", **options: Any) -> Any:  # type: ignore[override]
        """Upload the model to `args.hub_model_id`. Trainer's own upload would add its arguments, with local paths.

        Args:
            commit_message: The commit's title.
            **options: Those of the model's `push_to_hub`. The upload always blocks.

        Returns:
            The commit's address, in the main process.

        Example:
            >>> address = trainer.push_to_hub(repo_id="your-name/house-headlines")
        """
        options = {name: value for name, value in options.items() if name != "blocking" and value is not None}
        options = {**self._hub_options(), "revision": self.args.hub_revision, **options}
        return (
            self._writer.push_to_hub(commit_message=commit_message, **options) if self.is_world_process_zero() else None
        )

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Make the repository before training, so that a bad token fails at once. Trainer's own would be public."""
        self.push_in_progress = None
        if self.is_world_process_zero():
            self.hub_model_id: Any = create_repo(**self._hub_options())

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        try:
            if self.args.hub_strategy != "end":
                self.push_to_hub(f"Training, step {self.state.global_step}")
        except OSError as error:
            logger.warning("Step %d was not pushed, and training goes on. %s", self.state.global_step, error)


def device_arguments(device: torch.device | None) -> dict[str, Any]:
    """The `TrainingArguments` that train on `device`, or by default on the best that there is."""
    if device is not None and device.index:
        raise ValueError(
            f"Trainer uses the first GPU that it sees. For {device}, set CUDA_VISIBLE_DEVICES={device.index}."
        )
    return {"use_cpu": device.type == "cpu" if device else not torch.accelerator.is_available()}
