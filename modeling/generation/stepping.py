"""Run many searches to their ends, with one decoder step for all of them, whatever their styles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..layers.adapters import AdapterWeights
from ..layers.bart import Line
from ..layers.past import Past
from .beam_search import BeamSearch
from .decoding import ArticleBatch, View


@dataclass
class SearchGroup:
    """The searches of one style that are still alive, with those of one view side by side."""

    batch: ArticleBatch
    shares: AdapterWeights
    limit_id: int
    searches: list[tuple[View, BeamSearch]]

    def rows(self) -> Counter[View]:
        return Counter(view for view, search in self.searches for _ in search.alive)

    def advance(self, states: Tensor, first_row: int) -> list[int]:
        """Choose the next tokens from the decoder's `states`. Returns the row that each new row goes on from."""
        rows, parents = self.rows(), []
        log_probs = dict(zip(rows, self.batch.log_probs(rows, states, [*rows.values()]), strict=True))
        for view, search in self.searches:
            own, log_probs[view] = log_probs[view].tensor_split([len(search.alive)])
            parents += [first_row + row for row in search.advance(own)]
            first_row += len(own)
        self.searches = [(view, search) for view, search in self.searches if search.alive]
        return parents


def run_searches(groups: Sequence[SearchGroup], use_cache: bool) -> None:
    """The groups' batches share their encoded texts."""
    batch = groups[0].batch
    weights = batch.engine.weights(*(group.shares for group in groups))
    decoder, limits = batch.engine.decoder(weights), batch.model.length_embedding([each.limit_id for each in groups])
    parents: list[int] = []
    past = Past()
    while any(group.searches for group in groups):
        lines = [[Line(view, tokens) for view, each in group.searches for tokens in each.lines()] for group in groups]
        counts = [sum(1 if use_cache else len(line.tokens) for line in own) for own in lines]
        weights.lay_out(counts)
        extra = limits.repeat_interleave(torch.tensor(counts, device=limits.device), dim=0)
        if use_cache:
            runs = [run for group in groups for run in group.rows().items()]
            encoded, tokens = (
                [batch.encoded[view] for view, _ in runs],
                [each.tokens[-1] for own in lines for each in own],
            )
            states = decoder.step(encoded, [rows for _, rows in runs], tokens, parents, past, extra)
        else:
            states = torch.stack([own[-1] for own in decoder.read(batch.encoded, sum(lines, []), extra)])
        parents, first_row = [], 0
        for group, own in zip(groups, states.split([*map(len, lines)]), strict=True):
            parents += group.advance(own, first_row) if len(own) else []
            first_row += len(own)
