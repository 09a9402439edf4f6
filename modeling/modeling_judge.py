"""The judge: whether a headline is true to its story and fit to publish, and whether a story can bear a style."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import DebertaV2ForSequenceClassification
from transformers.utils import cached_file

from ..processing.text import batches_of
from .configuration import SHIPPED, SHIPPED_FOLDER
from .configuration_judge import JudgeConfig
from .engine.merged import ENCODER, MergedWeights
from .engine.mixed import MixedWeights
from .generation.judging import Verdict
from .layers.adapters import SHARED, AdapterWeights, LiveWeights, add_lora
from .layers.deberta import Deberta, Story, layer_positions
from .modeling_delta import DeltaModel, load_backbone, pin_backbone

FAULTS = ("false", "broken", "sound")
TOPICS = ("grave", "child", "personal")
TASTE_QUESTION = "Someone died or suffered."
MAX_QUESTION_TOKENS = 64
TOKENS_PER_BATCH = 1024
_ADAPTED = r".*encoder\.layer\..*\.(query_proj|key_proj|value_proj|dense)"


def _load_tokenizer(config: JudgeConfig, **hub: Any) -> Tokenizer:
    """`AutoTokenizer` gives the same ids, but takes a second to build its vocabulary again, and asks the Hub."""
    file = cached_file(config.backbone, "tokenizer.json", revision=config.backbone_revision, **hub)
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class HeadlineJudge(DeltaModel):
    """A LoRA adapter and a head on an entailment model. It shares no weight with a writer.

    The adapter works on the questions alone, so a story is read the same way whatever the judge has learnt.

    Args:
        config: A `JudgeConfig`, which starts an untrained judge. `from_pretrained` loads a trained one.

    Example:
        >>> (verdict,) = judge.verdicts(judge.read([article]), [["Bank cuts its rates"]])
        >>> 0 < verdict.faithfulness < 1
        True
    """

    config_class = JudgeConfig
    config: JudgeConfig

    def __init__(self, config: JudgeConfig, hub: dict[str, Any] | None = None) -> None:
        super().__init__(config)
        if hub is None:
            pin_backbone(config)
        hub = hub or {}
        self.backbone = load_backbone(DebertaV2ForSequenceClassification, config, **hub)
        self.tokenizer = _load_tokenizer(config, **hub)
        self._freeze_backbone(lambda: add_lora(self.backbone, [(SHARED, _ADAPTED, config.rank)]))
        self.head = self._starting_head()

    def _starting_head(self) -> nn.Linear:
        """Sound starts as entailment, and so does grave, of `TASTE_QUESTION`."""
        entailment, backbone = self.backbone.config.label2id["entailment"], self.backbone.classifier
        head = nn.Linear(backbone.in_features, len(FAULTS) + len(self.config.styles) + len(TOPICS))
        rows = [FAULTS.index("sound"), -len(TOPICS)]
        head.weight.data[rows] = 0.3 * (backbone.weight.data[entailment] - backbone.weight.data.mean(0))
        return head

    @classmethod
    def _build(cls, config: Any, folder_options: dict[str, Any], dtype: Any, **hub: Any) -> Self:
        return cls(config, hub)

    def _may_halve(self, name: str) -> bool:
        return ".layer." in name

    def _passes(self, shares: AdapterWeights) -> Deberta:
        deberta, parts, owners = self.backbone.deberta, self.parts, [SHARED, ENCODER]
        parts.refresh(self, self.int8)
        positions = parts.get("positions", owners, lambda: layer_positions(deberta))
        merged = parts.get("merged", owners, lambda: MergedWeights({}, self.int8, torch.float32))
        return Deberta(deberta, MixedWeights(merged, [shares], parts), positions)

    def _token_ids(self, texts: Sequence[str], most: int) -> list[list[int]]:
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a story is text. A copied tokenizer forgets this.
        return [each.ids[:most] for each in self.tokenizer.encode_batch(list(texts), add_special_tokens=False)]

    def _questions(self, texts: Sequence[str]) -> list[list[int]]:
        start, end = self.tokenizer.encode("").ids
        return [[start, end, *ids, end] for ids in self._token_ids(texts, MAX_QUESTION_TOKENS)]

    def _read(self, reader: Deberta, texts: Sequence[str]) -> list[Story]:
        start, end = self.tokenizer.encode("").ids
        rows = [[start, *ids, end] for ids in self._token_ids(texts, self.config.max_story_tokens)]
        return [story for run in batches_of([*map(len, rows)], TOKENS_PER_BATCH) for story in reader.read(rows[run])]

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> list[Story]:
        """Read stories once, for any number of questions.

        Args:
            texts: The stories. Each is cut at `config.max_story_tokens`.

        Returns:
            What `verdicts` and `topics` take.

        Example:
            >>> len(judge.read([article]))
            1
        """
        return self._read(self._passes({}), texts) if texts else []

    def _logits(self, states: Tensor) -> tuple[Tensor, ...]:
        """Of `FAULTS`, of being fit in each style if sound, and of `TOPICS`."""
        logits = self.head(self.backbone.pooler(states[:, None])).float()
        return logits.split([len(FAULTS), len(self.config.styles), len(TOPICS)], dim=1)

    @torch.no_grad()
    def _answers(self, stories: Sequence[Story], texts: Sequence[Sequence[str]]) -> tuple[Tensor, ...]:
        questions, asker = [self._questions(own) for own in texts], self._passes({SHARED: 1.0})
        runs = batches_of([sum(map(len, own)) for own in questions], TOKENS_PER_BATCH)
        return self._logits(torch.cat([asker.ask(stories[run], questions[run]) for run in runs]))

    def verdicts(self, stories: Sequence[Story], headlines: Sequence[Sequence[str]]) -> list[Verdict]:
        """Judge headlines.

        Args:
            stories: From `read`.
            headlines: A list for each story.

        Returns:
            One `Verdict` a headline, in order, with its `faithfulness`, `soundness` and `fitness` in each style.

        Example:
            >>> len(judge.verdicts(judge.read([article]), [["Bank cuts its rates", "Bank raises its rates"]]))
            2
        """
        if not stories:
            return []
        faults, merits, _ = self._answers(stories, headlines)
        return [
            Verdict(1 - false, sound, {style: sound * fit for style, fit in zip(self.config.styles, fits, strict=True)})
            for (false, _, sound), fits in zip(faults.softmax(1).tolist(), merits.sigmoid().tolist(), strict=True)
        ]

    def topics(self, passages: Sequence[Story]) -> list[dict[str, float]]:
        """The probability that each passage is grave, is about a child, and is about a few people's dealings.

        Args:
            passages: From `read`, each about as long as a lead.

        Returns:
            One dict a passage.

        Example:
            >>> list(judge.topics(judge.read([article]))[0])
            ['grave', 'child', 'personal']
        """
        if not passages:
            return []
        probs = self._answers(passages, [[TASTE_QUESTION]] * len(passages))[2].sigmoid()
        return [dict(zip(TOPICS, row, strict=True)) for row in probs.tolist()]

    def forward(
        self, stories: list[str], questions: list[list[str]], faults: Tensor, merits: Tensor, topics: Tensor
    ) -> dict[str, Any]:
        """The training loss. Each label has a row for every question, and is NaN where it is not known."""
        rows, deberta = [self._questions(own) for own in questions], self.backbone.deberta
        positions = layer_positions(deberta)
        reader, asker = (
            Deberta(deberta, LiveWeights([own], [1], self.device), positions) for own in ({}, {SHARED: 1.0})
        )
        logits, graded = self._logits(asker.ask(self._read(reader, stories), rows)), ~faults[:, 0].isnan()
        terms = {"faults": F.cross_entropy(logits[0][graded], faults[graded], reduction="sum") / len(faults)}
        for name, own, labels in (("merits", logits[1], merits), ("topics", logits[2], topics)):
            known = ~labels.isnan()
            terms[name] = F.binary_cross_entropy_with_logits(own[known], labels[known], reduction="sum") / len(faults)
        return {"loss": sum(terms.values()), "terms": terms}


def judge_folder(name: str) -> str:
    return str(SHIPPED_FOLDER / "judge") if name == SHIPPED else name


@cache
def load_judge(name: str, device: torch.device, int8: bool, **hub: Any) -> HeadlineJudge:
    """The shipped judge, or the one in a folder or on the Hub. All models of a process share it."""
    judge = HeadlineJudge.from_pretrained(judge_folder(name), **hub).to(device)
    judge.int8 = int8
    return judge
