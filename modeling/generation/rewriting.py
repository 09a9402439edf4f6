"""PORL-HG's way: rewrite the extractor's sentences, and then the article's opening if every rewrite is doubtful."""

from collections.abc import Sequence
from typing import Protocol

from ...processing.passages import evidence_for
from ...processing.salience import stems_of
from ...processing.sentences import split_sentences
from ..configuration import PLAIN
from .angles import fact_of, sentence_order
from .decoding import View, Writer
from .generator import Result, as_result, find_headlines
from .options import HeadlineOptions
from .reranking import Candidate, best_distinct
from .taste import taste_of

SENTENCES_TRIED = 2
LEAD_SENTENCES = 3

Attempt = tuple[str, list[str]]  # a text for the encoder, and the sentences of it to write from


class Rewriter(Writer, Protocol):
    def sentence_probs(self, sentences: Sequence[list[int]]) -> list[float]: ...


def in_context(sentences: Sequence[str], chosen: Sequence[int], opening: str) -> Attempt:
    """The article's `opening` if it has the `chosen` sentences, or else its lead followed by them."""
    picked = [sentences[place] for place in chosen]
    if all(text in opening for text in picked):
        return opening, picked
    return " ".join(sentences[place] for place in sorted({*range(len(sentences))[:LEAD_SENTENCES], *chosen})), picked


def _attempts(model: Rewriter, story: str, opening: str, options: HeadlineOptions) -> list[Attempt]:
    texts = model.processor.batch_decode(sentences := model.processor.sentence_ids(story))
    order = sentence_order(texts, model.sentence_probs(sentences), options.keywords)
    if not model.config.reads_context:
        alone = [texts[place] for place in order[:SENTENCES_TRIED]]
        return [(text, [""]) for text in dict.fromkeys([*alone, opening])]
    # The opening as a whole competes too, so a side detail wins only where it makes the better headline.
    text, picked = in_context(texts, order[: options.num_headlines], opening)
    return [(text, [*picked, ""]), *[(opening, [""])] * (text != opening)]


def _origin(candidate: Candidate, text: str) -> str:
    """The sentence that was chosen, or else the one of `text` that the headline reports."""
    sentences = split_sentences(text)
    return candidate.view.sentence or sentences[fact_of(candidate.text, [set(stems_of(each)) for each in sentences])]


def rewrite_best_sentences(model: Rewriter, stories: Sequence[str], options: HeadlineOptions) -> list[Result]:
    processor, wanted = model.processor, options.num_headlines
    openings = processor.batch_decode([processor.article_ids(story) for story in stories])
    judge = model.judge_session(openings)
    tastes = taste_of(stories, judge, options.sober)
    queues = [_attempts(model, story, opening, options) for story, opening in zip(stories, openings, strict=True)]
    chosen: list[list[Candidate]] = [[] for _ in stories]
    while short := [a for a, queue in enumerate(queues) if len(chosen[a]) < wanted and queue]:
        texts, sentences = zip(*(queues[a].pop(0) for a in short), strict=True)
        premises = [
            text if own[0] or text == openings[a] else evidence_for(text, stories[a], openings[a])
            for a, text, own in zip(short, texts, sentences, strict=True)
        ]
        rewrites = find_headlines(model, texts, options, judge, [tastes[a] for a in short], premises, sentences)
        for a, text, found in zip(short, texts, rewrites, strict=True):
            for each in found.by_style[PLAIN]:
                each.view = View(a, _origin(each, text))
            chosen[a] = best_distinct(found.by_style[PLAIN], wanted, 2, chosen[a])
    return [
        [
            as_result(model, each, PLAIN, story, taste, options)
            | {"sentence": each.view.sentence, "popularity": model.popularity([each.text])[0]}
            for each in own
        ]
        if len(own) == wanted
        else options.unmet(story, len(own))
        for story, own, taste in zip(stories, chosen, tastes, strict=True)
    ]
