"""`learn_clicks`: fit the popularity predictor to a newsroom's own A/B tests."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from transformers import PrinterCallback, TrainingArguments, set_seed

from ..atomic import check_is_free
from ..data.rows import read_columns
from ..loading import available_device, load_model
from ..modeling.modeling_porlhg import PORLHGForConditionalGeneration
from ..processing.cleaning import sentence_case
from .base_trainer import device_arguments
from .porlhg_trainer import PORLHGTrainer

COLUMNS = ("test", "headline", "impressions", "clicks")
MIN_PAIRS = 50
CLEAR_Z = 1.645  # One headline clearly beat another if their click rates are this many standard errors apart.
HELD_OUT_SHARE = 0.2
EPOCHS, BATCH = 3, 64
LEARNING_RATE, TUNING_RATE = 1.5e-3, 5e-4  # from nothing, and from a trained predictor

Pair = tuple[str, str]  # the winner and the loser


@dataclass(frozen=True)
class LearntClicks:
    folder: Path
    pairs: int  # that it learnt from
    held_out: int
    accuracy: float  # on the held-out pairs
    longer_wins: float  # the same, for always choosing the longer headline
    before: float | None  # the same, for the predictor that it started from


def read_tests(path: Path, columns: Mapping[str, str]) -> list[list[Pair]]:
    """Each test's clear wins. Rows that show one headline in one test are added up."""
    tests: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for number, row in enumerate(read_columns(path, {name: columns.get(name, name) for name in COLUMNS}), start=1):
        if empty := [name for name in COLUMNS if row[name] in (None, "")]:
            raise ValueError(f"Row {number} of {path} has no {empty[0]}.")
        if row["clicks"] > row["impressions"]:
            raise ValueError(f"Row {number} of {path} has more clicks than impressions. Are the columns swapped?")
        counts = tests[row["test"]][row["headline"]]
        counts[:] = counts[0] + row["clicks"], counts[1] + row["impressions"]
    return [pairs for test in tests.values() if (pairs := list(_clear_wins(test)))]


def _clear_wins(test: Mapping[str, Sequence[int]]) -> Iterator[Pair]:
    shown = [(text, clicks, impressions) for text, (clicks, impressions) in test.items() if impressions]
    for (first, clicks_1, shown_1), (second, clicks_2, shown_2) in combinations(shown, 2):
        rate, gap = (clicks_1 + clicks_2) / (shown_1 + shown_2), clicks_1 / shown_1 - clicks_2 / shown_2
        if abs(gap) > CLEAR_Z * math.sqrt(rate * (1 - rate) * (1 / shown_1 + 1 / shown_2)):
            yield (first, second) if gap > 0 else (second, first)


def _share_won(scores: Sequence[float]) -> float:
    """For the scores of winner, loser, winner, and so on. A tie counts as half."""
    return fmean((won > lost) + (won == lost) / 2 for won, lost in zip(scores[::2], scores[1::2], strict=True))


def learn_clicks(
    table: str | os.PathLike[str],
    output: str | os.PathLike[str],
    model: Any = "s-shg",
    columns: Mapping[str, str] | None = None,
    holdout: str | os.PathLike[str] | None = None,
    device: Any = None,
) -> LearntClicks:
    """Write to `output` a checkpoint like `model`, whose `popularity` follows your own readers' clicks.

    Args:
        table: One row for each headline of each test, with its `test`, `headline`, `impressions` and `clicks`.
        output: A folder that is new or empty.
        model: A model, its folder or its Hub id.
        columns: The table's own names for any of those four, such as `{"test": "story_id"}`.
        holdout: A second table to measure on. By default a fifth of the tests are held out.
        device: Where to train. By default on a GPU if there is one.

    Returns:
        The `folder`, and the `accuracy` on the held-out pairs beside that of `longer_wins` and that `before`.

    Example:
        >>> learnt = learn_clicks("tests.csv", "house")  # doctest: +SKIP
        >>> pipeline("stylistic-headline", model="house")(article, popularity=1)  # doctest: +SKIP
    """
    check_is_free(output := Path(output))
    settings, tests = device_arguments(available_device(device)), read_tests(Path(table), columns or {})
    Random(0).shuffle(tests)
    cut = 0 if holdout else round(HELD_OUT_SHARE * len(tests))
    held_out = [
        pair for test in (read_tests(Path(holdout), columns or {}) if holdout else tests[:cut]) for pair in test
    ]
    pairs = [pair for test in tests[cut:] for pair in test]
    if len(pairs) < MIN_PAIRS or not held_out:
        raise ValueError(
            f"Learning needs {MIN_PAIRS} pairs in which one headline clearly beat another in the same test, and some "
            f"more to measure on. There are {len(pairs)} and {len(held_out)}."
        )

    set_seed(0)
    base = load_model(model) if isinstance(model, str | os.PathLike) else model
    texts = [sentence_case(text, base.processor.lexicon) for pair in held_out for text in pair]
    before = _share_won(base.popularity(texts, "clicks")) if (start := base.find_predictor()) else None
    sizes = start.sizes if start else {}
    learner = PORLHGForConditionalGeneration.from_sshg(base, **sizes, signal="clicks")
    if start:
        learner.predictor.load_state_dict(start.state_dict())
    with TemporaryDirectory() as folder:
        settings |= {
            "num_train_epochs": EPOCHS,
            "per_device_train_batch_size": BATCH,
            "learning_rate": TUNING_RATE if start else LEARNING_RATE,
        }
        args = TrainingArguments(
            folder, weight_decay=0.1, save_strategy="no", logging_strategy="no", disable_tqdm=False, **settings
        )
        trainer = PORLHGTrainer(
            learner, args, [{"headline": won, "loser": lost} for won, lost in pairs], phase="predictor"
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()

    accuracy, longer = _share_won(learner.eval().popularity(texts)), _share_won([len(text) for text in texts])
    tuned = base.with_config(**learner.predictor.sizes, has_predictor=True, signal="clicks")
    tuned.predictor.load_state_dict(learner.predictor.state_dict())
    figures = f"The click predictor picks the winner of {accuracy:.1%} of {len(held_out):,} held-out pairs."
    tuned.config.provenance.append({"data": f"{len(pairs):,} pairs from A/B tests, not included.", "figures": figures})
    tuned.save_pretrained(output)
    return LearntClicks(output, len(pairs), len(held_out), accuracy, longer, before)
