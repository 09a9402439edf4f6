"""A linear layer on the fastest kernel that the machine has. All private torch calls are in this file."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F


@cache
def has_bf16() -> bool:
    """Whether this processor multiplies bfloat16 in hardware."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


@cache
def _works(int8: bool) -> bool:
    """Whether oneDNN's kernel is there and right. Without VNNI it sums 8-bit products in 16 bits, which overflows."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    ones = torch.ones(64, 64)
    try:
        return torch.allclose((_Int8 if int8 else _Packed)(ones, ones[0])(ones), 65 * ones, rtol=0.01)
    except (AttributeError, RuntimeError):
        return False


def version_of(weight: Tensor) -> tuple[int, int]:
    """Changes when `weight` is replaced, or changed in place."""
    return weight.data_ptr(), 0 if weight.is_inference() else weight._version


class _Plain:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight, bias

    def __call__(self, states: Tensor) -> Tensor:
        return F.linear(states, self.weight, self.bias)


class _Packed(_Plain):
    """torch's default on x86, MKL, runs at under half oneDNN's speed on AMD processors."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight), bias)

    def __call__(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, "none", [], "")


class _Int8(_Plain):
    """Each row of x and of W has its own scale.

    One scale for all of x would ruin BART, whose states have outliers, and would make an article's headline depend on
    the rest of its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.scales = weight.abs().amax(1).clamp_(min=1e-8) / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        super().__init__(torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round_().char(), None), bias)

    def __call__(self, states: Tensor) -> Tensor:
        scales = states.abs().amax(1, keepdim=True).div_(127).clamp_(min=1e-8)
        levels = (states / scales).add_(128.5).byte()  # Rounded, with zero at 128.
        # oneDNN compiles and keeps a kernel for each number of rows, so only a few numbers are used.
        if spare := -len(states) % (1 << max(0, len(states).bit_length() - 4)):
            levels = F.pad(levels, (0, 0, 0, spare))
        sums = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(states)]
        return torch.addcmul(self.bias, sums, scales, out=sums)


def fast_linear(weight: Tensor, bias: Tensor, int8: bool) -> _Plain:
    """y = x W^T + b for x of shape (rows, width), with weights that will not be trained again."""
    if not weight.is_cpu or weight.dtype != torch.float32:
        return _Plain(weight, bias)
    return (_Int8 if int8 and _works(True) else _Packed if _works(False) else _Plain)(weight, bias)
