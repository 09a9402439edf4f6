"""`SSHGTrainer`: the joint objective of Eq. 6 on headline pairs, styled pairs and unpaired style text."""

from collections import defaultdict
from typing import Any

import torch
from datasets import Dataset
from transformers import Trainer, TrainerCallback, TrainingArguments

from .collator import SimilarLengthSampler, SSHGCollator
from .modeling.configuration_sshg import PLAIN
from .modeling.modeling_sshg import LOSS_TERMS, SSHGForConditionalGeneration


class _FreshMasks(TrainerCallback):
    def __init__(self, collator: SSHGCollator) -> None:
        self.collator = collator

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.collator.epoch = int(state.epoch or 0)


def prepare_dataset(dataset: Dataset, model: SSHGForConditionalGeneration) -> Dataset:
    """Check, tokenize and tag the rows. Masks are drawn later, by the collator."""
    if "headline_ids" in dataset.column_names:
        return dataset
    if "headline" not in dataset.column_names:
        raise ValueError(f"The dataset needs a 'headline' column, but has {dataset.column_names}.")
    if not len(dataset):
        raise ValueError("The dataset has no rows.")
    if not {"article", "style"} & set(dataset.column_names):
        raise ValueError(f"The dataset needs an 'article' or a 'style' column, but has {dataset.column_names}.")

    headlines = list(dataset["headline"])
    for row, headline in enumerate(headlines):
        if not isinstance(headline, str) or not headline.strip():
            raise ValueError(f"Row {row} has no headline.")
    articles, styles = (
        list(dataset[name]) if name in dataset.column_names else [None] * len(dataset) for name in ("article", "style")
    )
    style_ids = [model.config.style_index(style or PLAIN) for style in styles]
    # Only what the model reads is kept, so that rows are batched by the length that counts.
    limit = model.processor.max_article_tokens
    articles = [" ".join((article or "").split()[:limit]) for article in articles]
    ids, types = model.processor.encode_targets(headlines)
    return Dataset.from_dict(
        {"article": articles, "headline": headlines, "style_id": style_ids, "headline_ids": ids, "blank_types": types}
    )


class SSHGTrainer(Trainer):
    """Trains `SSHGForConditionalGeneration`, and logs each term of the loss.

    A dataset has a `headline` column, with `article`, `style` or both. A row with no style is plain.
    A row with no article is unpaired style text, and is learnt by denoising.
    """

    def __init__(
        self,
        model: SSHGForConditionalGeneration,
        args: TrainingArguments | None = None,
        train_dataset: Dataset | None = None,
        eval_dataset: Dataset | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or TrainingArguments(learning_rate=5e-4)
        args.remove_unused_columns = False
        args.prediction_loss_only = True
        if args.ddp_find_unused_parameters is None:
            args.ddp_find_unused_parameters = True  # A batch need not hold every style.
        if train_dataset is not None:
            train_dataset = prepare_dataset(train_dataset, model)
            rows = train_dataset.to_dict()
            model.processor.learn_words(set(rows["article"]), rows["headline_ids"], rows["blank_types"])
        if eval_dataset is not None:
            eval_dataset = prepare_dataset(eval_dataset, model)
        collator = SSHGCollator(model.processor, args.seed)
        kwargs.setdefault("processing_class", model.processor)
        super().__init__(model, args, collator, train_dataset, eval_dataset, **kwargs)
        self.add_callback(_FreshMasks(collator))
        self._terms: dict[str, list[float]] = defaultdict(list)

    def _get_train_sampler(self, train_dataset: Any = None) -> SimilarLengthSampler:
        rows: Any = self.train_dataset if train_dataset is None else train_dataset
        return SimilarLengthSampler(rows, self.args.train_batch_size, self.args.seed)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if isinstance(eval_dataset, Dataset):
            eval_dataset = prepare_dataset(eval_dataset, self.accelerator.unwrap_model(self.model))
        return super().get_eval_dataloader(eval_dataset)

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        output = model(**inputs)
        for term in LOSS_TERMS:
            if term in output:
                self._terms[term if model.training else f"eval_{term}"].append(output[term].item())
        return (output["loss"], output) if return_outputs else output["loss"]

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        evaluating = any(name.startswith("eval_") for name in logs)
        for name in [name for name in self._terms if name.startswith("eval_") == evaluating]:
            logs[name] = torch.tensor(self._terms.pop(name)).mean().item()
        super().log(logs, start_time)
