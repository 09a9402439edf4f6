"""The learnt embedding through which `max_chars` reaches the decoder, so that it plans a headline of that length."""

from bisect import bisect_right

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LIMITS = (24, 30, 36, 42, 48, 54, 60, 66, 72, 80, 90)


def limit_id(max_chars: int | None) -> int:
    """1 + the place of the loosest limit within `max_chars`. 0 stands for no limit."""
    return max(1, bisect_right(LIMITS, max_chars)) if max_chars and max_chars <= LIMITS[-1] else 0


class LengthEmbedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(len(LIMITS), width))

    def forward(self, limit_ids: Tensor) -> Tensor:
        """(rows, width), to add to every input embedding of the decoder. No limit adds nothing."""
        return F.embedding(limit_ids, F.pad(self.weight, (0, 0, 1, 0)))
