"""From sources to ranked headlines in one voice: search for templates, fill them, check the results, keep the best."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from tqdm.auto import tqdm

from ..processing import form
from ..processing.grounding import unsupported_words
from ..processing.taste import suits_style
from .configuration_sshg import INSERTION
from .constraints import Constraints, Search
from .filling import BlankFiller
from .ranking import Candidate, best_distinct
from .reading import Line, Reader
from .request import Request
from .search import BeamSearch, Sampling

if TYPE_CHECKING:
    from .voiced import VoicedModel

SALIENCE_BONUS = 1.25  # More makes the search splice salient words into false headlines.
USUAL_CHOICES = 10
USUAL_MARGIN = 5.0
WIDE_BEAMS = (12, 32)
ROWS_AT_ONCE = 192
MEASURED_AT_ONCE = 2
RIVAL_FILL_MARGIN = 2.0  # In nats. A second fill further behind is not worth ranking.


@dataclass(frozen=True)
class Template:
    article: int
    tokens: list[int]
    log_prob: float


def _lines(items: Sequence[Template] | Sequence[Candidate]) -> list[Line]:
    return [(each.article, each.tokens) for each in items]


class Writer:
    """Serves one request from the sources of one reader. `add_appeal` may set each candidate's `appeal`."""

    def __init__(
        self, reader: Reader, request: Request, add_appeal: Callable[[list[Candidate]], None] | None = None
    ) -> None:
        self.add_appeal = add_appeal
        self.reader, self.request, self.sources = reader, request, reader.sources
        self.model, self.processor = reader.model, reader.model.processor
        self.own_template = self.processor.template_ids(request.template) if request.template else None
        self.apart = 1 if request.template else 2  # A template may have only one blank to differ in.
        self.settings = {**self.model.generation_config.to_diff_dict(), **request.search}

    @cached_property
    def filler(self) -> BlankFiller:
        return BlankFiller(self.processor)

    def searches(self, voice: int) -> Iterator[Search]:
        """The search asked for, then wider ones for the articles that it leaves short."""
        request, wanted = self.request, self.request.num_headlines
        bonus = SALIENCE_BONUS
        beams = max(self.settings["num_beams"], 3 * wanted)
        first = Search(beams if self.settings.get("do_sample") else request.search.get("num_beams", beams), bonus)
        hemmed_in = request.max_chars or request.keywords or wanted > 1
        yield first if hemmed_in else replace(first, choices=USUAL_CHOICES, margin=USUAL_MARGIN)
        if self.own_template is None:
            wide, widest = max(WIDE_BEAMS[0], 5 * wanted), max(WIDE_BEAMS[1], 6 * wanted)
            yield Search(wide, bonus / 2, keyword_bonus=8.0, blanks=0)
            if request.max_chars or request.keywords or not voice:
                yield Search(widest, 0.0, keyword_bonus=12.0, blanks=0, may_squeeze=not voice)
            if not voice and not request.max_chars:
                yield Search(wide, bonus, keyword_bonus=12.0, blanks=0, choices=10**6, last_resort=True)

    def find(self, voice: int, articles: Sequence[int]) -> dict[int, list[Candidate]]:
        """Up to `num_headlines` for each of `articles`, in one style."""
        wanted = self.request.num_headlines
        pools: dict[int, list[Candidate]] = {article: [] for article in articles}

        def best(article: int, allow_doubtful: bool) -> list[Candidate]:
            sound = best_distinct([each for each in pools[article] if each.is_sound], wanted, self.apart)
            return best_distinct(pools[article], wanted, self.apart, sound) if allow_doubtful else sound

        # Plain has nothing to fall back on, so after two searches its least doubtful candidates stand in.
        for attempt, search in enumerate(self.searches(voice)):
            short = [article for article in articles if len(best(article, not voice and attempt >= 2)) < wanted]
            waiting = self.drafts(voice, short, search)
            if self.add_appeal:
                self.add_appeal(waiting)
            while waiting:
                chosen, waiting = self._worth_measuring(waiting, {a: best(a, allow_doubtful=False) for a in short})
                for candidate in self.measure(voice, chosen):
                    pools[candidate.article].append(candidate)
        return {article: best(article, allow_doubtful=not voice) for article in articles}

    def _worth_measuring(
        self, waiting: list[Candidate], best: dict[int, list[Candidate]]
    ) -> tuple[list[Candidate], list[Candidate]]:
        """Those to measure now, and those that may follow. Measuring only lowers a score, so the rest cannot win."""
        wanted = self.request.num_headlines
        now: list[Candidate] = []
        later: list[Candidate] = []
        taken: Counter[int] = Counter()
        for each in sorted(waiting, key=lambda each: -each.score):
            rivals = best[each.article]
            if len(rivals) < wanted or wanted > 1 or each.score > rivals[-1].score:
                taken[each.article] += 1
                (now if taken[each.article] <= MEASURED_AT_ONCE * wanted else later).append(each)
        return now, later

    def drafts(self, voice: int, articles: Sequence[int], search: Search) -> list[Candidate]:
        """The well-formed headlines that one search finds."""
        if self.own_template is None:
            templates = list(self._search(voice, articles, search))
        else:
            templates = [Template(article, self.own_template, 0.0) for article in articles]
        unique: dict[tuple[int, str], Candidate] = {}
        log_probs: dict[tuple[int, str], float] = {}
        # Where two templates lead to one headline, the one with a blank says more about how it was built.
        for candidate in sorted(self._fill(voice, templates), key=lambda each: each.text == each.template):
            key, style = (candidate.article, candidate.text), self.model.config.styles[voice]
            if candidate.text == candidate.template and self.own_template is None:
                log_probs.setdefault(key, candidate.log_prob)
            suitable = key not in unique and suits_style(candidate.text, self.sources[candidate.article].text, style)
            if suitable and self._is_well_formed(candidate):
                unique[key] = candidate

        # A filled template is judged as the headline it became, so a poor fill loses to the other candidates.
        filled = {key: each for key, each in unique.items() if key not in log_probs}
        voices = self.model.style_mix(voice, self.request.strength)
        log_probs |= zip(filled, self.reader.log_likelihoods(_lines([*filled.values()]), voices), strict=True)
        return [replace(each, log_prob=log_probs[key]) for key, each in unique.items()]

    def _search(self, voice: int, articles: Sequence[int], search: Search) -> Iterator[Template]:
        """Stage one: m ~ P_sty(m | x)."""
        request, step = self.request, max(1, ROWS_AT_ONCE // search.beams)
        kind = Sampling if self.settings.get("do_sample") else BeamSearch
        for start in range(0, len(articles), step):
            searches = {}
            for article in articles[start : start + step]:
                source = self.sources[article]
                limits = request.keywords, request.max_chars, search, self.settings
                rules = Constraints(self.processor, source.speller, source.salience, *limits)
                searches[article] = kind(rules, source.shortlist, search, self.settings)
            self.reader.search(searches, self.model.style_mix(voice, request.strength))
            for article, done in searches.items():
                yield from (Template(article, list(each.tokens[:-1]), each.log_prob) for each in done.finished)

    def _fill(self, voice: int, templates: Sequence[Template]) -> Iterator[Candidate]:
        """Stage two: y ~ P_ins(y | m, x), one pass for all blanks of all templates."""
        processor, first_blank = self.processor, self.processor.blank_ids[0]
        open_ones = [template for template in templates if max(template.tokens) >= first_blank]
        filled = [(each, [(each.tokens, 0.0)]) for each in templates if max(each.tokens) < first_blank]
        ways = 2 if self.own_template is None else 16 * self.request.num_headlines
        for place, log_probs in self.reader.blank_log_probs(_lines(open_ones), {INSERTION: 1.0}).items():
            template, source = open_ones[place], self.sources[open_ones[place].article]
            filled.append(
                (template, self.filler.fill(template.tokens, log_probs, source.shortlist, source.stated, ways))
            )

        for template, fills in filled:
            shown = processor.decode(template.tokens)
            for tokens, log_prob in fills:
                if self.own_template is None and log_prob < fills[0][1] - RIVAL_FILL_MARGIN:
                    continue
                text = shown if tokens == template.tokens else processor.decode(tokens)
                coverage = self.sources[template.article].salience.coverage(text)
                figures = template.log_prob + log_prob, coverage, self.settings.get("length_penalty", 1.0)
                yield Candidate(template.article, tokens, text, shown, *figures, styled=bool(voice))

    def _is_well_formed(self, candidate: Candidate) -> bool:
        text, source, request = candidate.text, self.sources[candidate.article].stated, self.request
        return (
            set(candidate.tokens).isdisjoint(self.settings.get("suppress_tokens") or ())
            and len(text) <= (request.max_chars or math.inf)
            and all(form.contains_phrase(text, keyword) for keyword in request.keywords)
            and not form.has_doubled_word(text, source)
            and not unsupported_words(text, source, self.reader.common.lexicon)
            and (self.own_template is not None or not form.is_unfinished(text))
        )

    def measure(self, voice: int, candidates: list[Candidate]) -> list[Candidate]:
        """Add `contrast` and `support`."""
        reader, lines = self.reader, _lines(candidates)
        if voice:
            for each, log_prob in zip(candidates, reader.log_likelihoods(lines, self.model.style_mix(0)), strict=True):
                each.contrast = each.log_prob - log_prob
        if self.model.config.support_rank:
            for each, support in zip(candidates, reader.supports(lines), strict=True):
                each.support = support
        return candidates


@torch.no_grad()
def quick_headlines(model: "VoicedModel", texts: Sequence[str]) -> list[str]:
    """For training: one greedy plain headline for each text, unranked, or an empty text where that fails the checks."""
    headlines, search = [], Search(1, SALIENCE_BONUS, blanks=0, choices=USUAL_CHOICES)
    for start in tqdm(range(0, len(texts), ROWS_AT_ONCE // 2), desc="Drafting", unit="batch"):
        rows = [model.processor.article_ids(text) for text in texts[start : start + ROWS_AT_ONCE // 2]]
        found = {
            each.article: each.text
            for each in Writer(Reader(model, rows), Request()).drafts(0, range(len(rows)), search)
        }
        headlines += [found.get(number, "") for number in range(len(rows))]
    return headlines
