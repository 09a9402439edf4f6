"""The passes that `forward` is made of. They use the live weights and the whole vocabulary, never the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import ModelOutput

from ..processing.processor import IGNORED, HeadlineProcessor
from .layers.adapters import (
    SHARED,
    AdapterWeights,
    LiveWeights,
    style_weights,
)
from .layers.bart import Decoder, Encoder, EncoderOutputs, Line
from .layers.heads import LengthEmbedding

_NO_EFFECT = ("decoder_attention_mask", "use_cache")  # The decoder is causal, and `forward` keeps no cache.


@dataclass
class HeadlineOutput(ModelOutput):
    """The `loss`, the `logits` (rows, length, vocabulary), and by name the `terms` that the loss is made of."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    terms: dict[str, Tensor] | None = None


@dataclass
class Target:
    """A line that the decoder reads while it trains. Its states from `first` on are the ones that predict."""

    line: Line
    shares: AdapterWeights
    limit_id: int = 0
    first: int = 1


class TeacherForcingMixin:
    backbone: Any
    config: Any
    processor: HeadlineProcessor
    length_embedding: LengthEmbedding
    training: bool

    def _causal_targets(
        self, rows: int, labels: Tensor | None, inputs: Tensor | None, style_ids: Any = None, limit_ids: Any = None
    ) -> list[Target]:
        """`inputs` are the `labels` shifted right, unless they are given. Either may have `<s>` or leave it out."""
        (start, opening), pad = self.processor.decoder_prompt, self.config.pad_token_id
        if inputs is None:
            inputs = F.pad(torch.zeros(rows, 0).long() if labels is None else labels[:, :-1], (1, 0), value=start)
        lines = inputs.masked_fill(inputs == IGNORED, pad).tolist()
        if labels is not None:  # Nothing after the last label is computed.
            lengths = (labels != IGNORED).flip(1).cumsum(1).bool().sum(1).clamp(min=1).tolist()
            lines = [line[:length] for line, length in zip(lines, lengths, strict=True)]
        styles, limits = ([0] * rows if ids is None else ids.tolist() for ids in (style_ids, limit_ids))
        targets = []
        for row, (line, style, limit) in enumerate(zip(lines, styles, limits, strict=True)):
            lacks = line[1:2] != [opening]
            tokens = [start, *[opening] * lacks, *line[1:]]
            targets.append(Target(Line(row, tokens), style_weights(self.config, style), limit, int(lacks)))
        return targets

    def _live(self, shares: Sequence[AdapterWeights], lengths: Sequence[int], device: torch.device) -> LiveWeights:
        return LiveWeights(shares, lengths, device, self.config.dropout * self.training)

    def _encode(self, input_ids: Tensor, attention_mask: Tensor | None) -> list[EncoderOutputs]:
        """z = Enc(x) for each row, for training. An article that several rows have is encoded once."""
        mask = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        rows, room = (
            [ids[own].tolist() for ids, own in zip(input_ids, mask, strict=True)],
            self.processor.max_article_tokens,
        )
        rows = [ids if len(ids) <= room else [*ids[: room - 1], ids[-1]] for ids in rows]
        unique = [ids for place, ids in enumerate(rows) if rows.index(ids) == place]
        weights = self._live([{SHARED: 1.0}], [sum(map(len, unique))], input_ids.device)
        articles = Encoder(self.backbone.model, weights)(unique)
        return [articles[unique.index(ids)] for ids in rows]

    def _decode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        targets: Sequence[Target],
        encoder_outputs: list[EncoderOutputs] | None = None,
        **unused: Any,
    ) -> tuple[list[EncoderOutputs], list[Tensor]]:
        """For training, in one pass: every row's z, and every target's states (length, width)."""
        given = {name for name, value in unused.items() if value is not None and value is not False}
        if refused := given - set(_NO_EFFECT):
            raise ValueError(f"forward does not take {min(refused)}.")
        encoded = encoder_outputs or self._encode(input_ids, attention_mask)
        lines = [replace(each.line, article=id(encoded[each.line.article])) for each in targets]
        weights = self._live([each.shares for each in targets], [len(line.tokens) for line in lines], input_ids.device)
        limits = self.length_embedding([each.limit_id for each in targets for _ in each.line.tokens])
        decoder = Decoder(self.backbone.model.decoder, weights, self.config.seals_prompt)
        states = decoder.read({id(each): each for each in encoded}, lines, limits)
        return encoded, [own[each.first :] for own, each in zip(states, targets, strict=True)]

    def _logits(self, states: Tensor) -> Tensor:
        return self.backbone.lm_head(states) + self.backbone.final_logits_bias.float()

    @staticmethod
    def _padded(logits: Tensor, states: Sequence[Tensor], labels: Tensor | None) -> tuple[Tensor, Tensor]:
        """Packed `logits` as (rows, length, vocabulary), with zeros for padding, and the mask of the places filled."""
        lengths = torch.tensor([*map(len, states)], device=logits.device)
        filled = torch.arange(int(lengths.max()) if labels is None else labels.shape[1]).to(lengths) < lengths[:, None]
        return logits.new_zeros(*filled.shape, logits.shape[1]).index_put_((filled,), logits), filled
