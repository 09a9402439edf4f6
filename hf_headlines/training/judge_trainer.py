"""`JudgeTrainer`: teach the judge from graded headlines and from stories labelled for taste."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainingArguments

from ..data.rows import check_columns
from ..modeling.configuration import PLAIN
from ..modeling.modeling_judge import FAULTS, TASTE_QUESTION, TOPICS, HeadlineJudge
from .base_trainer import EvalDataset, HeadlineTrainer

# Each grade's fault, and how fit to publish it says a sound headline is. T is true, of unknown merit.
GRADES = {
    "F": ("false", nan),
    "B": ("broken", nan),
    "W": ("sound", 0.0),
    "G": ("sound", 0.95),
    "E": ("sound", 1.0),
    "T": ("sound", nan),
}
_LABELS = ("faults", "merits", "topics")


def _question(row: dict[str, Any], styles: list[str]) -> dict[str, Any]:
    labels = {"faults": [nan] * len(FAULTS), "merits": [nan] * len(styles), "topics": [nan] * len(TOPICS)}
    if not row.get("headline"):
        topics = [nan if row.get(topic) is None else float(row[topic]) for topic in TOPICS]
        return {**labels, "text": TASTE_QUESTION, "topics": topics}
    if row.get("grade") not in GRADES:
        raise ValueError(f"The headline {row['headline']!r} needs a 'grade', one of {', '.join(GRADES)}.")
    (fault, merit), style = GRADES[row["grade"]], row.get("style") or PLAIN
    labels["faults"] = [float(each == fault) for each in FAULTS]
    labels["merits"] = [merit if each == style else nan for each in styles]
    return {**labels, "text": row["headline"]}


@dataclass
class _Collator:
    epoch: int = 0

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
        asked = [question for row in rows for question in row["questions"]]
        return {
            "stories": [row["story"] for row in rows],
            "questions": [[question["text"] for question in row["questions"]] for row in rows],
            **{name: torch.tensor([question[name] for question in asked]) for name in _LABELS},
        }


class JudgeTrainer(HeadlineTrainer):
    """Trains `HeadlineJudge`. The batch size counts stories, each with all of its rows.

    Args:
        model, args, eval_dataset, **kwargs: As for transformers' `Trainer`.
        train_dataset: A row has an `article`, and either a `headline` with its `style` and `grade`, or any of the flags
            `grave`, `child` and `personal`. The grades are F (false), B (broken), W (weak), G (good), E (excellent)
            and T (true, and no more).

    Example:
        >>> graded = [{"article": article, "headline": "Bank raises its rates", "style": "plain", "grade": "F"}]
        >>> output = JudgeTrainer(judge, TrainingArguments("run"), graded).train()
    """

    def __init__(
        self,
        model: HeadlineJudge,
        args: TrainingArguments,
        train_dataset: Dataset | None = None,
        eval_dataset: EvalDataset = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(model, args, _Collator(), train_dataset, eval_dataset, **kwargs)

    def _prepare(self, dataset: Dataset, model: Any) -> Dataset:
        check_columns(dataset, "article")
        stories = defaultdict(list)
        for row in dataset.to_list():
            stories[row["article"]].append(_question(row, model.config.styles))
        return Dataset.from_dict({"story": [*stories], "questions": [*stories.values()]})
