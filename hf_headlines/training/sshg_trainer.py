"""`SSHGTrainer`: the joint objective of Eq. 6 on pairs and unpaired style text, or a policy gradient on rewards."""

from collections.abc import Mapping
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments

from ..modeling.modeling_sshg import SSHGForConditionalGeneration
from ..rewards import Reward
from .base_trainer import EvalDataset, HeadlineTrainer
from .policy_gradient import PolicyGradient, PromptCollator
from .sshg_data import SSHGCollator, prepare_dataset, prepare_prompts


class SSHGTrainer(HeadlineTrainer):
    """Trains `SSHGForConditionalGeneration`, and logs each term of the loss.

    Args:
        model: The model. Call its `train_only` first to train a part of it.
        args: `TrainingArguments`, or `Seq2SeqTrainingArguments` for `predict_with_generate`.
        train_dataset: A `headline` column, with `article`, `style` or both. A row with no style is plain. A row with no
            article is unpaired style text, and is learnt by denoising. A headline that was written around a `phrase`,
            or to fit `max_chars`, may name it in that column.
        eval_dataset: The same, or a dict of such sets.
        rewards: Functions like those of `hf_headlines.rewards`, with their weights. The model then learns from its own
            headlines by policy gradient, and a row needs only an `article`. A batch counts stories.
        samples: With `rewards`, how many headlines are drawn for each story.
        drift_cost: With `rewards`, the charge for each nat by which a headline has become likelier than at the start.
        pet_cost: With `rewards`, the charge for a phrase that a style would add to every story.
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
        rewards: Mapping[Reward, float] | None = None,
        samples: int = 4,
        drift_cost: float = 0.02,
        pet_cost: float = 1.0,
        **kwargs: Any,
    ) -> None:
        args = args or TrainingArguments(learning_rate=5e-4 if rewards is None else 1e-4)
        self.policy = None if rewards is None else PolicyGradient(model, rewards, samples, drift_cost, pet_cost)
        collator = PromptCollator(model.processor) if self.policy else SSHGCollator(model.processor, args.seed)
        super().__init__(model, args, collator, train_dataset, eval_dataset, **kwargs)
        if self.train_dataset is not None and not self.policy:
            rows = self.train_dataset.to_dict()  # type: ignore[union-attr]
            model.processor.learn_words(set(rows["article"]), rows["headline"])
            model.processor.learn_fills(rows["headline_ids"], rows["blank_types"])

    def _prepare(self, dataset: Dataset, model: Any) -> Dataset:
        return (prepare_prompts if self.policy else prepare_dataset)(dataset, model)

    def _outputs(self, model: Any, inputs: dict[str, Any]) -> Mapping[str, Any]:
        if self.policy is None:
            return model(**inputs)
        with self.accelerator.autocast():
            return self.policy(model, inputs)
