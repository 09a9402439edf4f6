"""An article's whole way, from its text to its headlines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tqdm.auto import tqdm

from ...processing.casing import title_case
from ..configuration import PLAIN
from .angles import other_angles
from .candidates import ROWS_PER_BATCH, SALIENCE_BONUS, USUAL_CHOICES, CandidateWriter
from .constraints import SearchPlan
from .decoding import ArticleBatch, View, Writer
from .judging import JudgeSession
from .options import HeadlineOptions
from .reranking import Candidate, best_distinct
from .taste import Taste, taste_of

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
    popularity: Callable[[list[str]], list[float]] | None = None,
) -> list[Found]:
    """PORL-HG names the `sentences` of each text to write from, and brings its own `judge`, `tastes` and `premises`."""
    wanted, everyone = options.num_headlines, range(len(texts))
    apart = 1 if options.template else 2  # A template may have only one blank to differ in.
    styles = [style if options.strength else PLAIN for style in options.styles]

    # 1. Encode each text once, for all styles. Several headlines need several angles, so other sentences get a turn.
    batch = ArticleBatch(model, texts, [*options.keywords, options.template or ""], premises)
    extra = 0 if options.template or options.settings.get("do_sample") else wanted - 1
    sentences = sentences or [
        ["", *other_angles(each.text, each.salience, extra, options.keywords)] for each in batch.sources
    ]
    views = [[batch.focused(a, sentence) for sentence in sentences[a]] for a in everyone]

    # 2. Decide whether it is grave, and so which styles it can bear.
    judge = judge or model.judge_session(source.premise for source in batch.sources)
    tastes = tastes or taste_of(texts, judge, options.sober)

    best: dict[tuple[str, int], list[Candidate]] = defaultdict(list)
    for style in [*(style for style in styles if style != PLAIN), PLAIN]:
        if style == PLAIN:  # Last, and only where it is asked for or must stand in.
            articles = [a for a in everyone if any(len(best[each, a]) < wanted for each in styles)]
        else:
            articles = [a for a in everyone if tastes[a].allows(style)]
        writer, pools = CandidateWriter(batch, options, style), defaultdict(list)
        for attempt, plan in enumerate(writer.plans()):
            assured = {a: [each for each in pools[a] if each.is_assured or plan.last_resort] for a in articles}
            short = [a for a in articles if len(best_distinct(assured[a], wanted, apart)) < wanted]

            # 3. Search for templates.
            templates = writer.search([view for a in short for view in views[a][: 1 if attempt else None]], plan)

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
            if popularity and not tastes[article].sober:
                for each, bonus in zip(pool, popularity([each.text for each in pool]), strict=True):
                    each.popularity = bonus
            best[style, article] = best_distinct(pool, wanted, apart)

    # 7. Fall back to plain where a style is short.
    return [
        Found(
            {
                asked: best_distinct(best[PLAIN, a], wanted, apart, already=best[style, a])
                for asked, style in zip(options.styles, styles, strict=True)
            },
            tastes[a],
        )
        for a in everyone
    ]


def as_result(candidate: Candidate, style: str, story: str, taste: Taste, options: HeadlineOptions) -> dict[str, Any]:
    """The keys that every model's results have."""
    return {
        "headline": title_case(candidate.text, story) if options.case == "title" else candidate.text,
        "style": style,
        "score": candidate.score,
        "fallback": bool(options.strength) and candidate.style != style,
        "sober": taste.sober,
        "faithfulness": candidate.faithfulness,
        "unsupported": options.lacking(story),
    }


@torch.no_grad()
def quick_headlines(model: Any, texts: Sequence[str]) -> list[str]:
    """For training: one greedy plain headline for each text, unranked, or an empty text where that fails the checks."""
    headlines, plan = [], SearchPlan(1, SALIENCE_BONUS, blanks=0, choices=USUAL_CHOICES)
    for start in tqdm(range(0, len(texts), ROWS_PER_BATCH // 2), desc="Drafting", unit="batch"):
        rows = texts[start : start + ROWS_PER_BATCH // 2]
        writer = CandidateWriter(ArticleBatch(model, rows), model.check_options(), PLAIN)
        found = {
            each.article: each.text
            for each in writer.check(writer.fill(writer.search([*map(View, range(len(rows)))], plan)), plan)
        }
        headlines += [found.get(number, "") for number in range(len(rows))]
    return headlines
