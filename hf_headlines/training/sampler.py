"""Which rows go into one batch."""

from collections.abc import Iterator
from random import Random
from typing import Any

from torch.utils.data import Sampler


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
