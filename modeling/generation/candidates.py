"""The steps that make one style's candidates: search, fill, check and measure."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from ...processing import form
from ...processing.grounding import unsupported_words
from ...processing.safety import suits_style
from ...processing.text import WORD_WITH_ELISION, batches_of
from ..configuration_sshg import INSERTION
from ..layers.adapters import SHARED, style_weights
from ..layers.heads import limit_id
from .angles import fact_of
from .beam_search import BeamSearch, Sampling, logits_processors
from .constraints import Constraints, SearchPlan
from .decoding import ROWS_PER_LAYER, ArticleBatch, Draft, View
from .infilling import BlankFiller
from .judging import JudgeSession
from .options import HeadlineOptions
from .phrasebook import Phrasebook
from .reranking import BARS, Candidate
from .stepping import SearchGroup, run_searches

SALIENCE_BONUS = 1.25  # More makes the search splice salient words into false headlines.
STYLED_COVERAGE_WEIGHT = 3.0
USUAL_CHOICES, LAST_CHOICES = 10, 768
USUAL_MARGIN = 5.0
WIDE_BEAMS, ANGLE_BEAMS = 16, 3
PHRASES = 16
MIN_PHRASE_STRENGTH = 0.5  # Below it the adapter is mostly plain's, which never learnt to read a phrase.
USUAL_CHARACTERS, ROOM_OVER_MINIMUM = 72, 20  # A limit that the model plans for also makes it fill that room.
RIVAL_FILL_MARGIN = 2.0  # In nats. A second fill further behind is not worth ranking.


@dataclass(frozen=True)
class Template:
    view: View
    tokens: list[int]
    log_prob: float
    phrase: str = ""


def _drafts(items: Iterable[Template | Candidate]) -> list[Draft]:
    return [(each.view, each.tokens) for each in items]


def _has_run(tokens: list[int], run: Sequence[int]) -> bool:
    return any(tokens[at : at + len(run)] == list(run) for at in range(len(tokens)))


class CandidateWriter:
    """Writes in one `style` from the sources of one batch."""

    def __init__(self, batch: ArticleBatch, options: HeadlineOptions, style: str) -> None:
        self.batch, self.options, self.style, self.settings = batch.for_style(style), options, style, options.settings
        self.sources, self.config, self.processor = self.batch.sources, batch.model.config, batch.model.processor
        index = self.config.style_index(style)
        self.is_styled, self.shares = bool(index), style_weights(self.config, index, options.strength)
        self.own_template = self.processor.template_ids(options.template) if options.template else None
        self.processors = logits_processors(
            self.settings, self.processor.tokenizer.eos_token_id, batch.common.bias.device
        )

    def plans(self) -> Iterator[SearchPlan]:
        """The search asked for, then wider ones for the articles that it leaves short of assured headlines."""
        options, wanted = self.options, self.options.num_headlines
        hemmed_in = options.max_chars or options.min_chars or options.keywords or options.avoid or wanted > 1
        if self.style in self.config.phrase_styles and options.strength >= MIN_PHRASE_STRENGTH:
            beams = options.asked.get("num_beams", 1 + bool(options.keywords))
            yield SearchPlan(beams, 0.0, blanks=0, choices=USUAL_CHOICES, phrases=max(PHRASES, 4 * wanted))
            return
        beams = max(self.settings["num_beams"] * (1 + self.is_styled), 3 * wanted)
        beams = beams if self.settings.get("do_sample") else options.asked.get("num_beams", beams)
        # A word that stage two chose would not pass through the caller's processors.
        bonus = SALIENCE_BONUS * (self.style in BARS)  # It would pull a taught style back to the article's words.
        first = SearchPlan(beams, bonus, blanks=int(not self.settings.get("logits_processor")))
        yield first if hemmed_in else replace(first, choices=USUAL_CHOICES, margin=USUAL_MARGIN)
        if self.own_template is None and (hemmed_in or not self.is_styled):
            beams = max(WIDE_BEAMS, 5 * wanted)
            yield SearchPlan(beams, 0.0, keyword_bonus=10.0, blanks=0, tighter=1, may_squeeze=not self.is_styled)
        if self.own_template is None and not self.is_styled and not options.max_chars:
            yield SearchPlan(
                WIDE_BEAMS, SALIENCE_BONUS, keyword_bonus=12.0, blanks=0, choices=LAST_CHOICES, last_resort=True
            )

    def aim(self, plan: SearchPlan) -> int:
        """The row of the length embedding."""
        longer = self.options.min_chars and self.options.min_chars + ROOM_OVER_MINIMUM
        own = limit_id(self.options.max_chars or (longer if (longer or 0) >= USUAL_CHARACTERS else None))
        return own and max(1, own - plan.tighter)

    def _phrases(self, text: str, count: int) -> list[str]:
        """With none asked for, the one empty phrase."""
        lexicon, hub = self.processor.headline_words, self.batch.model.download_options
        return Phrasebook.shipped().find(text, count, lexicon, **hub) if count else [""]

    def searches(self, view: View, plan: SearchPlan) -> Iterator[tuple[View, BeamSearch, str]]:
        """Each with the phrase that it writes around."""
        processor, source = self.processor, self.sources[view.article]
        salience = source.salience.within(view.sentence) if view.sentence else source.salience
        rules = Constraints(processor, source.lexicon, salience, self.options, plan, self.is_styled)
        for phrase in self._phrases(view.sentence or source.text, plan.phrases):
            prompt = processor.decoder_prompt + processor.cue_ids(phrase)
            kind = Sampling if self.settings.get("do_sample") else BeamSearch
            yield view, kind(rules, source.shortlist, self.processors, prompt), phrase

    def plans_for(self, views: Sequence[View], plan: SearchPlan) -> list[SearchPlan]:
        """Where several headlines are wanted, an article's views share the plan's beams."""
        counts, is_wide = Counter(view.article for view in views), self.options.num_headlines > 1
        return [plan.shared_among(counts[view.article], ANGLE_BEAMS) if is_wide else plan for view in views]

    @cached_property
    def _filler(self) -> BlankFiller:
        return BlankFiller(self.processor)

    def fill(self, templates: Sequence[Template]) -> Iterator[Candidate]:
        """Stage two: y ~ P_ins(y | m, x), one pass for all blanks of all templates."""
        processor, first_blank = self.processor, self.processor.blank_ids[0]
        gapped = [template for template in templates if max(template.tokens) >= first_blank]
        filled = [(each, [(each.tokens, 0.0)]) for each in templates if max(each.tokens) < first_blank]
        ways = 2 if self.own_template is None else 16 * self.options.num_headlines
        blanks = self.batch.blank_log_probs(_drafts(gapped), {SHARED: 1.0, INSERTION: 1.0})
        for each, log_probs in zip(gapped, blanks, strict=True):
            source = self.sources[each.view.article]
            filled.append((each, self._filler.fill(each.tokens, log_probs, source.shortlist, source.stated, ways)))

        weight = STYLED_COVERAGE_WEIGHT if self.is_styled else self.config.coverage_weight
        for template, fills in filled:
            shown = processor.decode(template.tokens)
            for tokens, log_prob in fills:
                if self.own_template is None and log_prob < fills[0][1] - RIVAL_FILL_MARGIN:
                    continue
                text = shown if tokens == template.tokens else processor.decode(tokens)
                coverage = weight * self.sources[template.view.article].salience.coverage(text)
                figures = template.log_prob + log_prob, coverage, self.settings.get("length_penalty", 1.0)
                yield Candidate(template.view, tokens, text, shown, *figures, self.style, template.phrase)

    def passes_rules(self, candidate: Candidate) -> bool:
        text, source, options = candidate.text, self.sources[candidate.article], self.options
        banned = [*self.settings.get("bad_words_ids", ()), *zip(self.settings.get("suppress_tokens", ()))]
        return (
            not any(_has_run(candidate.tokens, run) for run in banned)
            and (options.min_chars or 0) <= len(text) <= (options.max_chars or math.inf)
            and not options.banned.search(text)
            and all(form.contains_phrase(text, keyword) for keyword in options.keywords)
            and not form.has_doubled_word(text, source.stated)
            and not unsupported_words(text, source.stated, source.common.lexicon)
            and suits_style(text, self.style)
            and (
                self.own_template is not None
                or not (form.is_unfinished(text, source.common.lexicon) or source.claims.overstated(text))
            )
        )

    def check(self, candidates: Iterable[Candidate], plan: SearchPlan) -> list[Candidate]:
        """The different headlines that pass the rules, each with its likelihood as a whole headline."""
        unique: dict[tuple[int, str], Candidate] = {}
        log_probs: dict[tuple[int, str], float] = {}
        # Where two templates lead to one headline, the one with a blank says more about how it was built.
        for candidate in sorted(candidates, key=lambda each: each.text == each.template):
            key = candidate.article, candidate.text
            if candidate.text == candidate.template and self.own_template is None:
                log_probs.setdefault(key, candidate.log_prob)
            if key not in unique and self.passes_rules(candidate):
                unique[key] = candidate

        # A filled template is judged as the headline it became, so a poor fill loses to the other candidates.
        filled = {key: each for key, each in unique.items() if key not in log_probs}
        found = self.batch.log_likelihoods(_drafts(filled.values()), self.shares, self.aim(plan))
        log_probs |= zip(filled, found, strict=True)
        return [replace(each, log_prob=log_probs[key]) for key, each in unique.items()]

    def measure(self, candidates: list[Candidate]) -> None:
        """Add each one's `fact`, and in a style that the judge does not know, its `contrast`."""
        for each in candidates if self.options.num_headlines > 1 else ():
            each.fact = fact_of(each.text, self.sources[each.article].sentence_stems)
        if self.style not in BARS:
            settings = self.config.settings_of(self.style)
            dialect = set(self.processor.style_words.get(self.style, ())) - self.processor.lexicon
            has_form = settings.prefix or settings.case != "sentence"  # That alone sets it apart from plain.
            plain, limit = style_weights(self.config, 0), limit_id(self.options.max_chars)
            in_plain = self.batch.log_likelihoods(_drafts(candidates), plain, limit)
            for each, log_prob in zip(candidates, in_plain, strict=True):
                each.has_dialect = not dialect.isdisjoint(WORD_WITH_ELISION.findall(each.text.lower()))
                each.contrast = max(each.log_prob - log_prob, 1e-6 if has_form else -math.inf)


def add_verdicts(candidates: Sequence[Candidate], batch: ArticleBatch, judge: JudgeSession | None) -> None:
    """One pass of the judge serves all styles."""
    pairs = [(batch.sources[each.article].premise, each.text) for each in candidates]
    for each, verdict in zip(candidates, judge.verdicts(pairs) if judge else (), strict=False):
        each.verdict = verdict


Request = tuple[CandidateWriter, Sequence[View], SearchPlan]


def search_templates(requests: Sequence[Request]) -> list[list[Template]]:
    """Stage one, for each request: m ~ P_sty(m | x), or P_sty(m | x, phrase) for each of several phrases."""
    templates: list[list[Template]] = [[] for _ in requests]
    units = []
    for number, (writer, views, plan) in enumerate(requests):
        if writer.own_template is None:
            units += [(number, *pair) for pair in zip(views, writer.plans_for(views, plan), strict=True)]
        else:
            templates[number] = [Template(view, writer.own_template, 0.0) for view in views]
    rows = ROWS_PER_LAYER * requests[0][0].batch.model.backbone.config.decoder_layers if requests else 0
    for run in batches_of([plan.beams * (plan.phrases or 1) for *_, plan in units], rows):
        groups, started = [], {}
        for number, own in groupby(units[run], lambda unit: unit[0]):
            writer, _, plan = requests[number]
            started[number] = [each for _, view, shared in own for each in writer.searches(view, shared)]
            groups.append(
                SearchGroup(writer.batch, writer.shares, writer.aim(plan), [each[:2] for each in started[number]])
            )
        run_searches(groups, writer.settings.get("use_cache", True))
        for number, searches in started.items():
            for view, done, phrase in searches:
                templates[number] += [
                    Template(view, [*each.tokens[:-1]], each.log_prob, phrase) for each in done.finished
                ]
    return templates
