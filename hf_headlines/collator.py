"""Batches for S-SHG: which rows go together, and the masks and noise drawn for them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from torch.utils.data import Sampler

from .modeling.lengths import LIMITS, limit_id
from .processing.processor import HeadlineProcessor

LIMITED_SHARE = 0.25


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
        sources: dict[tuple[int, ...], int] = {}
        source_rows, targets, limit_ids = [], [], []
        for row in rows:
            rng = Random(f"{self.seed} {self.epoch} {row['headline']}")
            article, ids, types = row["article"], row["headline_ids"], row["blank_types"]
            source = processor.article_ids(article) if article else processor.noised_ids(row["headline"], rng)
            # An article with headlines in several styles is encoded once.
            source_rows.append(sources.setdefault(tuple(source), len(sources)))
            limit_ids.append(_drawn_limit(row, rng))
            rates = processor.mask_rate, processor.insertion_mask_rate
            targets.append([ids, *(processor.mask(ids, types, rng, rate) for rate in rates)])

        batch = dict(processor.pad([list(source) for source in sources]))
        for column, name in enumerate(("labels", "templates", "insertion_templates")):
            batch[name] = processor.pad_targets([target[column] for target in targets])
        batch["style_ids"] = torch.tensor([row["style_id"] for row in rows])
        batch["limit_ids"] = torch.tensor(limit_ids)
        batch["cue_lengths"] = torch.tensor([row["cue_length"] for row in rows])
        batch["source_rows"] = torch.tensor(source_rows)
        batch["denoising"] = torch.tensor([not row["article"] for row in rows])
        return batch


class SimilarLengthSampler(Sampler[int]):
    """Shuffles whole batches of rows that need little padding, and keeps an article's rows together."""

    def __init__(self, rows: Any, batch_size: int, seed: int) -> None:
        articles, headlines = list(rows["article"]), list(rows["headline"])
        groups: dict[str | int, list[int]] = {}
        for row, article in enumerate(articles):
            groups.setdefault(article or row, []).append(row)
        self.groups = list(groups.values())
        self.lengths = [(len(article), len(headline)) for article, headline in zip(articles, headlines, strict=True)]
        self.batch_size, self.seed, self.epoch = batch_size, seed, 0

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        rng = Random(f"{self.seed} {self.epoch}")

        def shape(group: list[int]) -> tuple[int, int, float]:
            article_length, headline_length = self.lengths[group[0]]
            # Bands of article length, each about 30% wider than the last.
            return len(group), (article_length**3).bit_length(), headline_length + rng.uniform(0, 25)

        rows = [row for group in sorted(self.groups, key=shape) for row in group]
        batches = [rows[start : start + self.batch_size] for start in range(0, len(rows), self.batch_size)]
        short = batches.pop() if len(rows) % self.batch_size else []
        rng.shuffle(batches)
        return (row for batch in [*batches, short] for row in batch)
