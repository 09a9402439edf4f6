"""PORL-HG's way: rewrite the extractor's sentence, or its next choice if every rewrite is doubtful."""

from collections.abc import Sequence
from typing import Protocol

from ...processing.passages import evidence_for
from ..configuration import PLAIN
from .angles import sentence_order
from .decoding import View, Writer
from .generator import Result, as_result, find_headlines
from .options import HeadlineOptions
from .reranking import Candidate, best_distinct
from .taste import taste_of

SENTENCES_TRIED = 2


class Rewriter(Writer, Protocol):
    def sentence_probs(self, sentences: Sequence[list[int]]) -> list[float]: ...
    def popularity(self, headlines: Sequence[str]) -> list[float]: ...


def rewrite_best_sentences(model: Rewriter, stories: Sequence[str], options: HeadlineOptions) -> list[Result]:
    processor, wanted = model.processor, options.num_headlines
    openings = processor.batch_decode([processor.article_ids(story) for story in stories])
    judge = model.judge_session(openings)
    tastes, queues = taste_of(stories, judge, options.sober), []
    for story, opening in zip(stories, openings, strict=True):
        texts = processor.batch_decode(sentences := processor.sentence_ids(story))
        order = sentence_order(texts, model.sentence_probs(sentences), options.keywords)
        queues.append(list(dict.fromkeys([*(texts[place] for place in order[:SENTENCES_TRIED]), opening])))

    def popularity(headlines: list[str]) -> list[float]:
        return [model.config.popularity_rank_weight * model.popularity([text])[0] for text in headlines]

    chosen: list[list[Candidate]] = [[] for _ in stories]
    for attempt in range(SENTENCES_TRIED + 1):
        if short := [a for a, queue in enumerate(queues) if len(chosen[a]) < wanted and attempt < len(queue)]:
            texts, own_tastes = [queues[a][attempt] for a in short], [tastes[a] for a in short]
            premises = [evidence_for(queues[a][attempt], stories[a], openings[a]) for a in short]
            rewrites = find_headlines(model, texts, options, judge, own_tastes, premises, popularity=popularity)
            for a, text, found in zip(short, texts, rewrites, strict=True):
                for each in found.by_style[PLAIN]:
                    each.view = View(a, text)
                chosen[a] = best_distinct(found.by_style[PLAIN], wanted, 2, chosen[a])
    return [
        [
            as_result(each, PLAIN, story, taste, options)
            | {"sentence": each.view.sentence, "popularity": model.popularity([each.text])[0]}
            for each in own
        ]
        if len(own) == wanted
        else options.unmet(story, len(own))
        for story, own, taste in zip(stories, chosen, tastes, strict=True)
    ]
