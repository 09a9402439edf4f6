"""Beam search and sampling over the continuations that the constraints allow."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import generation

from ..engine.shortlist import Shortlist
from .constraints import Constraints, Hypothesis

_WARPERS = {
    "temperature": generation.TemperatureLogitsWarper,
    "top_k": generation.TopKLogitsWarper,
    "top_p": generation.TopPLogitsWarper,
    "min_p": generation.MinPLogitsWarper,
    "typical_p": generation.TypicalLogitsWarper,
    "epsilon_cutoff": generation.EpsilonLogitsWarper,
    "eta_cutoff": generation.EtaLogitsWarper,
}
SAMPLED_CHOICES = 50
OPENING_TOKENS = 2  # A styled headline may name its subject before it shows an angle.

Option = tuple[float, int, int, float]  # the score that decides, the row, the token, its log-probability


def logits_processors(settings: dict[str, Any], end: int, device: torch.device) -> generation.LogitsProcessorList:
    """The stock processors that `settings` ask for, then the caller's own."""
    builders = {
        "repetition_penalty": lambda value: generation.RepetitionPenaltyLogitsProcessor(float(value)),
        "bad_words_ids": lambda value: generation.NoBadWordsLogitsProcessor(value, end),
        "min_new_tokens": lambda value: generation.MinNewTokensLengthLogitsProcessor(1, value, end, str(device)),
        "suppress_tokens": lambda value: generation.SuppressTokensLogitsProcessor(value, str(device)),
    }
    asked = [name for name in builders if settings.get(name) and (name, settings[name]) != ("repetition_penalty", 1)]
    stock = [builders[name](settings[name]) for name in asked]
    return generation.LogitsProcessorList([*stock, *settings.get("logits_processor", ())])


class BeamSearch:
    """One search for an article. The decoder reads `prompt` first."""

    def __init__(self, rules: Constraints, shortlist: Shortlist, processors: Any, prompt: list[int]) -> None:
        self.rules, self.shortlist, self.processors, self.prompt = rules, shortlist, processors, prompt
        self.plan, self.settings, self.steps = rules.plan, rules.settings, 0
        self.alive: list[Hypothesis] = [Hypothesis()]
        self.finished: list[Hypothesis] = []

    def lines(self) -> list[list[int]]:
        """What the decoder has read of each row, ending in the token that it reads next."""
        return [[*self.prompt[: self.steps + 1], *beam.tokens] for beam in self.alive]

    def _warped(self, scores: Tensor) -> Tensor:
        return scores

    def _options(self, log_probs: Tensor, choices: int) -> Iterator[Option]:
        scores, column_of = log_probs, self.shortlist.column
        ids: Sequence[int] = self.shortlist.ids
        if self.processors:
            log_probs = self.shortlist.over_vocabulary(log_probs)
            so_far = torch.tensor([[self.prompt[0], *beam.tokens] for beam in self.alive], device=log_probs.device)
            scores, ids, column_of = self.processors(so_far, log_probs.clone()), range(log_probs.shape[1]), int  # type: ignore[assignment]
        best = self._warped(scores).topk(min(choices, scores.shape[1]))
        steps = log_probs.gather(1, best.indices)
        rows = zip(self.alive, best.indices.tolist(), best.values.tolist(), steps.tolist(), strict=True)
        for row, (beam, columns, own_weights, own_steps) in enumerate(rows):
            found = {ids[c]: (w, s) for c, w, s in zip(columns, own_weights, own_steps, strict=True) if w > -math.inf}
            for token in self.rules.forced(beam):
                if token not in found and (column := column_of(token)) is not None:
                    found[token] = scores[row, column].item(), log_probs[row, column].item()
            found.pop(self.rules.ruled_out(found), None)  # type: ignore[arg-type]
            for token, (weight, step) in found.items():
                if weight > -math.inf:
                    yield beam.weight + weight + self.rules.bonus(beam, token), row, token, step

    def _choose(self, log_probs: Tensor) -> Iterator[tuple[int, Hypothesis]]:
        plan, waits = self.plan, self.settings.get("early_stopping") in (False, "never")
        room = plan.beams if waits else plan.beams - len(self.finished)
        margin = math.inf if waits else plan.margin
        bar = max((beam.score for beam in self.finished), default=-math.inf) - margin
        alike: Counter[frozenset[str]] = Counter()
        for score, row, token, step in sorted(self._options(log_probs, plan.choices), reverse=True):
            if score < bar or not room:
                return
            longer = self.rules.extend(self.alive[row], token, step, score)
            # Without this, every beam is one headline with another ending, and a false one has no rival.
            if longer and alike[angle := self.rules.angle(longer)] < max(2, plan.beams // (4 if angle else 2)):
                alike[angle] += bool(angle) or (self.rules.is_styled and len(longer.tokens) > OPENING_TOKENS)
                room, bar = room - 1, max(bar, score - margin)
                yield row, longer

    def advance(self, log_probs: Tensor) -> list[int]:
        """Extend `alive` by one token, given (alive, shortlist) log-probabilities. Returns the new rows' parents."""
        self.steps += 1
        if self.steps < len(self.prompt):
            return [0]
        parents, alive = [], []
        for row, longer in list(self._choose(log_probs)):
            if longer.tokens[-1] == self.rules.end:
                self.finished.append(longer)
            elif len(longer.tokens) < self.settings["max_new_tokens"]:
                parents.append(row)
                alive.append(longer)
        self.alive = [] if len(self.finished) >= 3 * self.plan.beams else alive
        return parents[: len(self.alive)]


class Sampling(BeamSearch):
    """`plan.beams` headlines, each drawn by itself."""

    def _warped(self, scores: Tensor) -> Tensor:
        for name, warper in _WARPERS.items():
            if self.settings.get(name) and (name, self.settings[name]) not in (("top_p", 1), ("typical_p", 1)):
                value = self.settings[name] if name == "top_k" else float(self.settings[name])
                scores = warper(value)(None, scores)
        return scores

    def _choose(self, log_probs: Tensor) -> Iterator[tuple[int, Hypothesis]]:
        options = list(self._options(log_probs, self.settings.get("top_k") or SAMPLED_CHOICES))
        for row in range(len(self.alive)) if self.alive[0].tokens else [0] * self.plan.beams:
            own = [option for option in options if option[1] == row]
            # Sorting by score plus Gumbel noise draws without replacement, so a forbidden token costs no redraw.
            noisy = torch.tensor([option[0] for option in own]) - torch.empty(len(own)).exponential_().log()
            for place in noisy.argsort(descending=True).tolist():
                score, _, token, step = own[place]
                if longer := self.rules.extend(self.alive[row], token, step, score):
                    yield row, longer
                    break
