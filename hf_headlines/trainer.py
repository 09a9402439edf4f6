"""`SSHGTrainer`: the joint objective of Eq. 6 on headline pairs, styled pairs and unpaired style text."""

from typing import Any

from datasets import Dataset
from transformers import TrainingArguments

from .base_trainer import HeadlineTrainer
from .collator import SSHGCollator
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .modeling.request import PLAIN
from .processing.tagging import NOT_MASKABLE
from .training_rows import check_columns, check_headlines


def prepare_dataset(dataset: Dataset, model: SSHGForConditionalGeneration) -> Dataset:
    """Check, tokenize and tag the rows. Masks are drawn later, by the collator."""
    if "headline_ids" in dataset.column_names:
        return dataset
    check_columns(dataset, "headline")
    if not len(dataset):
        raise ValueError("The dataset has no rows.")
    if not {"article", "style"} & set(dataset.column_names):
        raise ValueError(f"The dataset needs an 'article' or a 'style' column, but has {dataset.column_names}.")

    headlines = list(dataset["headline"])
    check_headlines(headlines)
    articles, styles, phrases, limits = (
        list(dataset[name]) if name in dataset.column_names else [None] * len(dataset)
        for name in ("article", "style", "phrase", "max_chars")
    )
    style_ids = [model.config.style_index(style or PLAIN) for style in styles]
    # Only what the model reads is kept, so that rows are batched by the length that counts.
    limit = model.processor.max_article_tokens
    articles = [" ".join((article or "").split()[:limit]) for article in articles]
    ids, types = model.processor.encode_targets(headlines)
    cues = [model.processor.cue_ids(phrase or "") for phrase in phrases]
    return Dataset.from_dict(
        {
            "article": articles,
            "headline": headlines,
            "style_id": style_ids,
            "headline_ids": [cue + own for cue, own in zip(cues, ids, strict=True)],
            "blank_types": [[NOT_MASKABLE] * len(cue) + own for cue, own in zip(cues, types, strict=True)],
            "cue_length": [len(cue) for cue in cues],
            "max_chars": [limit or 0 for limit in limits],
        }
    )


class SSHGTrainer(HeadlineTrainer):
    """Trains `SSHGForConditionalGeneration`, and logs each term of the loss.

    A dataset has a `headline` column, with `article`, `style` or both. A row with no style is plain.
    A row with no article is unpaired style text, and is learnt by denoising. A headline that was written around a
    `phrase`, or to fit `max_chars`, may name it in that column.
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
        super().__init__(model, args, SSHGCollator(model.processor, args.seed), train_dataset, eval_dataset, **kwargs)
        if self.train_dataset is not None:
            rows = self.train_dataset.to_dict()  # type: ignore[union-attr]
            model.processor.learn_words(set(rows["article"]), rows["headline"])
            model.processor.learn_fills(rows["headline_ids"], rows["blank_types"])

    def prepare(self, dataset: Dataset, model: Any) -> Dataset:
        return prepare_dataset(dataset, model)
