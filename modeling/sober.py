"""The head that recognises a story of death, violence or disaster."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .layers import Memory

# The head can miss the one "died" in a story about films. These words are also all that an unfitted head has.
_DEATH = re.compile(
    r"\b(?:die[ds]|dying|dead|deaths?|deadl(?:y|iest)|killed|killings?|killers?|murder\w*|fatal\w*|suicides?|slain"
    r"|massacre\w*|genocide|manslaughter|homicides?|assassinat\w+|drowned|funerals?|passed away|raped?)\b",
    re.IGNORECASE,
)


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
        flagged = [False] * len(articles) if threshold is None else (self(memory) >= threshold).tolist()
        return [flag or bool(_DEATH.search(text)) for flag, text in zip(flagged, articles, strict=True)]
