"""An article's whole way, from its text to its headlines."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import torch
from tqdm.auto import tqdm

from ...processing.casing import title_case
from ...processing.form import words_of
from ..configuration import PLAIN, StyleSettings
from .angles import other_angles
from .candidates import SALIENCE_BONUS, USUAL_CHOICES, CandidateWriter, add_verdicts, search_templates
from .constraints import SearchPlan
from .decoding import ArticleBatch, View, Writer, article_batches
from .judging import JudgeSession
from .options import MAX_AVOIDED, HeadlineOptions
from .reranking import Candidate, best_distinct
from .taste import Taste, taste_of

POPULARITY_WEIGHT = 2.0  # At `popularity=1`, clicks then sway the ranking about as much as likelihood does.


Result = list[dict[str, Any]] | ValueError  # an article's headlines as the pipeline gives them, or why it has none
Kind = tuple[str, int | None, int | None]  # a style, and the least and greatest length
Step = tuple[str, HeadlineOptions, str | None]  # a style to write, its options, and the style that it serves


@dataclass
class Found:
    """One text's best candidates in each style that was asked for. There may be fewer than were wanted."""

    by_style: dict[str, list[Candidate]]
    taste: Taste


@dataclass
class _Task:
    """One kind of headline, for the articles that have `views`."""

    writer: CandidateWriter
    kind: Kind
    views: dict[int, list[View]] = field(default_factory=dict)
    pools: dict[int, list[Candidate]] = field(default_factory=lambda: defaultdict(list))

    def short_views(self, plan: SearchPlan, is_first: bool) -> list[View]:
        """Those of the articles that still lack assured headlines. A second search reads only the first of each."""
        wanted, apart, views = self.writer.options.num_headlines, self.writer.options.words_apart, []
        for a, own in self.views.items():
            assured = [each for each in self.pools[a] if each.is_assured or plan.last_resort]
            if len(best_distinct(assured, wanted, apart)) < wanted:
                views += own if is_first else own[:1]
        return views


def _kind(style: str, options: HeadlineOptions) -> Kind:
    return style, options.min_chars, options.max_chars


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
    settings = {style: model.config.settings_of(style) for style in styles}
    is_serious = all(style == PLAIN or own.serious for style, own in settings.items())
    skims = is_serious and not appeal and not hasattr(model, "peft_config")  # A PEFT adapter may be any style.
    tastes = tastes or taste_of(texts, judge, options.sober, skims)

    kinds = {style: _kind(style, options.for_style(own)) for style, own in settings.items()}
    best: dict[tuple[Kind, int], list[Candidate]] = {}  # for each article that a kind has been tried on
    for steps in _rounds(settings, options):
        tasks = []
        for style, own, purpose in steps:
            if purpose is None:  # Plain, where it is asked for or must stand in.
                articles = [a for a in everyone if any(len(best.get((k, a), ())) < wanted for k in kinds.values())]
            else:
                articles = [a for a in everyone if settings[purpose].serious or tastes[a].allows(purpose)]
            task = _Task(CandidateWriter(batch, own, style), kind := _kind(style, own))
            for a in (a for a in articles if (kind, a) not in best):
                best[kind, a], task.views[a] = [], views[a]
                if style != PLAIN and settings[style].restyles and not options.template:
                    task.views[a] = batch.in_place_of([(a, each.text) for each in best[_kind(PLAIN, own), a]])
            tasks.append(task)

        for attempt, plans in enumerate(zip_longest(*(task.writer.plans() for task in tasks))):
            active = [(task, plan) for task, plan in zip(tasks, plans, strict=True) if plan]

            # 3. Search for templates, in all the round's styles at once.
            requests = [(task.writer, task.short_views(plan, not attempt), plan) for task, plan in active]
            checked = []
            for (task, plan), templates in zip(active, search_templates(requests), strict=True):
                # 4. Fill their blanks.
                candidates = task.writer.fill(templates)

                # 5. Check them by the rules, and then by the judge. Only the caller's own template may be doubtful.
                checked.append(task.writer.check(candidates, plan))
            add_verdicts(sum(checked, []), batch, judge)
            for (task, _), passed in zip(active, checked, strict=True):
                task.writer.measure(passed)
                for each in passed:
                    if options.template or each.is_publishable(options.strength):
                        task.pools[each.article].append(each)

        # 6. Rank. Popularity has no say in a grave story.
        for kind, a, pool in [(task.kind, *item) for task in tasks for item in task.pools.items()]:
            if appeal and not tastes[a].sober:
                for each, probability in zip(pool, model.popularity([each.text for each in pool]), strict=True):
                    each.popularity = appeal * probability
            best[kind, a] = best_distinct(pool, wanted, options.words_apart)

    # 7. Fall back to plain where a style is short.
    def topped_up(style: str, a: int) -> list[Candidate]:
        plain, own = (best.get((kind, a), []) for kind in (_kind(PLAIN, options), kinds[style]))
        return best_distinct(plain, wanted, options.words_apart, already=own)

    pairs = list(zip(options.styles, styles, strict=True))
    return [Found({asked: topped_up(style, a) for asked, style in pairs}, tastes[a]) for a in everyone]


def _rounds(settings: dict[str, StyleSettings], options: HeadlineOptions) -> list[list[Step]]:
    """The steps of a round are searched together. A style that restyles needs a plain draft from the round before."""
    steps = {style: (style, options.for_style(own), style) for style, own in settings.items() if style != PLAIN}
    later = [steps.pop(style) for style in [*steps] if settings[style].restyles and not options.template]
    plain: list[Step] = [(PLAIN, options, None)]
    first = [*plain * (PLAIN in settings), *steps.values(), *((PLAIN, own, style) for _, own, style in later)]
    return [first, [*later], plain]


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
    sentences = sentences or [[""]] * len(texts)
    for run in tqdm(article_batches(model, texts), desc="Drafting", unit="batch"):
        banned = sorted({word for text in texts[run] for word in words_of(text) if word in avoid})[:MAX_AVOIDED]
        writer = CandidateWriter(
            batch := ArticleBatch(model, texts[run]), model.check_options(avoid=banned, **options), PLAIN
        )
        views = [batch.focused(a, sentence) for a, own in enumerate(sentences[run]) for sentence in own]
        found = {
            each.view: each.text
            for each in writer.fill(*search_templates([(writer, [*dict.fromkeys(views)], plan)]))
            if writer.passes_rules(each)
        }
        headlines += [found.get(view, "") for view in views]
    return headlines
