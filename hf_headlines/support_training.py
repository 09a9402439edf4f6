"""Train the support scorer, which tells sound headlines from false or garbled ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence
from transformers import TrainingArguments

from .base_trainer import HeadlineTrainer
from .modeling.voiced import VoicedModel
from .modeling.voices import SUPPORT
from .processing.alignment import Aligner
from .processing.processor import HeadlineProcessor


def _changed(tokens: list[int], corrected: list[int]) -> list[int]:
    """1 at and just after each token where a false headline departs from its correction, `</s>` included."""
    flags = [0] * (len(tokens) + 2)
    for kind, start, end, _, _ in SequenceMatcher(None, tokens, corrected, autojunk=False).get_opcodes():
        if kind != "equal":
            flags[start : end + 1] = [1] * (end + 1 - start)
    return flags[:-1]


@dataclass
class _Collator:
    processor: HeadlineProcessor

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, torch.Tensor]:
        processor, vocabulary = self.processor, self.processor.vocabulary
        articles = {text: processor.article_ids(text) for text in dict.fromkeys(row["article"] for row in rows)}
        aligners = {text: Aligner([vocabulary[token] for token in ids]) for text, ids in articles.items()}
        headlines = processor.pieces([" " + row["headline"] for row in rows])
        steps, suspects = [], []
        for row, tokens in zip(rows, headlines, strict=True):
            steps.append(torch.tensor([*aligners[row["article"]].steps([vocabulary[token] for token in tokens]), 0]))
            changed = _changed(tokens, processor.pieces([" " + row["corrected"]])[0]) if row.get("corrected") else []
            suspects.append(torch.tensor(changed if any(changed) else [1] * (len(tokens) + 1), dtype=torch.bool))
        return {
            **processor.pad(list(articles.values())),
            "source_rows": torch.tensor([list(articles).index(row["article"]) for row in rows]),
            "headlines": processor.pad_targets(headlines),
            "steps": pad_sequence(steps, batch_first=True),
            "suspects": pad_sequence(suspects, batch_first=True),
            "labels": torch.tensor([float(row["supported"]) for row in rows]),
        }


class SupportTrainer(HeadlineTrainer):
    """Trains only the scorer's weights, on `article`, `headline` and `supported` columns.

    A false row may hold its true form in `corrected`. The fault is then sought only where the two differ.
    """

    def __init__(self, model: VoicedModel, args: TrainingArguments, rows: Dataset) -> None:
        if not model.config.support_rank:
            raise ValueError("The support scorer needs a support_rank above 0.")
        model.train_only([SUPPORT])
        super().__init__(model, args, _Collator(model.processor), rows, None)

    def prepare(self, dataset: Dataset, model: Any) -> Dataset:
        if missing := {"article", "headline", "supported"} - set(dataset.column_names):
            raise ValueError(f"The support scorer's rows need a {min(missing)!r} column.")
        return dataset

    def loss_terms(self, model: Any, inputs: dict[str, Any]) -> Mapping[str, torch.Tensor]:
        return model(SUPPORT, **inputs)
