"""The head that recognises a story of death, violence or disaster."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..processing.taste import names_tragedy
from .layers import Memory


class SoberHead(nn.Module):
    """Logistic regression on the mean encoder state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(()), requires_grad=False)

    def forward(self, memory: Memory) -> Tensor:
        mean = (memory.states.float() * memory.mask[..., None]).sum(1) / memory.mask.sum(1, keepdim=True)
        return torch.sigmoid(mean @ self.weight.float() + self.bias)

    def decide(self, articles: Sequence[str], memory: Memory, threshold: float | None) -> list[bool]:
        """The head can miss the one "died" in a story about films, and may not be fitted, so words count too."""
        flagged = [False] * len(articles) if threshold is None else (self(memory) >= threshold).tolist()
        return [flag or names_tragedy(text) for flag, text in zip(flagged, articles, strict=True)]
