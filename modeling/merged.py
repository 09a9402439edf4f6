"""BART's encoder and decoder for writing, with one mix of voices merged into their weights.

The tokens of all articles lie in one (rows, width) matrix with no padding between articles, and attention runs article
by article. So no work is spent on padding, and no figure depends on the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .dense import Dense
from .layers import StyleLayerNorm
from .voices import merged_weight

Mix = dict[str, float]


@dataclass
class Encoded:
    """The paper's z for one article, with the keys and values that every voice reads."""

    ids: list[int]
    states: Tensor  # (tokens, width)
    keys_values: list[tuple[Tensor, Tensor]]  # per decoder layer, (1, heads, tokens, head width)


def _dense(linears: Sequence[Any], mix: Mix, like: Tensor, int8: bool) -> Dense:
    weight = torch.cat([merged_weight(linear, mix) for linear in linears])
    return Dense(weight.to(like), torch.cat([linear.bias for linear in linears]).to(like), int8)


class _Norm:
    gain: Tensor
    bias: Tensor

    def __init__(self, norm: Any, mix: Mix) -> None:
        self.gain, self.bias = norm.mixed(mix) if isinstance(norm, StyleLayerNorm) else (norm.weight, norm.bias)

    def __call__(self, states: Tensor) -> Tensor:
        return F.layer_norm(states, self.gain.shape, self.gain, self.bias)


class _Layer:
    def __init__(self, layer: Any, mix: Mix, int8: bool) -> None:
        def dense(*linears: Any) -> Dense:
            return _dense(linears, mix, self.last_norm.gain, int8)

        own = layer.self_attn
        self.heads, self.activation = own.num_heads, layer.activation_fn
        self.own_norm, self.last_norm = _Norm(layer.self_attn_layer_norm, mix), _Norm(layer.final_layer_norm, mix)
        self.qkv, self.own_output = dense(own.q_proj, own.k_proj, own.v_proj), dense(own.out_proj)
        self.widen, self.narrow = dense(layer.fc1), dense(layer.fc2)
        if cross := getattr(layer, "encoder_attn", None):
            self.query, self.cross_output = dense(cross.q_proj), dense(cross.out_proj)
            self.cross_norm = _Norm(layer.encoder_attn_layer_norm, mix)

    def attend_within(self, states: Tensor, blocks: Sequence[Tensor], causal: bool) -> Tensor:
        """Self-attention. A block is one article's (sequences, length) mask of the tokens that are not padding."""
        outputs = []
        for qkv, real in zip(self.qkv(states).split([block.numel() for block in blocks]), blocks, strict=True):
            queries, keys, values = qkv.view(*real.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            mask = None if causal or len(real) == 1 else real[:, None, None]
            output = F.scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
            outputs.append(output.transpose(1, 2).reshape(real.numel(), -1))
        return self.own_norm(self.own_output(torch.cat(outputs)).add_(states))

    def attend_to_past(self, states: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        """Self-attention for one new token a row. `past` is (rows, 2, heads, length, head width)."""
        qkv = self.qkv(states).view(len(states), 3, self.heads, 1, -1)
        past = qkv[:, 1:] if past is None else torch.cat([past, qkv[:, 1:]], dim=3)
        output = F.scaled_dot_product_attention(qkv[:, 0], past[:, 0], past[:, 1])
        return self.own_norm(self.own_output(output.reshape_as(states)).add_(states)), past

    def attend_to_articles(self, states: Tensor, rows: list[int], keys_values: Sequence[Any]) -> Tensor:
        """All `rows` of an article query one copy of its keys and values."""
        queries = self.query(states).view(1, len(states), self.heads, -1).transpose(1, 2).split(rows, dim=2)
        outputs = [F.scaled_dot_product_attention(own, *pair) for own, pair in zip(queries, keys_values, strict=True)]
        output = torch.cat([each.transpose(1, 2) for each in outputs], dim=1)
        return self.cross_norm(self.cross_output(output.view_as(states)).add_(states))

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.last_norm(self.narrow(self.activation(self.widen(states))).add_(states))


class _Stack:
    def __init__(self, stack: Any, mix: Mix, int8: bool) -> None:
        self.stack, self.layers = stack, [_Layer(layer, mix, int8) for layer in stack.layers]
        self.device = stack.layernorm_embedding.weight.device

    def embed(self, tokens: Tensor, positions: Tensor | int, extra: Tensor | float = 0.0) -> Tensor:
        places, norm = self.stack.embed_positions, self.stack.layernorm_embedding
        words = self.stack.embed_tokens(tokens).to(norm.weight.dtype)
        return norm(words + places.weight[positions + places.offset] + extra)


class MergedEncoder(_Stack):
    def __init__(self, bart: Any, mix: Mix, int8: bool) -> None:
        super().__init__(bart.encoder, mix, int8)
        attentions = [layer.encoder_attn for layer in bart.decoder.layers]
        projections = [linear for each in attentions for linear in (each.k_proj, each.v_proj)]
        self.keys_values = _dense(projections, mix, bart.encoder.layernorm_embedding.weight, int8)
        self.shape = len(attentions), 2, 1, attentions[0].num_heads, -1

    def states(self, rows: Sequence[list[int]]) -> Tensor:
        """(all tokens, width)"""
        blocks = [torch.ones(1, len(ids), dtype=torch.bool) for ids in rows]
        tokens = torch.tensor([token for ids in rows for token in ids], device=self.device)
        states = self.embed(tokens, torch.cat([torch.arange(len(ids), device=self.device) for ids in rows]))
        for layer in self.layers:
            states = layer.feed_forward(layer.attend_within(states, blocks, causal=False))
        return states

    def __call__(self, rows: Sequence[list[int]]) -> list[Encoded]:
        states, lengths, encoded = self.states(rows), [len(ids) for ids in rows], []
        for ids, own, pairs in zip(rows, states.split(lengths), self.keys_values(states).split(lengths), strict=True):
            by_layer = pairs.view(len(ids), *self.shape).permute(1, 2, 3, 4, 0, 5).contiguous()
            encoded.append(Encoded(ids, own, [(keys, values) for keys, values in by_layer]))
        return encoded


class MergedDecoder(_Stack):
    def read(
        self, articles: Sequence[Encoded], blocks: Sequence[Tensor], causal: bool, extra: Tensor | float = 0.0
    ) -> list[Tensor]:
        """States (sequences, length, width) for each article's block of padded tokens (sequences, length)."""
        real, rows = [block != self.stack.padding_idx for block in blocks], [block.numel() for block in blocks]
        positions = [torch.arange(block.shape[1], device=self.device).repeat(len(block)) for block in blocks]
        states = self.embed(torch.cat([block.flatten() for block in blocks]), torch.cat(positions), extra)
        for depth, layer in enumerate(self.layers):
            states = layer.attend_within(states, real, causal)
            states = layer.attend_to_articles(states, rows, [each.keys_values[depth] for each in articles])
            states = layer.feed_forward(states)
        return [own.view(*block.shape, -1) for own, block in zip(states.split(rows), blocks, strict=True)]

    def step(
        self, articles: Sequence[Encoded], rows: list[int], tokens: list[int], parents: list[int], past: list[Any]
    ) -> Tensor:
        """States (rows, width) for one more token a row. Row r goes on from row `parents[r]` of `past`, which grows."""
        if not past:
            past += [None] * len(self.layers)
        position = 0 if past[0] is None else past[0].shape[3]
        states = self.embed(torch.tensor(tokens, device=self.device), position)
        index = torch.tensor(parents, device=self.device)
        for depth, layer in enumerate(self.layers):
            states, past[depth] = layer.attend_to_past(states, past[depth].index_select(0, index) if position else None)
            states = layer.attend_to_articles(states, rows, [each.keys_values[depth] for each in articles])
            states = layer.feed_forward(states)
        return states
