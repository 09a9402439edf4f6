"""DeBERTa as the judge runs it: a story is read once, by itself, and any number of short texts then question it.

A question sees the story and itself. It sees every token of the story at one distance, so a judge that learnt from
leads reads a whole article the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from .adapters import Weights

# Where a question's tokens seem to stand, as in a pair `[CLS] premise [SEP] hypothesis [SEP]` of usual length.
_FIRST_SEPARATOR = 39
_FIRST_TO_STORY, _REST_TO_STORY = -20, 30
_BY_HEAD = "...htw,hdw->...htd"  # A broadcast product would copy the distances for every question.

Story = list[Tensor]  # per layer, the keys and values (2, heads, tokens, head width)


class Distances:
    """The `buckets` (tokens, tokens) of one text's distances, as places among those that it uses."""

    def __init__(self, buckets: Tensor) -> None:
        self.used = slice(int(buckets.min()), int(buckets.max()) + 1)
        self.index = buckets - self.used.start
        self.turned = self.index.T.contiguous()


@dataclass
class Positions:
    """One layer's embeddings of distance, as queries and as keys: (heads, 2 * span, head width)."""

    queries: Tensor
    keys: Tensor

    def scores(self, queries: Tensor, keys: Tensor, distances: Distances) -> Tensor:
        """Disentangled attention, unscaled: (..., heads, tokens, tokens)."""
        shape = *queries.shape[:-1], -1
        of_keys, of_queries = (each[:, distances.used].to(queries.dtype) for each in (self.keys, self.queries))
        content_to_position = torch.einsum(_BY_HEAD, queries, of_keys).gather(-1, distances.index.expand(shape))
        position_to_content = torch.einsum(_BY_HEAD, keys, of_queries).gather(-1, distances.turned.expand(shape))
        return (queries @ keys.mT).add_(content_to_position).add_(position_to_content.mT)


def layer_positions(deberta: Any) -> list[Positions]:
    distances, found = deberta.encoder.get_rel_embedding(), []
    for layer in deberta.encoder.layer:
        own = layer.attention.self
        sides = (F.linear(distances, each.weight.to(distances), each.bias) for each in (own.query_proj, own.key_proj))
        found.append(Positions(*(side.view(len(side), own.num_attention_heads, -1).transpose(0, 1) for side in sides)))
    return found


class _Layer:
    def __init__(self, layer: Any, weights: Weights) -> None:
        own, dense = layer.attention.self, weights.dense
        self.qkv, self.heads = dense(own.query_proj, own.key_proj, own.value_proj), own.num_attention_heads
        self.by_head, self.kept = weights.by_head, weights.kept
        self.scale = (3 * own.attention_head_size) ** -0.5
        self.output, self.norm = dense(layer.attention.output.dense), layer.attention.output.LayerNorm
        self.widen, self.activation = dense(layer.intermediate.dense), layer.intermediate.intermediate_act_fn
        self.narrow, self.last_norm = dense(layer.output.dense), layer.output.LayerNorm

    def project(self, states: Tensor) -> Tensor:
        """(tokens, 3, heads, head width)"""
        return self.qkv(states).view(len(states), 3, self.heads, -1)

    def finish(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self.norm(states + self.output(attended.flatten(1)))
        return self.last_norm(states + self.narrow(self.activation(self.widen(states))))


class Deberta:
    def __init__(self, deberta: Any, weights: Weights, positions: list[Positions]) -> None:
        self.embeddings, self.encoder, self.positions = deberta.embeddings, deberta.encoder, positions
        self.layers, self.device = [_Layer(layer, weights) for layer in deberta.encoder.layer], deberta.device

    def _embed(self, rows: Sequence[list[int]]) -> Tensor:
        tokens = torch.tensor([token for ids in rows for token in ids], device=self.device)
        norm = self.embeddings.LayerNorm
        return norm(self.embeddings.word_embeddings(tokens).to(norm.weight.dtype))

    def _buckets(self, distances: Tensor) -> Tensor:
        span = self.encoder.position_buckets
        buckets = make_log_bucket_position(distances, span, self.encoder.max_relative_positions).long()
        return (buckets + span).clamp(0, 2 * span - 1).to(self.device)

    def read(self, rows: Sequence[list[int]]) -> list[Story]:
        """For rows of `[CLS] story [SEP]`. Questions bring their own of those two."""
        states, lengths = self._embed(rows), [len(ids) for ids in rows]
        places = torch.arange(max(lengths))
        buckets = self._buckets(places[:, None] - places)
        distances = [Distances(buckets[:length, :length]) for length in lengths]
        stories: list[Story] = [[] for _ in rows]
        for layer, positions in zip(self.layers, self.positions, strict=True):
            projected = layer.project(states).split(lengths)
            for story, own in zip(stories, projected, strict=True):
                story.append(layer.kept(own[1:-1, 1:].permute(1, 2, 0, 3)))
            if layer is not self.layers[-1]:
                attended = [
                    (positions.scores(queries, keys, own).mul_(layer.scale).softmax(-1) @ values).transpose(0, 1)
                    for (queries, keys, values), own in zip(map(layer.by_head, projected), distances, strict=True)
                ]
                states = layer.finish(states, torch.cat([own.to(projected[0].dtype) for own in attended]))
        return stories

    def ask(self, stories: Sequence[Story], questions: Sequence[Sequence[list[int]]]) -> Tensor:
        """The `[CLS]` state (questions, width) of each story's rows of `[CLS] [SEP] text [SEP]`."""
        rows, counts = [ids for own in questions for ids in own], [sum(map(len, own)) for own in questions]
        real = pad_sequence([torch.ones(len(ids), dtype=torch.bool) for ids in rows], batch_first=True).to(self.device)
        places = torch.tensor([0, *range(_FIRST_SEPARATOR, _FIRST_SEPARATOR + real.shape[1] - 1)])
        distances = Distances(self._buckets(places[:, None] - places))
        to_story = self._buckets(torch.where(places == 0, _FIRST_TO_STORY, _REST_TO_STORY)).expand_as(real)[real]
        slots = (real.flatten().cumsum(0) - 1).view_as(real)  # The token in each place. Padding repeats the last.

        states = self._embed(rows)
        for depth, (layer, positions) in enumerate(zip(self.layers, self.positions, strict=True)):
            qkv = layer.project(states)
            padded = qkv.index_select(0, slots.flatten()).view(*slots.shape, *qkv.shape[1:]).permute(2, 0, 3, 1, 4)
            within = positions.scores(padded[0], padded[1], distances).masked_fill(~real[:, None, None], -torch.inf)
            # q.k + q.Pk + Pq.k, where the distance depends on the query alone
            queries = qkv[:, 0].transpose(0, 1)
            offsets = (queries * positions.keys[:, to_story]).sum(-1, keepdim=True)
            parts = zip(
                stories,
                (queries + positions.queries[:, to_story]).split(counts, dim=1),
                (within.transpose(0, 1)[:, real] - offsets).split(counts, dim=1),
                strict=True,
            )
            from_story, own_shares = [], []
            for story, shifted, own in parts:
                keys, values = story[depth].to(queries.dtype)
                shares = (torch.cat([shifted @ keys.mT, own], dim=2) * layer.scale).softmax(-1)
                from_story.append(shares[..., : keys.shape[1]] @ values)
                own_shares.append(shares[..., keys.shape[1] :])
            from_self = (torch.cat(own_shares, dim=1)[:, slots].transpose(0, 1) @ padded[2]).transpose(1, 2)[real]
            needed = slots[:, 0] if layer is self.layers[-1] else slice(None)
            states = layer.finish(states[needed], (torch.cat(from_story, dim=1).transpose(0, 1) + from_self)[needed])
        return states
