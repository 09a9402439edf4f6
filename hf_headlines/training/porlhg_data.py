"""The rows and batches of each phase of PORL-HG's training."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from statistics import median
from typing import Any

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence
from tqdm.auto import tqdm

from ..data.rows import check_columns, check_headlines
from ..modeling.configuration import PLAIN, SIGNALS
from ..modeling.generation.angles import sentence_order
from ..modeling.generation.generator import quick_headlines
from ..modeling.generation.rewriting import Attempt, in_context
from ..modeling.modeling_porlhg import PORLHGForConditionalGeneration
from ..processing.cleaning import clean_article, sentence_case
from ..processing.grounding import stated_share, unsupported_words
from ..processing.sentences import faithful_label
from ..processing.topics import TopicIndex, topic_label
from ..rewards import Reward, total_reward

logger = logging.getLogger(__name__)

Model = PORLHGForConditionalGeneration
Row = dict[str, Any]
MIN_STATED_SHARE = 0.6
REWARD_BATCH_SIZE = 8
ACTIONS_DRAWN = 16  # for each article and step: with cached rewrites, more draws cut the noise at no cost


def _rows(dataset: Dataset, *columns: str) -> list[Row]:
    check_columns(dataset, *columns)
    check_headlines(dataset["headline"])
    return dataset.to_list()


def _dataset(rows: list[Row], need: str) -> Dataset:
    if not rows:
        raise ValueError(f"The dataset has no row with {need}.")
    return Dataset.from_list(rows)


def popularity_rows(dataset: Dataset, model: Model) -> Dataset:
    """Each headline with its signal and label. A raw `count` is split at the median of its signal."""
    rows = [{**row, "signal": row.get("signal") or model.config.signal} for row in _rows(dataset, "headline")]
    if unknown := {row["signal"] for row in rows} - set(SIGNALS):
        raise ValueError(f"Unknown signal {min(unknown)!r}. Known: {', '.join(SIGNALS)}.")
    counted = [row for row in rows if row.get("count") is not None]
    for signal in {row["signal"] for row in counted}:
        own = [row for row in counted if row["signal"] == signal]
        middle = median(row["count"] for row in own)
        if max(row["count"] for row in own) == middle:
            raise ValueError(f"No count is above the median, {middle:g}, so no headline counts as popular.")
        for row in own:
            row["popular"] = row["count"] > middle

    def tokens(text: str | None) -> list[int]:
        return model.processor.token_ids([sentence_case(text, model.processor.lexicon)])[0] if text else []

    labelled = [
        {"headline_ids": tokens(row["headline"]), "rival_ids": tokens(row.get("loser"))}
        | {"signal_id": SIGNALS.index(row["signal"]), "label": float(bool(row.get("loser") or row["popular"]))}
        for row in rows
        if row.get("loser") or row.get("popular") is not None
    ]
    return _dataset(labelled, "a 'count', a 'popular' label or a 'loser'")


def split_articles(dataset: Dataset, model: Model) -> list[Row]:
    """Rows with `sentences`, `sentence_ids` and `faithful_label`. Those with no usable article are left out."""
    if "sentence_ids" in dataset.column_names:
        return dataset.to_list()
    processor, rows = model.processor, []
    for row in tqdm(_rows(dataset, "article", "headline"), desc="Splitting articles", disable=None):
        try:
            ids = processor.sentence_ids(clean_article(row["article"], processor.lexicon))
        except ValueError:
            continue
        sentences, headline = processor.batch_decode(ids), sentence_case(row["headline"], processor.lexicon)
        own = {"headline": headline, "count": row.get("count"), "faithful_label": faithful_label(sentences, headline)}
        rows.append({**own, "article": " ".join(sentences), "sentences": sentences, "sentence_ids": ids})
    if len(rows) < len(dataset):
        logger.warning("Left out %d of %d rows with no usable English article.", len(dataset) - len(rows), len(dataset))
    return rows


def fit_topics(rows: Sequence[Row], model: Model) -> None:
    """Index the training rows. Their popularity is their count where all have one, and otherwise the predicted one."""
    headlines, counts = [row["headline"] for row in rows], [row["count"] for row in rows]
    if None in counts:
        popularity = model.popularity(headlines)
    else:  # Only the order matters, and a checkpoint should not give a newsroom's figures away.
        popularity = (torch.tensor(counts).argsort(stable=True).argsort() / len(counts)).tolist()
    articles = [row["article"] for row in rows]
    model.topics = TopicIndex.fit(articles, headlines, popularity, model.config.num_topics)
    model.config.has_topics = True


def extractor_rows(dataset: Dataset, model: Model, refit_topics: bool = False) -> Dataset:
    """Adds `topics` and `topic_label` to the rows of `split_articles`."""
    if "topics" in dataset.column_names:
        return dataset
    rows = split_articles(dataset, model)
    if rows and refit_topics:
        fit_topics(rows, model)
    for row in tqdm(rows, desc="Retrieving topics", disable=None):
        features = model.topic_features(row["sentences"]).numpy()
        row |= {"topics": features.flatten(), "topic_label": topic_label(features)}
    return _dataset(rows, "a usable article")


def abstractor_rows(dataset: Dataset, model: Model) -> Dataset:
    """Each headline with what the abstractor would read, if that supports it: any other pair teaches invention."""
    processor, pairs = model.processor, []
    for row in split_articles(dataset, model):
        opening = processor.decode(processor.article_ids(row["article"]))
        context = in_context(row["sentences"], [row["faithful_label"]], opening)
        pairs.append((context[0] if model.config.reads_context else context[1][0], row["headline"]))
    rows = [
        {"article": sentence, "headline": headline}
        for sentence, headline in pairs
        if stated_share(headline, sentence) >= MIN_STATED_SHARE
        and not unsupported_words(headline, sentence, model.processor.lexicon)
    ]
    return _dataset(rows, "a headline that one sentence of its article supports")


def topics_of(row: Row) -> torch.Tensor:
    return torch.tensor(row["topics"]).view(len(row["sentence_ids"]), -1)


def _context(row: Row, model: Model) -> Attempt:
    opening = model.processor.decode(model.processor.article_ids(row["article"]))
    return in_context(row["sentences"], row["candidates"], opening)


def _rewrites(rows: Sequence[Row], model: Model) -> list[str]:
    if model.config.reads_context:
        return quick_headlines(model, *zip(*(_context(row, model) for row in rows), strict=True))
    return quick_headlines(model, [row["sentences"][k] for row in rows for k in row["candidates"]])


def a2c_rows(dataset: Dataset, model: Model, rewards: Mapping[Reward, float], candidates: int) -> Dataset:
    """Adds each article's `candidates`, their cached `rewrites` and their `rewards`.

    The candidates are the first sentence and the pre-trained extractor's likeliest others.
    """
    rows = extractor_rows(dataset, model).to_list()
    if "rewrites" not in dataset.column_names:
        for row in rows:
            order = sentence_order(row["sentences"], model.sentence_probs(row["sentence_ids"], topics_of(row)))
            row["candidates"] = list(dict.fromkeys([0, *order]))[:candidates]
        rewrites = iter(_rewrites(rows, model))
        for row in rows:
            row["rewrites"] = [next(rewrites) for _ in row["candidates"]]
    for start in tqdm(range(0, len(rows), REWARD_BATCH_SIZE), desc="Rewarding", disable=None):
        batch = rows[start : start + REWARD_BATCH_SIZE]
        chosen = [(row, _context(row, model)[0], row["sentences"][k]) for row in batch for k in row["candidates"]]
        texts = {"headlines": [text for row in batch for text in row["rewrites"]], "styles": [PLAIN] * len(chosen)}
        texts["references"], texts["articles"], texts["sentences"] = zip(
            *((row["headline"], *own) for row, *own in chosen), strict=True
        )  # type: ignore[assignment]
        totals = iter(total_reward(rewards, model=model, **{name: list(own) for name, own in texts.items()}))
        for row in batch:
            row["rewards"] = [next(totals) for _ in row["candidates"]]
    return Dataset.from_list(rows)


@dataclass
class PORLHGCollator:
    """A2C's random draws depend on the seed, the epoch and the row alone, so not on resuming or on the processes."""

    model: Model
    phase: str
    seed: int = 0
    epoch: int = 0

    def __call__(self, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        processor = self.model.processor

        def column(name: str) -> torch.Tensor:
            return torch.tensor([row[name] for row in rows])

        def padded(name: str, filler: int) -> torch.Tensor:
            own = [torch.tensor(row[name] or [filler]) for row in rows]
            return pad_sequence(own, batch_first=True, padding_value=filler)

        if self.phase == "predictor":
            headlines, rivals = (
                padded(name, processor.tokenizer.pad_token_id) for name in ("headline_ids", "rival_ids")
            )
            return {"headlines": headlines, "signals": column("signal_id"), "labels": column("label"), "rivals": rivals}
        if self.phase == "abstractor":
            targets = [
                ids[: processor.max_headline_tokens] for ids in processor.token_ids([row["headline"] for row in rows])
            ]
            sources = processor.pad([processor.article_ids(row["article"]) for row in rows])
            return {**sources, "labels": processor.pad_targets(targets)}

        batch = self.model.extractor_inputs([row["sentence_ids"] for row in rows], [topics_of(row) for row in rows])
        if self.phase == "extractor":
            return {**batch, "labels": column("faithful_label"), "topic_labels": column("topic_label")}
        generators = [Random(f"{self.seed} {self.epoch} {row['headline']}") for row in rows]
        draws = torch.tensor([[rng.random() for _ in range(ACTIONS_DRAWN)] for rng in generators])
        batch["labels"] = torch.tensor([max(zip(row["rewards"], row["candidates"], strict=True))[1] for row in rows])
        return {**batch, "candidates": padded("candidates", -1), "rewards": padded("rewards", 0), "draws": draws}
