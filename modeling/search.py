"""Beam search and sampling over the continuations that the constraints allow."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import generation

from .constraints import Constraints, Prefix, Search
from .shortlist import Shortlist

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


class BeamSearch:
    """One search for an article. The decoder reads `prompt` first. `settings` are arguments of `generate`."""

    def __init__(
        self, rules: Constraints, shortlist: Shortlist, search: Search, settings: dict[str, Any], prompt: list[int]
    ) -> None:
        self.rules, self.shortlist, self.search, self.settings = rules, shortlist, search, settings
        self.unread = list(prompt)
        self.alive: list[Prefix] = [Prefix()]
        self.finished: list[Prefix] = []

    def last_tokens(self) -> list[int]:
        """What the decoder reads next, for each row."""
        return [self.unread.pop(0)] if self.unread else [prefix.tokens[-1] for prefix in self.alive]

    def _weights(self, log_probs: Tensor) -> Tensor:
        """What the search follows, where that is not the model's own log-probability."""
        if (penalty := self.settings.get("repetition_penalty", 1.0)) == 1:
            return log_probs
        weights = log_probs.clone()
        for row, prefix in enumerate(self.alive):
            weights[row, [column for token in prefix.tokens if (column := self.shortlist.column(token))]] *= penalty
        return weights

    def _options(self, log_probs: Tensor, choices: int) -> Iterator[Option]:
        weights = self._weights(log_probs)
        best = weights.topk(min(choices, weights.shape[1]))
        steps = best.values if weights is log_probs else log_probs.gather(1, best.indices)
        rows = zip(self.alive, best.indices.tolist(), best.values.tolist(), steps.tolist(), strict=True)
        for row, (prefix, columns, own_weights, own_steps) in enumerate(rows):
            found = {self.shortlist.ids[c]: (w, s) for c, w, s in zip(columns, own_weights, own_steps, strict=True)}
            if forced := [token for token in self.rules.forced(prefix) if token not in found]:
                picked = self.shortlist.pick(log_probs, [row] * len(forced), forced)
                found |= {token: (step, step) for token, step in zip(forced, picked, strict=True)}
            found.pop(self.rules.ruled_out(found), None)  # type: ignore[arg-type]
            for token, (weight, step) in found.items():
                if weight > -math.inf:
                    yield prefix.weight + weight + self.rules.bonus(prefix, token), row, token, step

    def _choose(self, log_probs: Tensor) -> Iterator[tuple[int, Prefix]]:
        search, waits = self.search, self.settings.get("early_stopping") in (False, "never")
        room = search.beams if waits else search.beams - len(self.finished)
        margin = math.inf if waits else search.margin
        bar = max((prefix.score for prefix in self.finished), default=-math.inf) - margin
        alike: Counter[frozenset[str]] = Counter()
        for score, row, token, step in sorted(self._options(log_probs, search.choices), reverse=True):
            if score < bar or not room:
                return
            longer = self.rules.extend(self.alive[row], token, step, score)
            # Without this, every beam is one headline with another ending, and a false one has no rival.
            if longer and alike[angle := self.rules.angle(longer)] < max(2, search.beams // (4 if angle else 2)):
                alike[angle] += bool(angle) or (self.rules.is_styled and len(longer.tokens) > OPENING_TOKENS)
                room, bar = room - 1, max(bar, score - margin)
                yield row, longer

    def advance(self, log_probs: Tensor) -> list[int]:
        """Extend `alive` by one piece, given (alive, shortlist) log-probabilities. Returns the new rows' parents."""
        if self.unread:
            return [0]
        parents, alive = [], []
        for row, longer in list(self._choose(log_probs)):
            if longer.tokens[-1] == self.rules.end:
                self.finished.append(longer)
            elif len(longer.tokens) < self.settings["max_new_tokens"]:
                parents.append(row)
                alive.append(longer)
        self.alive = [] if len(self.finished) >= 3 * self.search.beams else alive
        return parents[: len(self.alive)]


class Sampling(BeamSearch):
    """`search.beams` headlines, each drawn by itself."""

    def _weights(self, log_probs: Tensor) -> Tensor:
        weights = super()._weights(log_probs)
        for name, warper in _WARPERS.items():
            if self.settings.get(name) and (name, self.settings[name]) not in (("top_p", 1), ("typical_p", 1)):
                value = self.settings[name] if name == "top_k" else float(self.settings[name])
                weights = warper(value)(None, weights)
        return weights

    def _choose(self, log_probs: Tensor) -> Iterator[tuple[int, Prefix]]:
        options = list(self._options(log_probs, self.settings.get("top_k") or SAMPLED_CHOICES))
        for row in range(len(self.alive)) if self.alive[0].tokens else [0] * self.search.beams:
            own = [option for option in options if option[1] == row]
            # Sorting by score plus Gumbel noise draws without replacement, so a forbidden piece costs no redraw.
            noisy = torch.tensor([option[0] for option in own]) - torch.empty(len(own)).exponential_().log()
            for place in noisy.argsort(descending=True).tolist():
                score, _, token, step = own[place]
                if longer := self.rules.extend(self.alive[row], token, step, score):
                    yield row, longer
                    break
