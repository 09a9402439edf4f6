"""A writer's merged encoder, decoder and output layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ...processing.processor import HeadlineProcessor
from ...processing.text import batches_of
from ..layers.adapters import SHARED, AdapterWeights, style_adapter
from ..layers.bart import Decoder, Encoder, EncoderOutputs
from .merged import ENCODER, MergedWeights, PartCache
from .mixed import MixedWeights
from .shortlist import CommonTokens

TOKENS_PER_BATCH = 1024  # More would fall out of the processor's cache.


@dataclass
class Engine:
    backbone: Any
    processor: HeadlineProcessor
    parts: PartCache
    int8: bool
    seals_prompt: bool

    def _merged(self, shares: AdapterWeights) -> MergedWeights:
        return MergedWeights(shares, self.int8, self.backbone.model.encoder.layernorm_embedding.weight.dtype)

    @property
    def encoder(self) -> Encoder:
        return self.parts.get(ENCODER, [ENCODER], lambda: Encoder(self.backbone.model, self._merged({SHARED: 1.0})))

    def weights(self, *shares: AdapterWeights) -> MixedWeights:
        """The decoder's, for one or several mixes of adapters. Plain's are the ones that are merged."""
        plain = {SHARED: 1.0, style_adapter(0): 1.0}
        return MixedWeights(self.parts.get("decoder", plain, lambda: self._merged(plain)), shares, self.parts)

    def decoder(self, weights: MixedWeights) -> Decoder:
        return Decoder(self.backbone.model.decoder, weights, self.seals_prompt)

    def common_tokens(self, style_words: frozenset[str]) -> CommonTokens:
        processor = self.processor
        return self.parts.get(
            ("output", style_words),
            [SHARED],
            lambda: CommonTokens(processor, self.backbone, self.int8, style_words),
            depends_on=(processor.lexicon, processor.headline_words, processor.opening_words),
        )

    @torch.no_grad()
    def encode(self, rows: Sequence[list[int]]) -> list[EncoderOutputs]:
        """z = Enc(x), for token ids with no padding."""
        return [each for run in batches_of([*map(len, rows)], TOKENS_PER_BATCH) for each in self.encoder(rows[run])]
