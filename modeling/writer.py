"""From sources to ranked headlines in one voice: search for templates, fill them, check the results, keep the best."""

import math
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
from .hearing import Hearing
from .lengths import limit_id
from .phrasebook import Phrasebook
from .ranking import BARS, Candidate, best_distinct
from .reading import Line, Reader, Source
from .request import Request
from .search import BeamSearch, Sampling

if TYPE_CHECKING:
    from .voiced import VoicedModel

SALIENCE_BONUS = 1.25  # More makes the search splice salient words into false headlines.
STYLED_COVERAGE_WEIGHT = 3.0
USUAL_CHOICES = 10
USUAL_MARGIN = 5.0
WIDE_BEAMS = 16
PHRASES = 16
MIN_PHRASE_STRENGTH = 0.5  # Below it the voice is mostly plain, which never learnt to read a phrase.
ROWS_AT_ONCE = 192
RIVAL_FILL_MARGIN = 2.0  # In nats. A second fill further behind is not worth ranking.


@dataclass(frozen=True)
class Template:
    article: int
    tokens: list[int]
    log_prob: float
    phrase: str = ""


def _lines(items: Sequence[Template] | Sequence[Candidate]) -> list[Line]:
    return [(each.article, each.tokens) for each in items]


class Writer:
    """Serves one request from the sources of one reader. `add_appeal` may set each candidate's `appeal`."""

    def __init__(
        self,
        reader: Reader,
        request: Request,
        hearing: Hearing | None = None,
        add_appeal: Callable[[list[Candidate]], None] | None = None,
    ) -> None:
        self.hearing, self.add_appeal = hearing, add_appeal
        self.reader, self.request, self.sources = reader, request, reader.sources
        self.model, self.processor = reader.model, reader.model.processor
        self.own_template = self.processor.template_ids(request.template) if request.template else None
        self.apart = 1 if request.template else 2  # A template may have only one blank to differ in.
        self.settings = {**self.model.generation_config.to_diff_dict(), **request.search}

    @cached_property
    def filler(self) -> BlankFiller:
        return BlankFiller(self.processor)

    def searches(self, voice: int) -> Iterator[Search]:
        """The search asked for, then wider ones for the articles that it leaves short of assured headlines."""
        request, wanted = self.request, self.request.num_headlines
        hemmed_in, config = request.max_chars or request.keywords or wanted > 1, self.model.config
        if config.styles[voice] in config.phrase_styles and request.strength >= MIN_PHRASE_STRENGTH:
            beams = request.search.get("num_beams", 1 + bool(request.keywords))
            yield Search(beams, 0.0, blanks=0, choices=USUAL_CHOICES, phrases=max(PHRASES, 4 * wanted))
            return
        beams = max(self.settings["num_beams"] * (2 if voice else 1), 3 * wanted)
        first = Search(
            beams if self.settings.get("do_sample") else request.search.get("num_beams", beams), SALIENCE_BONUS
        )
        yield first if hemmed_in else replace(first, choices=USUAL_CHOICES, margin=USUAL_MARGIN)
        if self.own_template is None and (hemmed_in or not voice):
            yield Search(
                max(WIDE_BEAMS, 5 * wanted), 0.0, keyword_bonus=10.0, blanks=0, tighter=1, may_squeeze=not voice
            )
        if self.own_template is None and not voice and not request.max_chars:
            yield Search(WIDE_BEAMS, SALIENCE_BONUS, keyword_bonus=12.0, blanks=0, choices=10**6, last_resort=True)

    def find(self, voice: int, articles: Sequence[int]) -> dict[int, list[Candidate]]:
        """Up to `num_headlines` for each of `articles`, in one style. Only a template may be doubtful."""
        wanted = self.request.num_headlines
        pools: dict[int, list[Candidate]] = {article: [] for article in articles}
        for search in self.searches(voice):
            enough = {a: [each for each in pools[a] if each.is_assured or search.last_resort] for a in articles}
            short = [a for a in articles if len(best_distinct(enough[a], wanted, self.apart)) < wanted]
            for candidate in self.measure(self.drafts(voice, short, search)):
                if self.own_template or candidate.is_publishable(self.request.strength):
                    pools[candidate.article].append(candidate)
        return {article: best_distinct(pools[article], wanted, self.apart) for article in articles}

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
            key = candidate.article, candidate.text
            if candidate.text == candidate.template and self.own_template is None:
                log_probs.setdefault(key, candidate.log_prob)
            if key not in unique and self._passes_rules(candidate):
                unique[key] = candidate

        # A filled template is judged as the headline it became, so a poor fill loses to the other candidates.
        filled = {key: each for key, each in unique.items() if key not in log_probs}
        voices = self.model.style_mix(voice, self.request.strength)
        found = self.reader.log_likelihoods(_lines([*filled.values()]), voices, self._limit_id(search))
        log_probs |= zip(filled, found, strict=True)
        return [replace(each, log_prob=log_probs[key]) for key, each in unique.items()]

    def _limit_id(self, search: Search) -> int:
        own = limit_id(self.request.max_chars)
        return own and max(1, own - search.tighter)

    def _phrases(self, source: Source, count: int) -> list[str]:
        """With none asked for, the one empty phrase."""
        lexicon, hub = self.processor.headline_words, self.model.download_options
        return Phrasebook.shipped().find(source.text, count, lexicon, **hub) if count else [""]

    def _search(self, voice: int, articles: Sequence[int], search: Search) -> Iterator[Template]:
        """Stage one: m ~ P_sty(m | x), or P_sty(m | x, phrase) for each of several phrases."""
        request, step = self.request, max(1, ROWS_AT_ONCE // (search.beams * (search.phrases or 1)))
        kind = Sampling if self.settings.get("do_sample") else BeamSearch
        for start in range(0, len(articles), step):
            searches, phrases = [], []
            for article in articles[start : start + step]:
                source = self.sources[article]
                limits = request.keywords, request.max_chars, search, self.settings, bool(voice)
                rules = Constraints(self.processor, source.speller, source.salience, *limits)
                for phrase in self._phrases(source, search.phrases):
                    prompt = self.model.decoder_prompt + self.processor.cue_ids(phrase)
                    phrases.append(phrase)
                    searches.append((article, kind(rules, source.shortlist, search, self.settings, prompt)))
            self.reader.search(searches, self.model.style_mix(voice, request.strength), self._limit_id(search))
            for (article, done), phrase in zip(searches, phrases, strict=True):
                yield from (Template(article, list(each.tokens[:-1]), each.log_prob, phrase) for each in done.finished)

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

        weight = STYLED_COVERAGE_WEIGHT if voice else self.model.config.coverage_weight
        for template, fills in filled:
            shown = processor.decode(template.tokens)
            for tokens, log_prob in fills:
                if self.own_template is None and log_prob < fills[0][1] - RIVAL_FILL_MARGIN:
                    continue
                text = shown if tokens == template.tokens else processor.decode(tokens)
                coverage = weight * self.sources[template.article].salience.coverage(text)
                figures = template.log_prob + log_prob, coverage, self.settings.get("length_penalty", 1.0)
                style = self.model.config.styles[voice]
                yield Candidate(template.article, tokens, text, shown, *figures, style, template.phrase)

    def _passes_rules(self, candidate: Candidate) -> bool:
        text, source, request = candidate.text, self.sources[candidate.article].stated, self.request
        claims = self.sources[candidate.article].claims
        return (
            set(candidate.tokens).isdisjoint(self.settings.get("suppress_tokens") or ())
            and len(text) <= (request.max_chars or math.inf)
            and all(form.contains_phrase(text, keyword) for keyword in request.keywords)
            and not form.has_doubled_word(text, source)
            and not unsupported_words(text, source, self.reader.common.lexicon)
            and suits_style(text, candidate.style)
            and (self.own_template is not None or not (form.is_unfinished(text) or claims.overstated(text)))
        )

    def measure(self, candidates: list[Candidate]) -> list[Candidate]:
        """Add `verdict`, `contrast` and `appeal`."""
        if self.add_appeal:
            self.add_appeal(candidates)
        if self.hearing:
            pairs = [(self.sources[each.article].premise, each.text) for each in candidates]
            for each, verdict in zip(candidates, self.hearing.verdicts(pairs), strict=True):
                each.verdict = verdict
        taught = [each for each in candidates if each.style not in BARS]
        in_plain = self.reader.log_likelihoods(
            _lines(taught), self.model.style_mix(0), limit_id(self.request.max_chars)
        )
        for each, log_prob in zip(taught, in_plain, strict=True):
            each.contrast = each.log_prob - log_prob
        return candidates


@torch.no_grad()
def quick_headlines(model: "VoicedModel", texts: Sequence[str]) -> list[str]:
    """For training: one greedy plain headline for each text, unranked, or an empty text where that fails the checks."""
    headlines, search = [], Search(1, SALIENCE_BONUS, blanks=0, choices=USUAL_CHOICES)
    for start in tqdm(range(0, len(texts), ROWS_AT_ONCE // 2), desc="Drafting", unit="batch"):
        rows = texts[start : start + ROWS_AT_ONCE // 2]
        found = {
            each.article: each.text
            for each in Writer(Reader(model, rows), Request()).drafts(0, range(len(rows)), search)
        }
        headlines += [found.get(number, "") for number in range(len(rows))]
    return headlines
