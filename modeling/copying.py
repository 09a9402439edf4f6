"""The abstractor's copy mechanism (See, Liu and Manning 2017)."""

import torch
from torch import Tensor, nn

_SIZE = 64


class CopyHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.gate = nn.Linear(width, _SIZE), nn.Linear(width, _SIZE), nn.Linear(width, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, 2.0)  # The backbone already writes well, so copying starts small.

    def forward(self, log_probs: Tensor, states: Tensor, source_states: Tensor, source_columns: Tensor) -> Tensor:
        """log(p_gen P_vocab(w) + (1 - p_gen) * the attention on the source's tokens w), for one source.

        `log_probs` is (rows, columns), `states` is (rows, width), and `source_columns` has each token's column.
        """
        attention = (self.query(states) @ self.key(source_states).T / _SIZE**0.5).softmax(1, dtype=torch.float32)
        generate = self.gate(states).float().sigmoid()
        mixed = (generate * log_probs.exp()).index_add(1, source_columns, (1 - generate) * attention)
        return mixed.clamp(min=1e-20).log()
