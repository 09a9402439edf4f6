"""The head that recognises a story of death, violence or disaster."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .layers import Memory

# A floor under the head, and all that a model has before its head is fitted.
_DEATH = re.compile(
    r"\b(?:die[ds]|dying|dead|deaths?|deadl(?:y|iest)|killed|killings?|killers?|murder\w*|fatal\w*|suicides?|slain"
    r"|massacre\w*|genocide|manslaughter|homicides?|assassinat\w+|drowned|funerals?|passed away|raped?)\b",
    re.IGNORECASE,
)


class SoberHead(nn.Module):
    """Logistic regression on the mean encoder state and on which tokens occur.

    The mean catches the topic. The tokens catch the one "wounded" in a story that is otherwise about films.
    """

    def __init__(self, width: int, vocabulary: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.weight = nn.Parameter(torch.zeros(width + vocabulary), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(()), requires_grad=False)

    def features(self, input_ids: Tensor, memory: Memory) -> Tensor:
        """(articles, width + vocabulary)"""
        mask = memory.mask.float()
        mean = (memory.states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return torch.cat([mean, mean.new_zeros(len(mean), self.vocabulary).scatter(1, input_ids, mask)], dim=1)

    def forward(self, input_ids: Tensor, memory: Memory) -> Tensor:
        return torch.sigmoid(self.features(input_ids, memory) @ self.weight.float() + self.bias)

    def decide(self, articles: Sequence[str], input_ids: Tensor, memory: Memory, threshold: float | None) -> list[bool]:
        flagged = [False] * len(articles) if threshold is None else (self(input_ids, memory) >= threshold).tolist()
        return [flag or bool(_DEATH.search(text)) for flag, text in zip(flagged, articles, strict=True)]
