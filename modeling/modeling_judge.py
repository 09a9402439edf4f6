"""The judge: whether a headline is true to its story and fit to publish, and whether a story can bear a style."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoTokenizer, DebertaV2ForSequenceClassification

from .batching import runs_of
from .configuration import SHIPPED
from .configuration_judge import JudgeConfig
from .deberta import Deberta, Story, layer_positions
from .delta import DeltaModel
from .voices import SHARED
from .weights import LiveWeights, MergedWeights

FAULTS = ("false", "broken", "sound")
TOPICS = ("grave", "child", "personal")
TASTE_QUESTION = "Someone died or suffered."
MAX_QUESTION_TOKENS = 64
TOKENS_AT_ONCE = 1024
_ADAPTED = r".*encoder\.layer\..*\.(query_proj|key_proj|value_proj|dense)"
_SHIPPED_FOLDER = Path(__file__).parents[1] / "checkpoints" / "judge"


@dataclass(frozen=True)
class Verdict:
    """Probabilities for one headline."""

    faithfulness: float  # that it says nothing false
    soundness: float  # that it is neither false nor broken
    fitness: dict[str, float]  # that it is sound, and an editor would publish it in each style


class HeadlineJudge(DeltaModel):
    """A LoRA adapter and a head on an entailment model. It shares no weight with a writer.

    The adapter works on the questions alone, so a story is read the same way whatever the judge has learnt.
    """

    config_class = JudgeConfig
    config: JudgeConfig
    accepts_loss_kwargs = False

    def __init__(self, config: JudgeConfig, **hub: Any) -> None:
        super().__init__(config)
        self.post_init()  # Before any module exists: it must not initialise the backbone's weights again.
        hub["revision"] = config.backbone_revision or "main"
        self.tokenizer = AutoTokenizer.from_pretrained(config.backbone, trust_remote_code=False, **hub)
        self.backbone = DebertaV2ForSequenceClassification.from_pretrained(
            config.backbone, dtype=torch.float32, weights_only=True, **hub
        )
        original = {id(weight) for weight in self.backbone.parameters()}
        lora = LoraConfig(r=config.rank, lora_alpha=2 * config.rank, target_modules=_ADAPTED)
        inject_adapter_in_model(lora, self.backbone, SHARED)
        self.head = self._starting_head()
        self.pristine = {name for name, weight in self.named_parameters() if id(weight) in original}
        self.passes: dict[str, tuple[Any, Deberta]] = {}

    def _starting_head(self) -> nn.Linear:
        """Sound starts as entailment, and so does grave, of `TASTE_QUESTION`."""
        entailment, backbone = self.backbone.config.label2id["entailment"], self.backbone.classifier
        head = nn.Linear(backbone.in_features, len(FAULTS) + len(self.config.styles) + len(TOPICS))
        rows = [FAULTS.index("sound"), -len(TOPICS)]
        head.weight.data[rows] = 0.3 * (backbone.weight.data[entailment] - backbone.weight.data.mean(0))
        return head

    @classmethod
    def build(cls, name: str, config: Any, hub: dict[str, Any], where: dict[str, Any], **_: Any) -> "HeadlineJudge":
        return cls(config, **hub)

    def may_halve(self, name: str) -> bool:
        return ".layer." in name

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "passes": {}}  # oneDNN's packed weights cannot be copied.

    def _merged(self, name: str, mix: dict[str, float]) -> Deberta:
        deberta, versions = self.backbone.deberta, [weight._version for weight in self.delta().values()] if mix else []
        state = self.int8, self.device, versions
        if self.passes.get(name, (None,))[0] != state:
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                positions = self._merged("story", {}).positions if mix else layer_positions(deberta)
                self.passes[name] = state, Deberta(deberta, MergedWeights(mix, self.int8, torch.float32), positions)
        return self.passes[name][1]

    def _pieces(self, texts: Sequence[str], most: int) -> list[list[int]]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return [ids[:most] for ids in self.tokenizer(list(texts), **options)["input_ids"]] if texts else []

    def _questions(self, texts: Sequence[str]) -> list[list[int]]:
        start, end = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        return [[start, end, *ids, end] for ids in self._pieces(texts, MAX_QUESTION_TOKENS)]

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> list[Story]:
        start, end = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        rows = [[start, *ids, end] for ids in self._pieces(texts, self.config.max_story_tokens)]
        with torch.autocast(self.device.type, enabled=False):
            reader = self._merged("story", {})
            return [story for run in runs_of([*map(len, rows)], TOKENS_AT_ONCE) for story in reader.read(rows[run])]

    def _logits(self, states: Tensor) -> tuple[Tensor, ...]:
        """Of `FAULTS`, of being fit in each style if sound, and of `TOPICS`."""
        logits = self.head(self.backbone.pooler(states[:, None])).float()
        return logits.split([len(FAULTS), len(self.config.styles), len(TOPICS)], dim=1)

    @torch.no_grad()
    def _answers(self, stories: Sequence[Story], texts: Sequence[Sequence[str]]) -> tuple[Tensor, ...]:
        questions, asker = [self._questions(own) for own in texts], self._merged("question", {SHARED: 1.0})
        runs = runs_of([sum(map(len, own)) for own in questions], TOKENS_AT_ONCE)
        return self._logits(torch.cat([asker.ask(stories[run], questions[run]) for run in runs]))

    def verdicts(self, stories: Sequence[Story], headlines: Sequence[Sequence[str]]) -> list[Verdict]:
        """One for each of each story's `headlines`, in order."""
        if not stories:
            return []
        faults, merits, _ = self._answers(stories, headlines)
        return [
            Verdict(1 - false, sound, {style: sound * fit for style, fit in zip(self.config.styles, fits, strict=True)})
            for (false, _, sound), fits in zip(faults.softmax(1).tolist(), merits.sigmoid().tolist(), strict=True)
        ]

    def topics(self, passages: Sequence[Story]) -> list[dict[str, float]]:
        """The chance that each passage is grave, is about a child, and is about a few people's dealings."""
        if not passages:
            return []
        chances = self._answers(passages, [[TASTE_QUESTION]] * len(passages))[2].sigmoid()
        return [dict(zip(TOPICS, row, strict=True)) for row in chances.tolist()]

    def forward(
        self, stories: list[str], questions: list[list[str]], faults: Tensor, merits: Tensor, topics: Tensor
    ) -> dict[str, Tensor]:
        """The training loss. Each label has a row for every question, and is NaN where it is not known."""
        self.passes.pop("question", None)  # A fused optimiser's step leaves no trace on a tensor.
        rows = [self._questions(own) for own in questions]
        tokens = torch.zeros(sum(len(ids) for own in rows for ids in own), dtype=torch.long, device=self.device)
        asker = Deberta(self.backbone.deberta, LiveWeights([{}], tokens, 0.0), self._merged("story", {}).positions)
        logits, graded = self._logits(asker.ask(self.read(stories), rows)), ~faults[:, 0].isnan()
        terms = {"faults": F.cross_entropy(logits[0][graded], faults[graded], reduction="sum") / len(faults)}
        for name, own, labels in (("merits", logits[1], merits), ("topics", logits[2], topics)):
            known = ~labels.isnan()
            terms[name] = F.binary_cross_entropy_with_logits(own[known], labels[known], reduction="sum") / len(faults)
        return {"loss": sum(terms.values()), **terms}  # type: ignore[dict-item]


def judge_folder(name: str) -> str:
    return str(_SHIPPED_FOLDER) if name == SHIPPED else name


@cache
def load_judge(name: str, device: torch.device, int8: bool, **hub: Any) -> HeadlineJudge:
    """The shipped judge, or the one in a folder or on the Hub. All models of a process share it."""
    judge = HeadlineJudge.from_pretrained(judge_folder(name), **hub).to(device)
    judge.int8 = int8
    return judge
