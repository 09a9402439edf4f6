"""REINFORCE for S-SHG's styles: PORL-HG's policy gradient, with a whole headline as the action."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn import functional as F

from ..modeling.layers.adapters import reads_article
from ..modeling.layers.heads import limit_id
from ..processing.form import words_of
from ..processing.processor import IGNORED, HeadlineProcessor
from ..processing.text import stem
from ..rewards import Reward, total_reward

FREE_SHARE = 0.1  # of a batch's other stories that may use a phrase before it is a pet
MIN_PET_LETTERS = 4  # Shorter words are grammar.


@dataclass
class PromptCollator:
    """The stories to sample for, with what the decoder is given for each."""

    processor: HeadlineProcessor
    epoch: int = 0

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return {
            **self.processor.pad([self.processor.article_ids(row["article"]) for row in rows]),
            "style_ids": torch.tensor([row["style_id"] for row in rows]),
            "limit_ids": torch.tensor([limit_id(row["max_chars"]) for row in rows]),
            "rows": [
                {name: row[name] for name in ("article", "headline", "style", "phrase", "max_chars")} for row in rows
            ],
        }


def pet_shares(headlines: Sequence[str], articles: Sequence[str], styles: Sequence[str]) -> list[float]:
    """How far the commonest word or pair that each headline adds to its story recurs in its style's other stories."""
    added, uses = [], Counter()  # type: ignore[var-annotated]
    for headline, article, style in zip(headlines, articles, styles, strict=True):
        stated, words = {*map(stem, words_of(article))}, words_of(headline)
        own = {word for word in words if stem(word) not in stated and len(word) >= MIN_PET_LETTERS}
        added.append(own | {" ".join(pair) for pair in pairwise(["^", *words, "$"]) if own.intersection(pair)})
        uses.update((style, where, phrase) for phrase in added[-1] for where in (None, article))
    sizes = Counter(styles) + Counter(zip(styles, articles, strict=True))  # type: ignore[operator]
    shares = []
    for own, article, style in zip(added, articles, styles, strict=True):
        elsewhere = max((uses[style, None, each] - uses[style, article, each] for each in own), default=0)
        shares.append(max(0.0, elsewhere / max(1, sizes[style] - sizes[style, article]) - FREE_SHARE))
    return shares


class PolicyGradient:
    """The starting weights are those that `model` has now. The other arguments are `SSHGTrainer`'s."""

    def __init__(
        self, model: Any, rewards: Mapping[Reward, float], samples: int, drift_cost: float, pet_cost: float
    ) -> None:
        if not rewards or samples < 2:
            raise ValueError("Training on rewards needs at least one function, and two samples a story to compare.")
        self.model, self.rewards, self.samples, self.drift_cost, self.pet_cost = (
            model,
            rewards,
            samples,
            drift_cost,
            pet_cost,
        )
        self.start = {name: each.detach().clone() for name, each in model.named_parameters() if each.requires_grad}

    def _log_likelihoods(self, logits: Tensor, labels: Tensor) -> Tensor:
        """log pi(h | x) for each row. Like the sampler, the policy chooses among words and leaves no blank."""
        learnt = labels != IGNORED
        steps = F.cross_entropy(
            logits[learnt][:, : self.model.processor.blank_ids[0]], labels[learnt], reduction="none"
        )
        return -steps.new_zeros(labels.shape).masked_scatter(learnt, steps).sum(1)

    def __call__(self, wrapped: Any, inputs: dict[str, Any]) -> dict[str, Any]:
        """One update's `loss` and `terms`. `wrapped` is the model as Accelerate has prepared it."""
        model, processor = self.model, self.model.processor
        rows = [row for row in inputs["rows"] for _ in range(self.samples)]
        batch = {name: value.repeat_interleave(self.samples, dim=0) for name, value in inputs.items() if name != "rows"}
        cues = [processor.cue_ids(row["phrase"]) for row in rows]

        # Act: several h ~ pi(x) for each story.
        drawn, encoded = model.sample(**batch, cues=cues)
        headlines, end = processor.batch_decode(drawn), processor.tokenizer.eos_token_id
        batch["templates"] = processor.pad_targets(
            [cue + own for cue, own in zip(cues, drawn, strict=True)], closed=False
        )
        labels = processor.pad_targets(
            [[IGNORED] * len(cue) + own for cue, own in zip(cues, drawn, strict=True)], closed=False
        )
        batch["templates"], labels = batch["templates"].to(model.device), labels.to(model.device)
        if not any(map(reads_article, self.start)):
            batch["encoder_outputs"] = encoded

        # r = the weighted rewards, less the charges for running on, for pet phrases, and for log pi / pi_start.
        articles, styles, references = ([row[name] for row in rows] for name in ("article", "style", "headline"))
        texts = {"articles": articles, "sentences": articles, "references": references, "styles": styles}
        with torch.autocast(model.device.type, enabled=False):
            earned = torch.tensor(total_reward(self.rewards, headlines=headlines, model=model, **texts))
        too_long = [
            own[-1] != end or len(text) > (row["max_chars"] or len(text))
            for own, text, row in zip(drawn, headlines, rows, strict=True)
        ]
        pets = torch.tensor(pet_shares(headlines, articles, styles))
        with torch.no_grad():
            start = {name: weight.to(model.device) for name, weight in self.start.items()}
            at_start = self._log_likelihoods(functional_call(model, start, kwargs=batch).logits, labels)
        now = self._log_likelihoods(wrapped(**batch).logits, labels)
        drift = now.detach() - at_start
        reward = (earned - self.pet_cost * pets - torch.tensor(too_long).float()).to(now) - self.drift_cost * drift

        # The advantage is r less the mean of the story's other samples, and the policy follows A * grad log pi.
        by_story = reward.view(-1, self.samples)
        advantage = by_story - (by_story.sum(1, keepdim=True) - by_story) / (self.samples - 1)
        loss = -(advantage.flatten() * now).mean() if model.training else -reward.mean()
        return {"loss": loss, "terms": {"reward": earned.mean(), "drift": drift.mean(), "pet_phrases": pets.mean()}}
