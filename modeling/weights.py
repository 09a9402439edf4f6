"""The two ways in which BART's layers get their weights: merged once for writing, or kept apart for training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

from .dense import Dense
from .voices import SHARED, Mix, adapters_of, merged_weight

Function = Callable[[Tensor], Tensor]


class Weights(Protocol):
    dropout: float

    def dense(self, *linears: Any) -> Function:
        """Several linear layers on one input, with their outputs side by side."""

    def norm(self, norm: Any) -> Function: ...


@dataclass
class MergedWeights:
    """One mix of voices, added into copies of the backbone's weights."""

    mix: Mix
    int8: bool
    dtype: torch.dtype
    dropout: float = 0.0

    def dense(self, *linears: Any) -> Function:
        weight = torch.cat([merged_weight(linear, self.mix) for linear in linears])
        return Dense(weight.to(self.dtype), torch.cat([linear.bias for linear in linears]).to(self.dtype), self.int8)

    def norm(self, norm: Any) -> Function:
        if not hasattr(norm, "offsets"):
            return norm
        gain, bias = norm.mixed(self.mix)
        return lambda states: F.layer_norm(states, gain.shape, gain, bias)


class LiveWeights:
    """The parameters themselves, with a mix of voices for each token, so that all voices train in one pass."""

    def __init__(self, mixes: Sequence[Mix], mix_of_token: Tensor, dropout: float) -> None:
        self.voices = sorted({SHARED, *(voice for mix in mixes for voice, share in mix.items() if share)})
        shares = [[{SHARED: 1.0, **mix}.get(voice, 0.0) for voice in self.voices] for mix in mixes]
        self.shares = torch.tensor(shares, device=mix_of_token.device)[mix_of_token]  # (tokens, voices)
        self.dropout = dropout

    def _adapted(self, linear: Any, states: Tensor) -> Tensor:
        """x W^T + b + sum over voices of share * (alpha / r) * x A^T B^T, with all ranks side by side."""
        voices, downs, ups, scales = zip(*adapters_of(linear, self.voices), strict=True)
        columns = [self.voices.index(voice) for voice, down in zip(voices, downs, strict=True) for _ in down]
        low = F.linear(states, torch.cat([down * scale for down, scale in zip(downs, scales, strict=True)]))
        low = low * self.shares[:, columns].to(low.dtype)
        return torch.addmm(linear.get_base_layer()(states), low, torch.cat(ups, dim=1).T)

    def dense(self, *linears: Any) -> Function:
        def apply(states: Tensor) -> Tensor:
            states = autocast_input(states)
            outputs = [self._adapted(linear, states) for linear in linears]
            return torch.cat(outputs, dim=1) if len(outputs) > 1 else outputs[0]

        return apply

    def norm(self, norm: Any) -> Function:
        if not hasattr(norm, "offsets"):
            return norm
        own = [voice for voice in self.voices if voice in norm.offsets]
        shares = self.shares[:, [self.voices.index(voice) for voice in own]].to(norm.base.weight.dtype)

        def apply(states: Tensor) -> Tensor:
            gains, biases = torch.stack([norm.offsets[voice] for voice in own], dim=1)
            gain, bias = norm.base.weight + shares @ gains, norm.base.bias + shares @ biases
            return torch.addcmul(bias, F.layer_norm(states, norm.base.normalized_shape), gain)

        return apply


def autocast_input(states: Tensor) -> Tensor:
    """`states` as autocast would pass them to a product, converted once for all the products that read them."""
    device = states.device.type
    return states.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else states
