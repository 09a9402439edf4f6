"""The keys and values of the tokens that the decoder has read, for a tree of hypotheses."""

import torch
from torch import Tensor
from torch.nn import functional as F

USUAL_STEPS = 16


class Past:
    """Each token is stored once, and a row lists the places of its own, so a beam that forks copies nothing."""

    def __init__(self) -> None:
        self.places, self.length, self.used = torch.empty(0), 0, 0  # The places are (rows, heads, length).
        self.stores: dict[int, Tensor] = {}  # per layer, (2, room * heads, head width)

    def go_on(self, parents: list[int], rows: int, heads: int, device: torch.device) -> None:
        """Make a place for one more token in each of `rows`. After the first step, row r goes on from `parents[r]`."""
        new = torch.arange(self.used, self.used + rows * heads, device=device).view(rows, heads, 1)
        self.places = torch.cat([self.places[parents], new], dim=2) if self.length else new
        self.length, self.used = self.length + 1, self.used + new.numel()

    def attend(self, depth: int, qkv: Tensor) -> Tensor:
        """Store the new tokens' (rows, 3, heads, head width), and attend to each row's own: (rows, width)."""
        (rows, _, heads, width), store = qkv.shape, self.stores.get(depth)
        start = self.used - rows * heads
        if store is None or store.shape[1] < self.used:
            self.stores[depth] = qkv.new_empty(2, self.used + USUAL_STEPS * rows * heads, width)
            if store is not None:
                self.stores[depth][:, :start] = store[:, :start]
        self.stores[depth][:, start : self.used].view(2, rows, heads, width).copy_(qkv[:, 1:].transpose(0, 1))
        keys, values = self.stores[depth]
        # With one query a row, these products are too small to be worth a matrix kernel.
        scores = F.embedding(self.places, keys).mul_(qkv[:, 0, :, None] * width**-0.5).sum(-1, dtype=torch.float32)
        shares = scores.softmax(-1).to(values.dtype).flatten(0, 1)
        return F.embedding_bag(self.places.flatten(0, 1), values, mode="sum", per_sample_weights=shares).view(rows, -1)
