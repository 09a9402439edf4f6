"""One merged copy of the weights serves every adapter: each row adds the low-rank change of its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..layers.adapters import LORA_SCALE, AdapterWeights, Function, Weights, factors_of
from .kernels import Linear, fast_linear
from .merged import ENCODER, MergedWeights, PartCache, building, merged_norm

ROW_BLOCK = 4  # MKL rounds the rows of an incomplete block differently, so their figures would depend on the batch.


@dataclass
class Factors:
    """Of some linear layers that lie side by side."""

    down: Linear  # to (rows, layers * ranks)
    up: Tensor  # (layers, ranks, width)
    owners: tuple[str, ...]  # the adapter of each rank


@dataclass
class LowRank:
    """The factors of some `adapters`, gathered at their first use."""

    adapters: Collection[str]
    int8: bool
    dtype: torch.dtype
    built: dict[tuple[Any, ...], Factors | None] = field(default_factory=dict)

    def factors(self, linears: tuple[Any, ...]) -> Factors | None:
        if linears not in self.built:
            self.built[linears] = self._gather([[*factors_of(each, self.adapters)] for each in linears])
        return self.built[linears]

    @building()
    def _gather(self, layers: list[list[tuple[str, Tensor, Tensor]]]) -> Factors | None:
        if not layers[0]:
            return None
        downs = torch.cat([down for own in layers for _, down, _ in own]).to(self.dtype)
        ups = torch.stack([torch.cat([up.T for *_, up in own]) for own in layers]).to(self.dtype)
        owners = tuple(adapter for adapter, down, _ in layers[0] for _ in range(len(down)))
        return Factors(fast_linear(downs, downs.new_zeros(len(downs)), self.int8), ups * LORA_SCALE, owners)


class MixedWeights(Weights):
    """x W^T + b + sum over adapters of (share - merged share) * (alpha / r) * x A^T B^T, for W that is `merged`.

    With several `shares`, each holds for a run of rows, whose lengths `lay_out` gives before every pass.
    """

    dropout = 0.0

    def __init__(self, merged: MergedWeights, shares: Sequence[AdapterWeights], parts: PartCache) -> None:
        self.merged, self.shares = merged, shares
        named = sorted({adapter for own in (merged.shares, *shares) for adapter in own})
        changes = {name: [own.get(name, 0.0) - merged.shares.get(name, 0.0) for own in shares] for name in named}
        self.changes = {name: own for name, own in changes.items() if any(own)}
        adapters, owners = tuple(self.changes), [*self.changes, ENCODER]  # The judge's factors are its encoder's.
        self.low_rank = parts.get(("low rank", adapters), owners, lambda: LowRank(adapters, merged.int8, merged.dtype))
        self.lay_out([1])

    def lay_out(self, rows: Sequence[int]) -> None:
        self.rows = [*rows]
        self.tables: dict[tuple[str, ...], Tensor] = {}

    def _table(self, factors: Factors) -> Tensor:
        """(rows, ranks): how much of each rank a row adds."""
        if factors.owners not in self.tables:
            table = factors.up.new_tensor([self.changes[adapter] for adapter in factors.owners]).T
            if len(self.shares) > 1:
                table = table.repeat_interleave(torch.tensor(self.rows, device=table.device), dim=0)
            self.tables[factors.owners] = table
        return self.tables[factors.owners]

    def dense(self, *linears: Any) -> Function:
        base = self.merged.dense(*linears)
        if not self.changes or (factors := self.low_rank.factors(linears)) is None:
            return base

        def apply(states: Tensor) -> Tensor:
            inputs, rows = base.prepare(states), len(states)
            low = factors.down.apply(inputs).view(rows, len(linears), -1).transpose(0, 1) * self._table(factors)
            change = torch.bmm(F.pad(low, (0, 0, 0, -rows % ROW_BLOCK)), factors.up)[:, :rows]
            outputs = base.apply(inputs)
            outputs.view(rows, len(linears), -1).add_(change.transpose(0, 1))
            return outputs

        return apply

    def by_head(self, qkv: Tensor) -> Tensor:
        return self.merged.by_head(qkv)

    def kept(self, keys_values: Tensor) -> Tensor:
        return self.merged.kept(keys_values)

    def norm(self, norm: Any) -> Function:
        norms: list[Function] = [merged_norm(norm, own, self.merged.dtype) for own in self.shares]
        if len(norms) == 1 or norms[0] is norm:
            return norms[0]
        return lambda states: torch.cat([own(run) for own, run in zip(norms, states.split(self.rows), strict=True)])
