"""An article's whole way, from its text to its headlines."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tqdm.auto import tqdm

from ...processing.casing import title_case
from ...processing.form import words_of
from ...processing.text import batches_of
from ..configuration import PLAIN, StyleSettings
from .angles import other_angles
from .candidates import SALIENCE_BONUS, USUAL_CHOICES, CandidateWriter
from .constraints import SearchPlan
from .decoding import ArticleBatch, Writer
from .judging import JudgeSession
from .options import MAX_AVOIDED, HeadlineOptions
from .reranking import Candidate, best_distinct
from .taste import Taste, taste_of

POPULARITY_WEIGHT = 2.0  # At `popularity=1`, clicks then sway the ranking about as much as likelihood does.

TOKENS_HELD = 2500  # Articles' keys and values, at up to 170 kB a token, stay in memory until all are written.

Result = list[dict[str, Any]] | ValueError  # an article's headlines as the pipeline gives them, or why it has none


@dataclass
class Found:
    """One text's best candidates in each style that was asked for. There may be fewer than were wanted."""

    by_style: dict[str, list[Candidate]]
    taste: Taste


def find_headlines(
    model: Writer,
    texts: Sequence[str],
    options: HeadlineOptions,
    judge: JudgeSession | None = None,
    tastes: Sequence[Taste] = (),
    premises: Sequence[str] = (),
    sentences: Sequence[Sequence[str]] = (),
) -> list[Found]:
    """PORL-HG names the `sentences` of each text to write from, and brings its own `judge`, `tastes` and `premises`."""
    wanted, everyone = options.num_headlines, range(len(texts))
    apart = 1 if options.template else 2  # A template may have only one blank to differ in.
    styles = [style if options.strength else PLAIN for style in options.styles]

    appeal = model.config.popularity_rank_weight + POPULARITY_WEIGHT * options.popularity

    # 1. Encode each text once, for all styles. Several headlines need several angles, so other sentences get a turn.
    batch = ArticleBatch(model, texts, [*options.keywords, options.template or ""], premises)
    extra = 0 if options.template or options.settings.get("do_sample") else 2 * (wanted - 1)
    sentences = sentences or [
        ["", *other_angles(each.text, each.salience, extra, options.keywords)] for each in batch.sources
    ]
    views = [[batch.focused(a, sentence) for sentence in sentences[a]] for a in everyone]

    # 2. Decide whether it is grave, and so which styles it can bear.
    judge = judge or model.judge_session(source.premise for source in batch.sources)
    tastes = tastes or taste_of(texts, judge, options.sober)

    best: dict[tuple[str, int | None, int], list[Candidate]] = defaultdict(list)  # by style, length limit and article
    settings = {style: model.config.settings_of(style) for style in styles}
    limits = {style: options.for_style(own).max_chars for style, own in settings.items()}
    for style, own, purpose in _steps(settings, options):
        if purpose is None:  # Plain comes last, and only where it is asked for or must stand in.
            articles = [a for a in everyone if any(len(best[each, limits[each], a]) < wanted for each in styles)]
        else:
            articles = [a for a in everyone if settings[purpose].serious or tastes[a].allows(purpose)]
        articles, own_views = [a for a in articles if not best[style, own.max_chars, a]], views
        if style != PLAIN and settings[style].restyles and not options.template:
            own_views = [
                batch.in_place_of([(a, each.text) for each in best[PLAIN, own.max_chars, a]]) for a in everyone
            ]
        writer = CandidateWriter(batch, own, style)
        pools: dict[int, list[Candidate]] = defaultdict(list)
        for attempt, plan in enumerate(writer.plans()):
            assured = {a: [each for each in pools[a] if each.is_assured or plan.last_resort] for a in articles}
            short = [a for a in articles if len(best_distinct(assured[a], wanted, apart)) < wanted]

            # 3. Search for templates.
            templates = writer.search([view for a in short for view in own_views[a][: 1 if attempt else None]], plan)

            # 4. Fill their blanks.
            candidates = writer.fill(templates)

            # 5. Check them by the rules, and then by the judge. Only the caller's own template may be doubtful.
            checked = writer.check(candidates, plan)
            writer.measure(checked, judge)
            for each in checked:
                if options.template or each.is_publishable(options.strength):
                    pools[each.article].append(each)

        # 6. Rank. Popularity has no say in a grave story.
        for article, pool in pools.items():
            if appeal and not tastes[article].sober:
                for each, probability in zip(pool, model.popularity([each.text for each in pool]), strict=True):
                    each.popularity = appeal * probability
            best[style, own.max_chars, article] = best_distinct(pool, wanted, apart)

    # 7. Fall back to plain where a style is short.
    def topped_up(style: str, a: int) -> list[Candidate]:
        return best_distinct(best[PLAIN, options.max_chars, a], wanted, apart, already=best[style, limits[style], a])

    pairs = list(zip(options.styles, styles, strict=True))
    return [Found({asked: topped_up(style, a) for asked, style in pairs}, tastes[a]) for a in everyone]


def _steps(
    settings: dict[str, StyleSettings], options: HeadlineOptions
) -> Iterator[tuple[str, HeadlineOptions, str | None]]:
    """Each style to write, its options, and the style that it serves. One that restyles needs a plain draft first."""
    for style, own in settings.items():
        if own.restyles and not options.template:
            yield PLAIN, options.for_style(own), style
        if style != PLAIN:
            yield style, options.for_style(own), style
    yield PLAIN, options, None


def as_result(
    model: Writer, candidate: Candidate, style: str, story: str, taste: Taste, options: HeadlineOptions
) -> dict[str, Any]:
    """The keys that every model's results have."""
    case = options.case or model.config.settings_of(style if options.strength else PLAIN).case
    text = title_case(candidate.text, story) if case == "title" else candidate.text
    return {
        "headline": options.prefix_of(model.config.settings_of(candidate.style)) + text,
        "style": style,
        "score": candidate.score,
        "fallback": bool(options.strength) and candidate.style != style,
        "sober": taste.sober,
        "faithfulness": candidate.faithfulness,
        "unsupported": options.lacking(story),
    }


@torch.no_grad()
def quick_headlines(
    model: Any,
    texts: Sequence[str],
    sentences: Sequence[Sequence[str]] = (),
    avoid: Collection[str] = (),
    **options: Any,
) -> list[str]:
    """For training: one greedy plain headline for each text, or for each of its `sentences`, unranked.

    It is empty where it fails the rules.
    """
    headlines, plan = [], SearchPlan(1, SALIENCE_BONUS, blanks=0, choices=USUAL_CHOICES)
    sentences, room = sentences or [[""]] * len(texts), model.processor.max_article_tokens
    for run in tqdm(
        batches_of([min(len(text) // 4, room) for text in texts], TOKENS_HELD), desc="Drafting", unit="batch"
    ):
        banned = sorted({word for text in texts[run] for word in words_of(text) if word in avoid})[:MAX_AVOIDED]
        writer = CandidateWriter(
            batch := ArticleBatch(model, texts[run]), model.check_options(avoid=banned, **options), PLAIN
        )
        views = [batch.focused(a, sentence) for a, own in enumerate(sentences[run]) for sentence in own]
        found = {
            each.view: each.text
            for each in writer.fill(writer.search([*dict.fromkeys(views)], plan))
            if writer.passes_rules(each)
        }
        headlines += [found.get(view, "") for view in views]
    return headlines
