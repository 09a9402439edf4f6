"""Encode a batch of texts once, then search them for headlines and measure headlines against them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..processing.claims import Claims
from ..processing.salient_words import Salience
from ..processing.spelling import Speller
from .bart import Encoded
from .search import BeamSearch
from .shortlist import CommonPieces, Shortlist
from .voices import Mix

if TYPE_CHECKING:
    from .voiced import VoicedModel

Line = tuple[int, list[int]]  # a source's number, and the tokens of a headline or template for it
TOKENS_AT_ONCE = 512


class Source:
    """One text that the encoder has read. The caller's `own_words` are theirs to answer for, and count as stated."""

    def __init__(
        self, model: "VoicedModel", common: CommonPieces, encoded: Encoded, own_words: Sequence[str], premise: str = ""
    ) -> None:
        self.model, self.common, self.encoded = model, common, encoded
        self.text = model.processor.decode(encoded.ids)
        self.premise = premise or self.text  # What its headlines are checked against.
        self.stated = ". ".join([self.text, *own_words])

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.stated, self.common.lexicon)

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist(self.common, self.stated, self.encoded.ids)

    @cached_property
    def claims(self) -> Claims:
        return Claims(self.premise)

    @cached_property
    def salience(self) -> Salience:
        if not self.model.config.has_salience:
            return Salience()
        vocabulary = self.model.processor.vocabulary
        return self.model.salience_head([vocabulary[token] for token in self.encoded.ids], self.encoded.states)


class Reader:
    """`premises` stand in for texts that are too little to check a headline against, such as single sentences."""

    def __init__(
        self, model: "VoicedModel", texts: Sequence[str], own_words: Sequence[str] = (), premises: Sequence[str] = ()
    ) -> None:
        self.model, self.common, self.own_words = model, model.runtime.common_pieces(frozenset()), own_words
        encoded = model.runtime.encode([model.processor.article_ids(text) for text in texts])
        self.sources = [
            Source(model, self.common, each, own_words, own) for each, own in zip_longest(encoded, premises)
        ]
        self.end = model.processor.tokenizer.eos_token_id

    def for_style(self, style: str) -> "Reader":
        """A reader of the same encoded texts that also knows the words of a taught `style`."""
        if not (words := self.model.processor.style_words.get(style)):
            return self
        reader = copy(self)
        reader.common = self.model.runtime.common_pieces(frozenset(words))
        reader.sources = [
            Source(self.model, reader.common, each.encoded, self.own_words, each.premise) for each in self.sources
        ]
        return reader

    def _log_probs(self, numbers: Sequence[int], states: Tensor, rows: list[int]) -> Iterator[Tensor]:
        """(rows, shortlist) for each source."""
        for number, own, logits in zip(
            numbers, states.split(rows), self.common.logits(states).split(rows), strict=True
        ):
            source = self.sources[number]
            yield self.model.next_log_probs(own, logits, source.encoded, source.shortlist)

    def _length_embedding(self, limit_id: int) -> Tensor:
        return self.model.length_embedding(torch.tensor([limit_id], device=self.model.device))

    def search(self, searches: Sequence[tuple[int, BeamSearch]], voices: Mix, limit_id: int = 0) -> None:
        """Run searches, each with its source's number, to their ends, with one decoder step for all of them."""
        decoder, extra = self.model.runtime.decoder(voices), self._length_embedding(limit_id)
        parents, past = list(range(len(searches))), []  # type: ignore[var-annotated]
        searches = sorted(searches, key=lambda pair: pair[0])
        while searches:
            rows: Counter[int] = Counter()
            for number, search in searches:
                rows[number] += len(search.alive)
            tokens = [token for _, search in searches for token in search.last_tokens()]
            encoded, counts = [self.sources[number].encoded for number in rows], [*rows.values()]
            states = decoder.step(encoded, counts, tokens, parents, past, extra)
            log_probs = dict(zip(rows, self._log_probs([*rows], states, counts), strict=True))
            parents, first_row = [], 0
            for number, search in searches:
                own, log_probs[number] = log_probs[number].tensor_split([len(search.alive)])
                parents += [first_row + row for row in search.advance(own)]
                first_row += len(own)
            searches = [(number, search) for number, search in searches if search.alive]

    def _groups(self, lines: Sequence[Line]) -> Iterator[dict[int, list[int]]]:
        """A few sources at a time, with the places of each one's lines."""
        group, size = defaultdict(list), 0
        for place in sorted(range(len(lines)), key=lambda place: lines[place][0]):
            group[lines[place][0]].append(place)
            if (size := size + len(lines[place][1])) >= TOKENS_AT_ONCE:
                yield group
                group, size = defaultdict(list), 0
        if group:
            yield group

    @torch.no_grad()
    def _predict(self, lines: Sequence[Line], voices: Mix, causal: bool, limit_id: int = 0) -> dict[int, Tensor]:
        """(tokens, shortlist) log-probabilities by a line's place: of all tokens if `causal`, else of blanks."""
        model, found = self.model, {}  # type: ignore[var-annotated]
        least = 0 if causal else model.processor.blank_ids[0]
        for group in self._groups(lines):
            targets = {place: [*lines[place][1], self.end] for places in group.values() for place in places}
            inputs = {place: model.with_prompt(tokens, causal) for place, tokens in targets.items()}
            blocks = [[inputs[place] for place in places] for places in group.values()]
            encoded, extra = [self.sources[number].encoded for number in group], self._length_embedding(limit_id)
            states = model.runtime.decoder(voices).read(encoded, blocks, [causal] * len(inputs), extra)
            chosen = {
                place: own[[at + 1 for at, token in enumerate(targets[place]) if token >= least]]
                for place, own in zip(inputs, states.split([*map(len, inputs.values())]), strict=True)
            }
            sizes = [[len(chosen[place]) for place in places] for places in group.values()]
            log_probs = self._log_probs([*group], torch.cat([*chosen.values()]), [*map(sum, sizes)])
            for places, own_sizes, own in zip(group.values(), sizes, log_probs, strict=True):
                found |= zip(places, own.split(own_sizes), strict=True)
        return found

    def log_likelihoods(self, lines: Sequence[Line], voices: Mix, limit_id: int = 0) -> list[float]:
        """log P of each whole headline."""
        found = self._predict(lines, voices, True, limit_id)
        return [
            sum(self.sources[number].shortlist.pick(found[place], range(len(tokens) + 1), [*tokens, self.end]))
            for place, (number, tokens) in enumerate(lines)
        ]

    def blank_log_probs(self, templates: Sequence[Line], voices: Mix) -> dict[int, Tensor]:
        """(blanks, shortlist) by the template's place, seeing both sides of each blank."""
        return self._predict(templates, voices, causal=False)
