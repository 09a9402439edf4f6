"""A linear layer that will not be trained again, on the fastest kernel that the machine has."""

import torch
from torch import Tensor
from torch.nn import functional as F

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
# Without VNNI, oneDNN sums 8-bit products in 16 bits, which overflows.
HAS_INT8 = _HAS_ONEDNN and torch.cpu._is_vnni_supported()
HAS_BF16 = _HAS_ONEDNN and torch.cpu._is_avx512_bf16_supported()


class Dense:
    """y = x W^T + b, for x of shape (rows, width).

    In 8 bits, each row of x and of W has its own scale. One scale for all of x would ruin BART, whose states have
    outliers, and would make an article's headline depend on the rest of its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor, int8: bool) -> None:
        self.weight, self.bias = weight, bias
        # torch's default on x86, MKL, runs at under half oneDNN's speed on AMD processors.
        self.onednn = _HAS_ONEDNN and weight.is_cpu and weight.dtype == torch.float32
        self.int8 = int8 and self.onednn and HAS_INT8
        if self.int8:
            self.scales = weight.abs().amax(1).clamp_(min=1e-8) / 127
            self.zeros = torch.zeros(len(weight), dtype=torch.long)
            self.weight = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round_().char(), None)
        elif self.onednn:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(weight)

    def __call__(self, states: Tensor) -> Tensor:
        if self.int8:
            scales = states.abs().amax(1, keepdim=True).div_(127).clamp_(min=1e-8)
            levels = (states / scales).add_(128.5).byte()  # Rounded, with zero at 128.
            # oneDNN compiles and keeps a kernel for each number of rows, so only a few numbers are used.
            if spare := -len(states) % (1 << max(0, len(states).bit_length() - 4)):
                levels = F.pad(levels, (0, 0, 0, spare))
            sums = torch.ops.onednn.qlinear_pointwise(
                levels, 1.0, 128, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
            )[: len(states)]
            return torch.addcmul(self.bias, sums, scales, out=sums)
        if self.onednn:
            return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, "none", [], "")
        return F.linear(states, self.weight, self.bias)
