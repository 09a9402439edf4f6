"""`SSHGTrainer`: the joint objective of Eq. 6 on headline pairs, styled pairs and unpaired style text."""

from typing import Any

from datasets import Dataset
from transformers import TrainingArguments

from ..modeling.modeling_sshg import SSHGForConditionalGeneration
from .base_trainer import EvalDataset, HeadlineTrainer
from .sshg_data import SSHGCollator, prepare_dataset


class SSHGTrainer(HeadlineTrainer):
    """Trains `SSHGForConditionalGeneration`, and logs each term of the loss.

    Args:
        model: The model. Call its `train_only` first to train a part of it.
        args: `TrainingArguments`, or `Seq2SeqTrainingArguments` for `predict_with_generate`.
        train_dataset: A `headline` column, with `article`, `style` or both. A row with no style is plain. A row with no
            article is unpaired style text, and is learnt by denoising. A headline that was written around a `phrase`,
            or to fit `max_chars`, may name it in that column.
        eval_dataset: The same, or a dict of such sets.
        **kwargs: Those of transformers' `Trainer`, such as `compute_metrics` and `callbacks`.

    Example:
        >>> model.train_only(["humor"])
        >>> output = SSHGTrainer(model, TrainingArguments("run", learning_rate=5e-4), rows).train()
    """

    def __init__(
        self,
        model: SSHGForConditionalGeneration,
        args: TrainingArguments | None = None,
        train_dataset: Dataset | None = None,
        eval_dataset: EvalDataset = None,
        **kwargs: Any,
    ) -> None:
        args = args or TrainingArguments(learning_rate=5e-4)
        super().__init__(model, args, SSHGCollator(model.processor, args.seed), train_dataset, eval_dataset, **kwargs)
        if self.train_dataset is not None:
            rows = self.train_dataset.to_dict()  # type: ignore[union-attr]
            model.processor.learn_words(set(rows["article"]), rows["headline"])
            model.processor.learn_fills(rows["headline_ids"], rows["blank_types"])

    def _prepare(self, dataset: Dataset, model: Any) -> Dataset:
        return prepare_dataset(dataset, model)
