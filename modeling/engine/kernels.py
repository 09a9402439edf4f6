"""A linear layer on the fastest kernel that the machine has. All private torch calls are in this file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_is_brief = ContextVar("is_brief", default=False)


@contextmanager
def brief_use() -> Iterator[None]:
    """For a process that writes once. Packing the weights takes a second, which only many headlines earn back."""
    token = _is_brief.set(True)
    try:
        yield
    finally:
        _is_brief.reset(token)


@cache
def has_bf16() -> bool:
    """Whether this processor multiplies bfloat16 in hardware, and oneDNN may use that."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def version_of(weight: Tensor) -> tuple[int, int]:
    """Changes when `weight` is replaced, or changed in place."""
    return weight.data_ptr(), 0 if weight.is_inference() else weight._version


class Linear:
    """Layers that read the same states can share what `prepare` makes of them."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight, bias

    def prepare(self, states: Tensor) -> Any:
        return states

    def apply(self, inputs: Any) -> Tensor:
        return F.linear(inputs, self.weight, self.bias)

    def __call__(self, states: Tensor) -> Tensor:
        return self.apply(self.prepare(states))


class _Packed(Linear):
    """torch's default on x86, MKL, runs at under half oneDNN's speed on AMD processors."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight), bias)

    def apply(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


class _Int8(Linear):
    """Each row of x and of W has its own scale.

    One scale for all of x would ruin BART, whose states have outliers, and would make an article's headline depend on
    the rest of its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor, steps: int) -> None:
        self.scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_(min=1e-8) / steps
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.middle = torch.full(weight.shape[1:], 128.5)  # With a scalar, torch would not vectorise `addcdiv`.
        super().__init__(self._laid_out((weight / self.scales[:, None]).round_().char()), bias)

    def _laid_out(self, levels: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_prepack(levels, None)

    def _sums(self, levels: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 128, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )

    def prepare(self, states: Tensor) -> tuple[Tensor, Tensor]:
        rows, width = states.shape
        work = states.abs()
        scales = work.amax(1, keepdim=True).div_(127).clamp_(min=1e-8)
        # oneDNN compiles and keeps a kernel for each number of rows, so only a few numbers are used.
        spare = -rows % (1 << max(0, rows.bit_length() - 5))
        levels = torch.empty(rows + spare, width, dtype=torch.uint8)
        # Rounded, with zero at 128. The way through 16 bits is three times as fast as the direct one.
        levels[:rows] = torch.addcdiv(self.middle, states, scales, out=work).short()
        return levels, scales

    def apply(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        levels, scales = inputs
        sums = self._sums(levels)[: scales.shape[0]]
        return torch.addcmul(self.bias, sums, scales, out=sums)


class _UnpackedInt8(_Int8):
    """The same sums to the last bit, a little more slowly. Without AVX-512 VNNI, torch has no fast kernel for it."""

    def _laid_out(self, levels: Tensor) -> Tensor:
        return levels.T

    def _sums(self, levels: Tensor) -> Tensor:
        return torch._int_mm((levels ^ 128).view(torch.int8), self.weight) * self.scales


class _Fbgemm(_Int8):
    """With AVX2 alone, oneDNN packs the weights again at every call, which makes a decoder step six times as slow."""

    def _laid_out(self, levels: Tensor) -> Tensor:
        with warnings.catch_warnings(action="ignore"):  # torch means to drop this. `_works` will then pass it over.
            weight = torch._make_per_channel_quantized_tensor(levels, self.scales.double(), self.zeros, 0)
            return torch.ops.quantized.linear_prepack(weight, None)

    def _sums(self, levels: Tensor) -> Tensor:
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        return product(levels.float().sub_(128), 1.0, 128, self.weight)


@cache
def _works(kind: type[Linear], *steps: int) -> bool:
    """Whether a kernel is there and right, for weights of up to `steps`.

    Without VNNI, pairs of products are summed in 16 bits, which overflows unless the weights keep to 7 bits.
    """
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    ones = torch.ones(64, 64)
    try:
        layer = kind(ones, ones[0], *steps)
        return all(torch.allclose(layer(ones[:rows]), torch.tensor(65.0), rtol=0.01) for rows in (1, 64))
    except (AttributeError, RuntimeError):
        return False


def fast_linear(weight: Tensor, bias: Tensor, int8: bool) -> Linear:
    """y = x W^T + b for x of shape (rows, width), with weights that will not be trained again."""
    if not weight.is_cpu or weight.dtype != torch.float32:
        return Linear(weight, bias)
    if int8 and _works(_Int8, 127):
        is_unpacked = _is_brief.get() and getattr(torch.cpu, "_is_vnni_supported", bool)()
        return (_UnpackedInt8 if is_unpacked else _Int8)(weight, bias, 127)
    if kind := next((kind for kind in (_Fbgemm, _Int8) if int8 and _works(kind, 63)), None):
        return kind(weight, bias, 63)
    return (_Packed if _works(_Packed) else Linear)(weight, bias)
