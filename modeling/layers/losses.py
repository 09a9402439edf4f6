"""Means that do not depend on how a batch is shared among processes."""

from collections.abc import Sequence

import torch
from torch import Tensor, distributed


def means_over_processes(losses: Sequence[Tensor]) -> list[Tensor]:
    """Each tensor's mean, or 0 if it is empty.

    Processes average their gradients, but hold different numbers of tokens. So each divides by the average number.
    """
    counts = torch.tensor([float(each.numel()) for each in losses], device=losses[0].device)
    if distributed.is_available() and distributed.is_initialized() and torch.is_grad_enabled():
        distributed.all_reduce(counts)
        counts /= distributed.get_world_size()
    return [each.sum() / count if count else each.sum() for each, count in zip(losses, counts.tolist(), strict=True)]
