"""PORL-HG's answer to a request: rewrite the extractor's sentence, or its next choice if every rewrite is doubtful."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..processing import form
from ..processing.passages import evidence_for
from .hearing import Hearing
from .ranking import Candidate, best_distinct
from .reading import Reader
from .request import PLAIN, Headline, Request
from .taste import taste_of
from .writer import Writer

if TYPE_CHECKING:
    from .modeling_porlhg import PORLHGForConditionalGeneration

SENTENCES_TRIED = 2
LEAST_WORDS = 5  # A shorter sentence tells no story.
_REFERS_BACK = re.compile(r"(?:(?:But|And) )?(?i:he|she|they|his|her|their)\b")  # A headline cannot say whom it means.


@dataclass(frozen=True)
class PopularHeadline(Headline):
    sentence: str
    popularity: float


def rewrite(
    model: "PORLHGForConditionalGeneration",
    sentences: Sequence[str],
    request: Request,
    sober: Sequence[bool],
    hearing: Hearing | None,
    premises: Sequence[str] = (),
) -> list[list[Candidate]]:
    """abs(s): each sentence's best headlines. A sober story's are not ranked by popularity."""

    def add_appeal(candidates: list[Candidate]) -> None:
        for each in candidates:
            if not sober[each.article] and model.config.popularity_rank_weight:
                each.appeal = model.config.popularity_rank_weight * model.popularity([each.text])[0]

    reader = Reader(model, sentences, request.keywords, premises)
    return list(Writer(reader, request, hearing, add_appeal).find(0, range(len(sentences))).values())


def sentence_order(texts: Sequence[str], chances: Sequence[float], keywords: Sequence[str] = ()) -> list[int]:
    """The sentences long enough to rewrite that hold the most `keywords`: by standing alone, then by the extractor.

    A keyword forced into a sentence that lacks it makes nonsense.
    """
    held = [sum(form.contains_phrase(text, keyword) for keyword in keywords) for text in texts]
    usable = [place for place, text in enumerate(texts) if len(text.split()) >= LEAST_WORDS]
    usable = [place for place in usable if held[place] == max(held[other] for other in usable)]
    return sorted(usable, key=lambda place: (bool(_REFERS_BACK.match(texts[place])), -chances[place]))


def rewrite_best_sentences(
    model: "PORLHGForConditionalGeneration", articles: list[list[list[int]]], request: Request
) -> list[list[Headline] | ValueError]:
    processor, wanted = model.processor, request.num_headlines
    stories = [" ".join(processor.batch_decode(sentences)) for sentences in articles]
    articles = [sentences[: processor.max_sentences] for sentences in articles]
    texts = [processor.batch_decode(sentences) for sentences in articles]
    openings = processor.batch_decode([processor.article_ids(story) for story in stories])
    hearing = model.hearing(openings)
    sober = [taste.sober for taste in taste_of(stories, hearing, request.sober)]

    queues = []
    for sentences, own, opening in zip(articles, texts, openings, strict=True):
        order = sentence_order(own, model.sentence_chances(sentences, model.topic_features(own)), request.keywords)
        queues.append(list(dict.fromkeys([*(own[place] for place in order[:SENTENCES_TRIED]), opening])))

    sound: list[list[Candidate]] = [[] for _ in articles]
    origins: list[list[tuple[Candidate, str]]] = [[] for _ in articles]
    for attempt in range(SENTENCES_TRIED + 1):
        short = [a for a, queue in enumerate(queues) if len(sound[a]) < wanted and attempt < len(queue)]
        premises = [evidence_for(queues[a][attempt], stories[a], openings[a]) for a in short]
        rewrites = rewrite(
            model, [queues[a][attempt] for a in short], request, [sober[a] for a in short], hearing, premises
        )
        for article, found in zip(short, rewrites, strict=True):
            origins[article] += [(each, queues[article][attempt]) for each in found]
            sound[article] = best_distinct(found, wanted, 2, sound[article])

    def result(article: int) -> list[Headline] | ValueError:
        if len(chosen := sound[article]) < wanted:
            return request.unmet(openings[article], len(chosen))
        sentence_of = {id(each): sentence for each, sentence in origins[article]}
        return [
            PopularHeadline(
                each.text,
                PLAIN,
                each.score,
                False,
                sober[article],
                each.faithfulness,
                sentence_of[id(each)],
                model.popularity([each.text])[0],
            )
            for each in chosen
        ]

    return [result(article) for article in range(len(articles))]
