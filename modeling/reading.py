"""Encode a batch of texts once, then search them for headlines and measure headlines against them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..processing.alignment import Aligner
from ..processing.salient_words import Salience
from ..processing.spelling import Speller
from .merged import Encoded, Mix
from .search import BeamSearch
from .shortlist import CommonPieces, Shortlist
from .voices import SUPPORT

if TYPE_CHECKING:
    from .voiced import VoicedModel

Line = tuple[int, list[int]]  # a source's number, and the tokens of a headline or template for it
TOKENS_AT_ONCE = 768


class Source:
    """One text that the encoder has read. The caller's `own_words` are theirs to answer for, and count as stated."""

    def __init__(self, model: "VoicedModel", common: CommonPieces, encoded: Encoded, own_words: Sequence[str]) -> None:
        self.model, self.common, self.encoded = model, common, encoded
        self.text = model.processor.decode(encoded.ids)
        self.stated = ". ".join([self.text, *own_words])
        vocabulary = model.processor.vocabulary
        self.pieces = [vocabulary[token] for token in encoded.ids]

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.stated, self.common.lexicon)

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist(self.common, self.stated, self.encoded.ids)

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.pieces)

    @cached_property
    def salience(self) -> Salience:
        fitted = self.model.config.has_salience
        return self.model.salience_head(self.pieces, self.encoded.states) if fitted else Salience()

    @cached_property
    def is_sober(self) -> bool:
        return self.model.sober_head.decide(self.text, self.encoded.states, self.model.config.sober_threshold)


class Reader:
    def __init__(self, model: "VoicedModel", rows: Sequence[list[int]], own_words: Sequence[str] = ()) -> None:
        self.model, self.common = model, model.runtime.common_pieces(frozenset())
        self.own_words = own_words
        self.sources = [Source(model, self.common, each, own_words) for each in model.runtime.encode(rows)]
        self.end, self.padding = model.processor.tokenizer.eos_token_id, model.processor.tokenizer.pad_token_id

    def for_style(self, style: str) -> "Reader":
        """A reader of the same encoded texts that also knows the words of a taught `style`."""
        if not (words := self.model.processor.style_words.get(style)):
            return self
        reader = copy(self)
        reader.common = self.model.runtime.common_pieces(frozenset(words))
        reader.sources = [Source(self.model, reader.common, each.encoded, self.own_words) for each in self.sources]
        return reader

    def _log_probs(self, numbers: Sequence[int], states: Tensor, rows: list[int]) -> Iterator[Tensor]:
        """(rows, shortlist) for each source."""
        for number, own, logits in zip(
            numbers, states.split(rows), self.common.logits(states).split(rows), strict=True
        ):
            source = self.sources[number]
            yield self.model.next_log_probs(own, logits, source.encoded, source.shortlist)

    def search(self, searches: dict[int, BeamSearch], voices: Mix) -> None:
        """Run each source's search to its end, with one decoder step for all of them."""
        decoder, past = self.model.runtime.decoder(voices), []  # type: ignore[var-annotated]
        parents, rows = list(range(len(searches))), [1] * len(searches)
        for token in self.model.decoder_prompt:
            states = decoder.step([self.sources[n].encoded for n in searches], rows, [token] * len(rows), parents, past)
        while True:
            parents, first_row = [], 0
            for search, log_probs in zip(searches.values(), self._log_probs([*searches], states, rows), strict=True):
                parents += [first_row + row for row in search.advance(log_probs)]
                first_row += len(log_probs)
            if not (searches := {number: search for number, search in searches.items() if search.alive}):
                return
            rows = [len(search.alive) for search in searches.values()]
            tokens = [prefix.tokens[-1] for search in searches.values() for prefix in search.alive]
            states = decoder.step([self.sources[n].encoded for n in searches], rows, tokens, parents, past)

    def _padded(self, rows: Sequence[list[int]], filler: int) -> Tensor:
        length = max(map(len, rows))
        return torch.tensor([row + [filler] * (length - len(row)) for row in rows], device=self.model.device)

    def _blocks(self, lines: Sequence[Line]) -> Iterator[dict[int, tuple[list[int], Tensor]]]:
        """A few sources at a time: the places of each one's lines, and the lines with `</s>` and padding."""
        places, group, size = defaultdict(list), {}, 0
        for place, (number, _) in enumerate(lines):
            places[number].append(place)
        for number, own in places.items():
            group[number] = own, self._padded([[*lines[place][1], self.end] for place in own], self.padding)
            if (size := size + group[number][1].numel()) >= TOKENS_AT_ONCE:
                yield group
                group, size = {}, 0
        if group:
            yield group

    def _predict(self, lines: Sequence[Line], voices: Mix, causal: bool) -> Iterator[tuple[int, Tensor]]:
        """Each line's place and (tokens, shortlist) log-probabilities: of all tokens if `causal`, else of blanks."""
        model, first_blank = self.model, self.model.processor.blank_ids[0]
        for group in self._blocks(lines):
            blocks = [block for _, block in group.values()]
            inputs = [model.with_prompt(block, causal) for block in blocks]
            states = model.runtime.decoder(voices).read([self.sources[n].encoded for n in group], inputs, causal)
            wanted = [block != self.padding if causal else block >= first_blank for block in blocks]
            chosen = [own[:, 1 : mask.shape[1] + 1][mask] for own, mask in zip(states, wanted, strict=True)]
            log_probs = self._log_probs([*group], torch.cat(chosen), [len(own) for own in chosen])
            for (places, _), mask, own in zip(group.values(), wanted, log_probs, strict=True):
                yield from zip(places, own.split(mask.sum(1).tolist()), strict=True)

    def log_likelihoods(self, lines: Sequence[Line], voices: Mix) -> list[float]:
        """log P of each whole headline."""
        totals = [0.0] * len(lines)
        for place, log_probs in self._predict(lines, voices, causal=True):
            number, tokens = lines[place]
            totals[place] = sum(
                self.sources[number].shortlist.pick(log_probs, range(len(log_probs)), [*tokens, self.end])
            )
        return totals

    def blank_log_probs(self, templates: Sequence[Line], voices: Mix) -> dict[int, Tensor]:
        """(blanks, shortlist) by the template's place, seeing both sides of each blank."""
        return dict(self._predict(templates, voices, causal=False))

    def supports(self, lines: Sequence[Line]) -> list[float]:
        """The support scorer's probability that each headline is true and well formed."""
        model, vocabulary, chances = self.model, self.model.processor.vocabulary, [0.0] * len(lines)
        for group in self._blocks(lines):
            marks = []
            for number, (places, _) in group.items():
                aligner = self.sources[number].aligner
                steps = [[*aligner.steps([vocabulary[token] for token in lines[place][1]]), 0] for place in places]
                marks.append(model.support_head.marks(self._padded(steps, 0)).flatten(0, 1))
            inputs = [model.with_prompt(block, causal=False) for _, block in group.values()]
            encoded = [self.sources[number].encoded for number in group]
            states = model.runtime.decoder({SUPPORT: 1.0}).read(encoded, inputs, False, torch.cat(marks))
            for (places, block), own in zip(group.values(), states, strict=True):
                found = model.support_head.support(own, block != self.padding).sigmoid().tolist()
                for place, chance in zip(places, found, strict=True):
                    chances[place] = chance
        return chances
