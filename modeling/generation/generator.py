"""An article's whole way, from its text to its headlines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tqdm.auto import tqdm

from ..configuration import PLAIN
from .candidates import ROWS_PER_BATCH, SALIENCE_BONUS, USUAL_CHOICES, CandidateWriter
from .constraints import SearchPlan
from .decoding import ArticleBatch, Writer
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
    popularity: Callable[[list[str]], list[float]] | None = None,
) -> list[Found]:
    """S-SHG passes articles. PORL-HG passes sentences, with their articles' `judge`, `tastes` and `premises`."""
    wanted, everyone = options.num_headlines, range(len(texts))
    apart = 1 if options.template else 2  # A template may have only one blank to differ in.
    styles = [style if options.strength else PLAIN for style in options.styles]

    # 1. Encode each text once, for all styles.
    batch = ArticleBatch(model, texts, [*options.keywords, options.template or ""], premises)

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
        for plan in writer.plans():
            assured = {a: [each for each in pools[a] if each.is_assured or plan.last_resort] for a in articles}
            short = [a for a in articles if len(best_distinct(assured[a], wanted, apart)) < wanted]

            # 3. Search for templates.
            templates = writer.search(short, plan)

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


def as_result(candidate: Candidate, style: str, taste: Taste, options: HeadlineOptions) -> dict[str, Any]:
    """The keys that every model's results have."""
    return {
        "headline": candidate.text,
        "style": style,
        "score": candidate.score,
        "fallback": bool(options.strength) and candidate.style != style,
        "sober": taste.sober,
        "faithfulness": candidate.faithfulness,
    }


@torch.no_grad()
def quick_headlines(model: Any, texts: Sequence[str]) -> list[str]:
    """For training: one greedy plain headline for each text, unranked, or an empty text where that fails the checks."""
    headlines, plan = [], SearchPlan(1, SALIENCE_BONUS, blanks=0, choices=USUAL_CHOICES)
    for start in tqdm(range(0, len(texts), ROWS_PER_BATCH // 2), desc="Drafting", unit="batch"):
        rows = texts[start : start + ROWS_PER_BATCH // 2]
        writer = CandidateWriter(ArticleBatch(model, rows), model.check_options(), PLAIN)
        found = {
            each.article: each.text for each in writer.check(writer.fill(writer.search(range(len(rows)), plan)), plan)
        }
        headlines += [found.get(number, "") for number in range(len(rows))]
    return headlines
