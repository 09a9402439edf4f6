"""The head that recognises a story of death, violence or disaster."""

import torch
from torch import Tensor, nn


class SoberHead(nn.Module):
    """Logistic regression on the mean encoder state and on which tokens occur.

    The mean catches the topic. The tokens catch the one "died" in a story that is otherwise about films.
    """

    def __init__(self, width: int, vocabulary: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.weight = nn.Parameter(torch.zeros(width + vocabulary), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(()), requires_grad=False)

    def features(self, input_ids: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        """(articles, width + vocabulary)"""
        mean = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        present = mean.new_zeros(len(mean), self.vocabulary).scatter(1, input_ids, mask.float())
        return torch.cat([mean, present], dim=1)

    def forward(self, input_ids: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        return torch.sigmoid(self.features(input_ids, states, mask) @ self.weight.float() + self.bias)
