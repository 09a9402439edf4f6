"""Keeps a model's merged encoder, decoders and output layer, and builds each again when its weights change."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from .bart import Decoder, Encoded, Encoder
from .batching import runs_of
from .shortlist import CommonPieces
from .voices import SHARED, Mix, owner, reads_article
from .weights import MergedWeights

if TYPE_CHECKING:
    from .voiced import VoicedModel

Part = TypeVar("Part")
_ENCODER = "encoder"
PARTS_KEPT = 12  # Each strength of a style is a decoder of its own.
TOKENS_AT_ONCE = 1024  # More would fall out of the processor's cache.


class Runtime:
    def __init__(self, model: "VoicedModel") -> None:
        self.model = model
        self.weights = [
            (_ENCODER if reads_article(name) else owner(name), weight)
            for name, weight in model.backbone.named_parameters()
        ]
        self.updates: Counter[str] = Counter()
        self.parts: dict[Any, tuple[Any, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "parts": {}}  # oneDNN's packed weights cannot be copied.

    def expect_update(self) -> None:
        """Note that the trainable voices are about to change. A fused optimiser's step leaves no trace on a tensor."""
        self.updates.update({voice for voice, weight in self.weights if weight.requires_grad})

    def _part(self, name: Any, voices: set[str], build: Callable[[], Part], depends_on: Any = None) -> Part:
        versions = [(weight.data_ptr(), weight._version) for voice, weight in self.weights if voice in voices]
        state = self.model.int8, versions, [self.updates[voice] for voice in sorted(voices)], depends_on
        built_from, part = self.parts.pop(name, (None, None))
        if built_from != state:
            with torch.no_grad():
                part = build()
        self.parts[name] = state, part
        if len(self.parts) > PARTS_KEPT:
            del self.parts[next(iter(self.parts))]
        return part

    def _merged(self, mix: Mix) -> MergedWeights:
        return MergedWeights(mix, self.model.int8, self.model.backbone.model.encoder.layernorm_embedding.weight.dtype)

    @property
    def encoder(self) -> Encoder:
        bart = self.model.backbone.model
        return self._part(_ENCODER, {_ENCODER}, lambda: Encoder(bart, self._merged({SHARED: 1.0})))

    def decoder(self, voices: Mix) -> Decoder:
        mix = {SHARED: 1.0, **{voice: share for voice, share in voices.items() if share}}
        stack = self.model.backbone.model.decoder
        return self._part(tuple(mix.items()), {*mix}, lambda: Decoder(stack, self._merged(mix), self.model.sealed))

    def common_pieces(self, style_words: frozenset[str]) -> CommonPieces:
        model, processor = self.model, self.model.processor

        def output_rows(token_ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            weight, bias = model.output_rows(token_ids)
            return weight.to(bias.dtype), bias  # Training may have halved the weights alone.

        def build() -> CommonPieces:
            return CommonPieces(processor, output_rows, model.blank_ids, model.int8, style_words)

        words = processor.lexicon, processor.headline_words, processor.opening_words
        return self._part(("output", style_words), {SHARED}, build, words)

    @torch.no_grad()
    def encode(self, rows: Sequence[list[int]]) -> list[Encoded]:
        """z = Enc(x), for token ids with no padding."""
        if not rows:
            return []
        with torch.autocast(self.model.device.type, enabled=False):
            encoder = self.encoder
            return [each for run in runs_of([*map(len, rows)], TOKENS_AT_ONCE) for each in encoder(rows[run])]
