"""The rows of S-SHG's training, and the masks and noise drawn for them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from datasets import Dataset

from ..data.rows import check_columns, check_headlines
from ..modeling.configuration import PLAIN
from ..modeling.generation.phrasebook import Phrasebook
from ..modeling.layers.heads import LIMITS, limit_id
from ..processing.masking import NOT_MASKABLE
from ..processing.processor import IGNORED, HeadlineProcessor

LIMITED_SHARE = 0.25


def prepare_dataset(dataset: Dataset, model: Any) -> Dataset:
    """Check, tokenize and tag the rows. Masks are drawn later, by the collator."""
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
            "style": [style or PLAIN for style in styles],
            "style_id": style_ids,
            "headline_ids": [cue + own for cue, own in zip(cues, ids, strict=True)],
            "blank_types": [[NOT_MASKABLE] * len(cue) + own for cue, own in zip(cues, types, strict=True)],
            "cue_length": [len(cue) for cue in cues],
            "max_chars": [limit or 0 for limit in limits],
        }
    )


def prepare_prompts(dataset: Dataset, model: Any) -> Dataset:
    """The rows of training on rewards. A style that writes around a phrase gets one where a row names none."""
    check_columns(dataset, "article")
    processor, rows = model.processor, []
    for number, row in enumerate(dataset.to_list()):
        if not isinstance(row["article"], str) or not row["article"].strip():
            raise ValueError(f"Row {number} has no article.")
        article, style = processor.decode(processor.article_ids(row["article"])), row.get("style") or PLAIN
        phrases = [row["phrase"]] if row.get("phrase") else []
        if style in model.config.phrase_styles and not phrases:
            phrases = Phrasebook.shipped().find(article, 4, processor.headline_words, **model.download_options)
        own = {"article": article, "headline": row.get("headline") or "", "max_chars": row.get("max_chars") or 0}
        rows.append(
            own
            | {
                "style": style,
                "style_id": model.config.style_index(style),
                "phrase": Random(number).choice(phrases or [""]),
            }
        )
    if not rows:
        raise ValueError("The dataset has no rows.")
    return Dataset.from_list(rows)


def _drawn_limit(row: dict[str, Any], rng: Random) -> int:
    """A limit that the headline fits, mostly a tight one. A row that was written for a limit always has one."""
    tightest = 1 + bisect_left(LIMITS, len(row["headline"]))
    if row["max_chars"]:
        drawn = rng.randint(tightest, max(tightest, limit_id(row["max_chars"])))
    else:
        drawn = tightest + int(rng.expovariate(0.9)) if rng.random() < LIMITED_SHARE else 0
    return drawn if drawn <= len(LIMITS) else 0


@dataclass
class SSHGCollator:
    """Builds the inputs of `SSHGForConditionalGeneration.forward`.

    Masks and noise depend on the seed, the epoch and the row alone. So they are fresh each epoch,
    and a resumed run draws what an unbroken one would.
    """

    processor: HeadlineProcessor
    seed: int = 0
    epoch: int = 0

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, torch.Tensor]:
        processor = self.processor
        sources, targets, limit_ids = [], [], []
        for row in rows:
            rng = Random(f"{self.seed} {self.epoch} {row['headline']}")
            article, ids, types = row["article"], row["headline_ids"], row["blank_types"]
            sources.append(processor.article_ids(article) if article else processor.noised_ids(row["headline"], rng))
            limit_ids.append(_drawn_limit(row, rng))
            rates = processor.mask_rate, processor.insertion_mask_rate
            labels = [IGNORED] * row["cue_length"] + ids[row["cue_length"] :]  # A phrase is given, and not learnt.
            targets.append([labels, *(processor.mask(ids, types, rng, rate) for rate in rates)])

        batch = dict(processor.pad(sources))
        for column, name in enumerate(("labels", "templates", "insertion_templates")):
            batch[name] = processor.pad_targets([target[column] for target in targets])
        batch["style_ids"] = torch.tensor([row["style_id"] for row in rows])
        batch["limit_ids"] = torch.tensor(limit_ids)
        batch["denoising"] = torch.tensor([not row["article"] for row in rows])
        return batch
