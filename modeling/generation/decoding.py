"""Encode a batch of texts once, then predict words from them and measure headlines against them."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import Any, Protocol

import torch
from torch import Tensor

from ...processing.claims import Claims
from ...processing.lexicon import LexiconConstraint, to_bytes
from ...processing.salience import Salience, stems_of
from ...processing.sentences import split_sentences
from ...processing.text import batches_of
from ..engine.bart import Engine
from ..engine.shortlist import CommonTokens, Shortlist
from ..layers.adapters import AdapterWeights
from ..layers.bart import EncoderOutputs, Line
from .judging import JudgeSession

FOCUS = 3.5  # In nats, added to the attention that a chosen sentence gets.
TOKENS_PER_BATCH = 512
# Articles' keys and values, at up to 90 kB a token, stay in memory until all are written. Each step reads the whole
# decoder, so a deeper one needs a larger batch to share that cost.
TOKENS_HELD_PER_LAYER, ROWS_PER_LAYER = 300, 16


class Writer(Protocol):
    """What generation needs of a model."""

    backbone: Any
    config: Any
    processor: Any
    download_options: dict[str, Any]
    length_embedding: Any
    salience_head: Any
    copy_head: Any

    def popularity(self, headlines: Sequence[str]) -> list[float]: ...
    def engine(self) -> Engine: ...
    def judge_session(self, premises: Iterable[str] = ()) -> JudgeSession | None: ...


def article_batches(model: Any, texts: Sequence[str]) -> list[slice]:
    """As many at a time as are worth their memory."""
    lengths = [min(len(text) // 4, model.processor.max_article_tokens) for text in texts]
    return batches_of(lengths, TOKENS_HELD_PER_LAYER * model.backbone.config.decoder_layers)


class Source:
    """One text that the encoder has read. The caller's `own_words` are theirs to answer for, and count as stated."""

    def __init__(
        self, model: Writer, common: CommonTokens, encoded: EncoderOutputs, own_words: Sequence[str], premise: str = ""
    ) -> None:
        self.model, self.common, self.encoded = model, common, encoded
        self.text = model.processor.decode(encoded.ids)
        self.premise = premise or self.text  # What its headlines are checked against.
        self.stated = ". ".join([self.text, *own_words])

    @cached_property
    def lexicon(self) -> LexiconConstraint:
        return LexiconConstraint(self.stated, self.common.lexicon)

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist(self.common, self.stated, self.encoded.ids)

    @cached_property
    def claims(self) -> Claims:
        return Claims(self.premise)

    @cached_property
    def sentence_stems(self) -> list[set[str]]:
        return [set(stems_of(sentence)) for sentence in split_sentences(self.text)]

    @cached_property
    def salience(self) -> Salience:
        head, vocabulary = self.model.salience_head, self.model.processor.vocabulary
        return head([vocabulary[token] for token in self.encoded.ids], self.encoded.states) if head else Salience()


@dataclass(frozen=True)
class View:
    """What one search reads: a source, with attention drawn to one `sentence` of it, or to none."""

    article: int
    sentence: str = ""


Draft = tuple[View, list[int]]  # with the tokens of a headline or template for it
Shares = AdapterWeights | list[AdapterWeights]  # for all drafts, or for each


class ArticleBatch:
    """`premises` stand in for texts that are too little to check a headline against."""

    def __init__(
        self, model: Writer, texts: Sequence[str], own_words: Sequence[str] = (), premises: Sequence[str] = ()
    ) -> None:
        self.model, self.engine, self.own_words = model, model.engine(), own_words
        self.common = self.engine.common_tokens(frozenset())
        encoded = self.engine.encode([model.processor.article_ids(text) for text in texts])
        self.sources = [
            Source(model, self.common, each, own_words, own) for each, own in zip_longest(encoded, premises)
        ]
        self.encoded = {View(number): each for number, each in enumerate(encoded)}

    def for_style(self, style: str) -> "ArticleBatch":
        """The same encoded texts, with the words of a taught `style` allowed too."""
        if not (words := self.model.processor.style_words.get(style)):
            return self
        batch = copy(self)
        batch.common = self.engine.common_tokens(frozenset(words))
        batch.sources = [
            Source(self.model, batch.common, each.encoded, self.own_words, each.premise) for each in self.sources
        ]
        return batch

    def focused(self, article: int, sentence: str) -> View:
        """The sentence keeps the states that it has in its context, so this needs no second pass of the encoder."""
        whole, view = self.sources[article].encoded, View(article, sentence)
        if sentence:
            tokens = [self.model.processor.vocabulary[token] for token in whole.ids]
            start, ends = "".join(tokens).find(spelt := to_bytes(sentence)), accumulate(map(len, tokens))
            inside = [start < end <= start + len(spelt) for end in ends]
            inside[0] = inside[-1] = True  # The heads that have nothing to look for rest on these.
            self.encoded[view] = replace(whole, focus=FOCUS * whole.states.new_tensor([inside]))
        return view

    def in_place_of(self, headlines: Sequence[tuple[int, str]]) -> list[View]:
        """Views in which the decoder reads a plain headline, and not its article, whose words it may still use."""
        views = [View(*pair) for pair in headlines]
        rows = [self.model.processor.article_ids(f"{view.sentence}.") for view in views]
        self.encoded.update(zip(views, self.engine.encode(rows), strict=True))
        return views

    def log_probs(self, views: Iterable[View], states: Tensor, counts: list[int]) -> Iterator[Tensor]:
        """(rows, shortlist) for each run of `counts` rows of `states`, which reads that view."""
        runs = zip(views, states.split(counts), self.common.logits(states).split(counts), strict=True)
        for view, own, common_logits in runs:
            source = self.sources[view.article]
            log_probs = source.shortlist.log_probs(own, common_logits)
            if self.model.copy_head:
                log_probs = self.model.copy_head(log_probs, own, source.encoded.states, source.shortlist.source_columns)
            yield log_probs

    @torch.no_grad()
    def _predict(self, drafts: Sequence[Draft], shares: Shares, causal: bool, limit_id: int) -> Iterator[Tensor]:
        """(tokens, shortlist) log-probabilities for each draft: of all its tokens if `causal`, else of its blanks."""
        if not drafts:
            return
        processor, extra = self.model.processor, self.model.length_embedding([limit_id])
        prompt, end = processor.decoder_prompt, [] if causal else [processor.tokenizer.eos_token_id]
        weights = self.engine.weights(*([shares] if isinstance(shares, dict) else shares))
        decoder = self.engine.decoder(weights)
        for run in batches_of([len(tokens) for _, tokens in drafts], TOKENS_PER_BATCH):
            lines = [Line(view, [*prompt, *tokens, *end], causal) for view, tokens in drafts[run]]
            sizes = [0] * run.start + [len(line.tokens) for line in lines]
            weights.lay_out(sizes + [0] * (len(drafts) - len(sizes)))
            # Both decoders predict a token from the place before it.
            states = [own[1:] for own in decoder.read(self.encoded, lines, extra)]
            if not causal:
                first_blank = processor.blank_ids[0]
                blanks = ([at for at, token in enumerate(own) if token >= first_blank] for _, own in drafts[run])
                states = [own[places] for own, places in zip(states, blanks, strict=True)]
            yield from self.log_probs([line.article for line in lines], torch.cat(states), [*map(len, states)])

    def log_likelihoods(self, drafts: Sequence[Draft], shares: Shares, limit_id: int = 0) -> list[float]:
        """log P of each whole headline."""
        end = self.model.processor.tokenizer.eos_token_id
        return [
            sum(self.sources[view.article].shortlist.pick(log_probs, range(len(tokens) + 1), [*tokens, end]))
            for (view, tokens), log_probs in zip(drafts, self._predict(drafts, shares, True, limit_id), strict=True)
        ]

    def blank_log_probs(self, templates: Sequence[Draft], shares: AdapterWeights) -> Iterator[Tensor]:
        """(blanks, shortlist) for each template, seeing both sides of each blank."""
        return self._predict(templates, shares, False, 0)
