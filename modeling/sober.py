"""The head that recognises a story of death, violence or disaster."""

import torch
from torch import Tensor, nn

from ..processing.taste import tragic_word


class SoberHead(nn.Module):
    """Logistic regression on the mean encoder state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(()), requires_grad=False)

    def forward(self, states: Tensor) -> Tensor:
        """The chance that a story is tragic, from its `states` (tokens, width)."""
        return torch.sigmoid(states.float().mean(0) @ self.weight.float() + self.bias)

    def decide(self, article: str, states: Tensor, threshold: float | None) -> bool:
        """The head can miss the one "died" in a story about films, and may not be fitted, so words count too."""
        return bool(tragic_word(article)) or (threshold is not None and bool(self(states) >= threshold))
