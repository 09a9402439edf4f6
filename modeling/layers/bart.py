"""BART's encoder and decoder, for writing and for training.

The tokens of all articles lie in one (tokens, width) matrix with no padding, and attention runs article by article. So
no work is spent on padding, and no figure depends on the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .adapters import Weights, autocast_input
from .past import Past

PROMPT_LENGTH = 2  # `</s><s>`, with which BART's decoder was pre-trained to start


@dataclass
class Line:
    """What the decoder reads for one headline or template, from the prompt on."""

    article: Any  # its key among the articles that are read
    tokens: list[int]
    causal: bool = True


@dataclass
class EncoderOutputs:
    """The paper's z for one article, with the keys and values that every style reads."""

    ids: list[int]
    states: Tensor  # (tokens, width)
    keys_values: list[tuple[Tensor, Tensor]]  # per decoder layer, (heads, tokens, head width)
    focus: Tensor | None = None  # (1, tokens), added to the scores of attention to it


def attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Each is (heads, tokens, head width). `mask` is added to the scores."""
    if not queries.is_cpu:
        mask = None if mask is None else mask.to(queries.dtype)
        return F.scaled_dot_product_attention(queries[None], keys[None], values[None], mask)[0]
    # On a CPU the fused kernel is slower, and its gradient five times so.
    scores = torch.bmm(queries * queries.shape[-1] ** -0.5, keys.to(queries.dtype).mT)
    return torch.bmm((scores if mask is None else scores + mask.to(scores.dtype)).softmax(-1), values.to(queries.dtype))


class _Layer:
    def __init__(self, layer: Any, weights: Weights) -> None:
        own, dense, self.dropout = layer.self_attn, weights.dense, weights.dropout
        self.heads, self.activation = own.num_heads, layer.activation_fn
        self.by_head, self.kept = weights.by_head, weights.kept
        self.own_norm, self.last_norm = weights.norm(layer.self_attn_layer_norm), weights.norm(layer.final_layer_norm)
        self.qkv, self.own_output = dense(own.q_proj, own.k_proj, own.v_proj), dense(own.out_proj)
        self.widen, self.narrow = dense(layer.fc1), dense(layer.fc2)
        if cross := getattr(layer, "encoder_attn", None):
            self.query, self.cross_output = dense(cross.q_proj), dense(cross.out_proj)
            self.cross_norm = weights.norm(layer.encoder_attn_layer_norm)

    def _add(self, states: Tensor, change: Tensor) -> Tensor:
        return states + (F.dropout(change, self.dropout) if self.dropout else change)

    def attend_within(self, states: Tensor, rows: list[int], masks: Sequence[Tensor | None]) -> Tensor:
        """Self-attention among the `rows` tokens of each article, as far as its (tokens, tokens) mask allows."""
        outputs = []
        for qkv, mask in zip(self.qkv(states).split(rows), masks, strict=True):
            queries, keys, values = self.by_head(qkv.view(len(qkv), 3, self.heads, -1))
            outputs.append(attention(queries, keys, values, mask).transpose(0, 1).to(qkv.dtype))
        return self.own_norm(self._add(states, self.own_output(torch.cat(outputs).flatten(1))))

    def attend_to_past(self, states: Tensor, past: Past, depth: int) -> Tensor:
        """Self-attention for one new token a row."""
        qkv = self.qkv(states).view(len(states), 3, self.heads, -1)
        output = past.attend(depth, self.kept(qkv)).to(qkv.dtype)
        return self.own_norm(self._add(states, self.own_output(output)))

    def attend_to_articles(self, states: Tensor, rows: list[int], keys_values: Sequence[Any]) -> Tensor:
        """All `rows` of an article query one copy of its keys and values."""
        queries = self.query(states).view(len(states), self.heads, -1).transpose(0, 1).split(rows, dim=1)
        outputs = [attention(own, *pair).transpose(0, 1) for own, pair in zip(queries, keys_values, strict=True)]
        return self.cross_norm(self._add(states, self.cross_output(torch.cat(outputs).flatten(1))))

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.last_norm(self._add(states, self.narrow(self.activation(self.widen(states)))))


class _Stack:
    def __init__(self, stack: Any, weights: Weights) -> None:
        self.stack, self.layers = stack, [_Layer(layer, weights) for layer in stack.layers]
        self.device, self.dropout = stack.layernorm_embedding.weight.device, weights.dropout

    def embed(self, tokens: Sequence[int], positions: Sequence[int], extra: Tensor | float = 0.0) -> Tensor:
        places, norm = self.stack.embed_positions, self.stack.layernorm_embedding
        words = self.stack.embed_tokens(torch.tensor(tokens, device=self.device))
        states = words + places.weight[torch.tensor(positions, device=self.device) + places.offset] + extra
        return F.dropout(norm(states.to(norm.weight.dtype)), self.dropout)

    def embed_lines(self, lines: Sequence[list[int]], extra: Tensor | float = 0.0) -> Tensor:
        positions = [place for line in lines for place in range(len(line))]
        return self.embed([token for line in lines for token in line], positions, extra)


class Encoder(_Stack):
    def __init__(self, bart: Any, weights: Weights) -> None:
        super().__init__(bart.encoder, weights)
        attentions = [layer.encoder_attn for layer in bart.decoder.layers]
        self.keys_values = [weights.dense(each.k_proj, each.v_proj) for each in attentions]
        self.heads, self.kept = attentions[0].num_heads, weights.kept

    def states(self, rows: Sequence[list[int]]) -> Tensor:
        """(all tokens, width)"""
        states, lengths = self.embed_lines(rows), [len(ids) for ids in rows]
        for layer in self.layers:
            states = layer.feed_forward(layer.attend_within(states, lengths, [None] * len(rows)))
        return states

    def __call__(self, rows: Sequence[list[int]]) -> list[EncoderOutputs]:
        states, lengths = self.states(rows), [len(ids) for ids in rows]
        encoded = [EncoderOutputs(ids, own, []) for ids, own in zip(rows, states.split(lengths), strict=True)]
        for project in self.keys_values:
            for each, pairs in zip(encoded, project(states).split(lengths), strict=True):
                keys, values = self.kept(pairs.view(len(pairs), 2, self.heads, -1).permute(1, 2, 0, 3))
                each.keys_values.append((keys, values))
        return encoded


class Decoder(_Stack):
    """With `seals_prompt`, the prompt never sees later tokens, even where the rest of its line does."""

    def __init__(self, stack: Any, weights: Weights, seals_prompt: bool) -> None:
        super().__init__(stack, weights)
        self.sealed = PROMPT_LENGTH * seals_prompt

    def _mask(self, lines: Sequence[Line]) -> Tensor:
        """(tokens, tokens): a token sees its own line, and in a causal one only what came before."""
        squares = [torch.ones(len(line.tokens), len(line.tokens), dtype=torch.bool) for line in lines]
        for line, square in zip(lines, squares, strict=True):
            square[: len(square) if line.causal else self.sealed].tril_()
        return torch.where(torch.block_diag(*squares), 0.0, -torch.inf).to(self.device)

    def read(self, articles: Any, lines: Sequence[Line], extra: Tensor | float) -> list[Tensor]:
        """Each line's states (length, width). Neighbours with one article share their attention to it."""
        blocks = [(articles[number], self._mask([*own])) for number, own in groupby(lines, lambda line: line.article)]
        rows, states = [len(mask) for _, mask in blocks], self.embed_lines([line.tokens for line in lines], extra)
        for depth, layer in enumerate(self.layers):
            states = layer.attend_within(states, rows, [mask for _, mask in blocks])
            pairs = [[*map(autocast_input, each.keys_values[depth]), each.focus] for each, _ in blocks]
            states = layer.feed_forward(layer.attend_to_articles(states, rows, pairs))
        return list(states.split([len(line.tokens) for line in lines]))

    def step(
        self,
        articles: Sequence[EncoderOutputs],
        rows: list[int],
        tokens: list[int],
        parents: list[int],
        past: Past,
        extra: Tensor | float = 0.0,
    ) -> Tensor:
        """States (rows, width) for one more token a row. Row r goes on from row `parents[r]` of `past`, which grows."""
        states = self.embed(tokens, [past.length], extra)
        past.go_on(parents, len(tokens), self.layers[0].heads, self.device)
        for depth, layer in enumerate(self.layers):
            states = layer.attend_to_past(states, past, depth)
            states = layer.attend_to_articles(
                states, rows, [(*each.keys_values[depth], each.focus) for each in articles]
            )
            states = layer.feed_forward(states)
        return states
