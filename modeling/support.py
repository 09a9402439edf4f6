"""The support scorer's own layers. Its voice reads a headline against the article, in both directions."""

import torch
from torch import Tensor, nn

from ..processing.alignment import Step

_STEP_GAIN = 8.0  # These few vectors must move further than the adapter does, at the same learning rate.


class SupportHead(nn.Linear):
    """Marks each token with its `Step` on the way in, and gives its log-odds of being at fault on the way out."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)
        self.steps = nn.Parameter(torch.zeros(len(Step), width))

    def marks(self, steps: Tensor) -> Tensor:
        """(rows, 2 + length, width), to add to the embeddings of the prompt and the headline."""
        return _STEP_GAIN * nn.functional.embedding(nn.functional.pad(steps, (2, 0)), self.steps)

    def faults(self, states: Tensor, written: Tensor) -> Tensor:
        """(rows, length). As in every voice, a token is judged at the place before it."""
        return self(states[:, 1:-1]).squeeze(-1).float().masked_fill(~written, -torch.inf)

    def support(self, states: Tensor, written: Tensor) -> Tensor:
        """(rows,) log-odds that the article supports each headline, which is as weak as its weakest token."""
        return -self.faults(states, written).logsumexp(1)
