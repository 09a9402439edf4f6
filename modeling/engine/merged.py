"""Copies of a backbone's weights with the adapters added in, kept until those weights change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim.optimizer import register_optimizer_step_post_hook

from ..layers.adapters import (
    LORA_SCALE,
    AdapterWeights,
    Function,
    StyleLayerNorm,
    Weights,
    factors_of,
    owner,
    reads_article,
    unwrapped,
)
from .kernels import Linear, fast_linear, has_bf16, version_of
from .pages import release_pages

Part = TypeVar("Part")
ENCODER = "encoder"
LONG_TEXT = 128  # From this many tokens on, attention is twice as fast in bfloat16.
MAX_PARTS = 16  # Each set of styles that write together has a part of its own.


def weight_and_bias(linear: Any) -> tuple[Tensor, Tensor | None]:
    """Of a linear layer. Those of a user's PEFT layer are read off its outputs, which holds for any linear method."""
    if (inner := unwrapped(linear)) is linear:
        return linear.weight, linear.bias
    was_training, basis = linear.training, F.pad(torch.eye(inner.in_features), (0, 0, 0, 1)).to(inner.weight)
    outputs = linear.eval()(basis).float()
    linear.train(was_training)
    return (outputs[:-1] - outputs[-1]).T.contiguous(), outputs[-1]


@contextmanager
def building() -> Iterator[None]:
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        yield


def merged_norm(norm: Any, shares: AdapterWeights, dtype: torch.dtype) -> Function:
    if not isinstance(norm, StyleLayerNorm):
        return norm
    gain, bias = (each.to(dtype) for each in norm.mixed(shares))
    return lambda states: F.layer_norm(states, gain.shape, gain, bias)


@dataclass
class MergedWeights(Weights):
    """Each layer is merged at its first use."""

    shares: AdapterWeights
    int8: bool
    dtype: torch.dtype
    dropout: float = 0.0
    built: dict[tuple[Any, ...], Linear] = field(default_factory=dict)

    def dense(self, *linears: Any) -> Linear:
        if linears not in self.built:
            self.built[linears] = self._merge(linears)
        return self.built[linears]

    @building()
    def _merge(self, linears: tuple[Any, ...]) -> Linear:
        """W + sum over adapters of share * (alpha / r) * B A, built in one buffer, for all `linears` side by side."""
        weights, biases = zip(*map(weight_and_bias, linears), strict=True)
        merged = torch.cat(weights).float()
        for linear, own in zip(linears, merged.split([*map(len, weights)]), strict=True):
            release_pages(unwrapped(linear).weight)
            if factors := list(factors_of(linear, self.shares)):
                downs = torch.cat([down.float() * self.shares[adapter] * LORA_SCALE for adapter, down, _ in factors])
                own.addmm_(torch.cat([up.float() for *_, up in factors], dim=1), downs)
        return fast_linear(merged.to(self.dtype), torch.cat(biases).to(self.dtype), self.int8)

    def norm(self, norm: Any) -> Function:
        return merged_norm(norm, self.shares, self.dtype)

    def by_head(self, qkv: Tensor) -> Tensor:
        narrow = self.int8 and qkv.is_cpu and len(qkv) >= LONG_TEXT and has_bf16()
        return super().by_head(qkv.bfloat16() if narrow else qkv).contiguous()

    def kept(self, keys_values: Tensor) -> Tensor:
        """Reading them is limited by the memory's speed, and bfloat16 loses less than the 8-bit weights did."""
        if self.int8 and keys_values.is_cpu and self.dtype == torch.float32:
            return keys_values.to(torch.bfloat16, memory_format=torch.contiguous_format)
        return super().kept(keys_values)


@cache
def _count_fused_steps() -> None:
    """A fused optimiser's step, unlike any other, leaves a tensor's version as it was."""

    def count(optimizer: torch.optim.Optimizer, *_: Any) -> None:
        for group in optimizer.param_groups:
            if group.get("fused"):
                torch.autograd.graph.increment_version([each for each in group["params"] if each.grad is not None])

    register_optimizer_step_post_hook(count)


class PartCache:
    """Builds each merged part on first use, and again after `refresh` has found its weights changed."""

    def __init__(self) -> None:
        self.parts: dict[Hashable, tuple[Any, Any]] = {}
        self.versions: dict[str, list[Any]] = {}
        self.settings: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(PartCache())  # oneDNN's packed weights cannot be copied.

    def clear(self) -> None:
        self.parts.clear()

    def refresh(self, model: nn.Module, int8: bool) -> None:
        _count_fused_steps()
        self.versions = defaultdict(list)
        for name, weight in model.named_parameters():
            self.versions[ENCODER if reads_article(name) else owner(name)].append(version_of(weight))
        switches: Any = (each for each in model.modules() if hasattr(type(each), "disable_adapters"))
        wrapped = [each for each in switches if hasattr(each, "merged")] if hasattr(model, "peft_config") else []
        self.settings = int8, [(each.disable_adapters, [*each.active_adapters]) for each in wrapped]

    def get(self, name: Hashable, owners: Collection[str], build: Callable[[], Part], depends_on: Any = None) -> Part:
        state = self.settings, [self.versions[each] for each in owners], depends_on
        built_from, part = self.parts.pop(name, (None, None))
        if built_from != state:
            with building():
                part = build()
        self.parts[name] = state, part
        if len(self.parts) > MAX_PARTS:
            del self.parts[next(iter(self.parts))]
        return part
