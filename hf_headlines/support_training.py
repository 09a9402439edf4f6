"""Train the support scorer, which tells sound headlines from false or garbled ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from datasets import Dataset
from torch.nn import functional as F
from transformers import Trainer, TrainingArguments

from .collator import SimilarLengthSampler
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .modeling.voices import SUPPORT
from .processing.processor import HeadlineProcessor


@dataclass
class _Collator:
    processor: HeadlineProcessor

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, torch.Tensor]:
        articles = list(dict.fromkeys(row["article"] for row in rows))
        return {
            **self.processor.pad([self.processor.article_ids(article) for article in articles]),
            "source_rows": torch.tensor([articles.index(row["article"]) for row in rows]),
            "headlines": self.processor.pad_targets(self.processor.pieces([" " + row["headline"] for row in rows])),
            "labels": torch.tensor([float(row["supported"]) for row in rows]),
        }


class SupportTrainer(Trainer):
    """Trains only the scorer's weights, on `article`, `headline` and `supported` columns, in one process."""

    def __init__(self, model: SSHGForConditionalGeneration, args: TrainingArguments, rows: Dataset) -> None:
        if missing := {"article", "headline", "supported"} - set(rows.column_names):
            raise ValueError(f"The support scorer's rows need a {min(missing)!r} column.")
        if not model.config.support_rank or args.world_size > 1:
            raise ValueError("The support scorer needs a support_rank above 0, and trains in one process.")
        model.train_only([SUPPORT])
        super().__init__(model, replace(args, remove_unused_columns=False), _Collator(model.processor), rows)

    def _get_train_sampler(self, train_dataset: Any = None) -> SimilarLengthSampler:
        return SimilarLengthSampler(self.train_dataset, self.args.train_batch_size, self.args.seed)

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        with self.accelerator.autocast():
            memory = model.encode(inputs["input_ids"], inputs["attention_mask"]).select(inputs["source_rows"])
            return F.binary_cross_entropy_with_logits(
                model.support_logits(memory, inputs["headlines"]), inputs["labels"]
            )
