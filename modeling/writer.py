"""From articles to headlines: search for templates, fill them, check the results and keep the best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from ..processing import form
from ..processing.grounding import unsupported_words
from ..processing.salient_words import Salience
from ..processing.spelling import Speller
from ..processing.taste import suits_style
from .constraints import Search, TemplateConstraints
from .filling import BlankFiller
from .layers import Memory
from .ranking import Candidate, best_distinct
from .request import Headline, Request

if TYPE_CHECKING:
    from .modeling_sshg import SSHGForConditionalGeneration

PLAIN_SALIENCE_BONUS = 4.0
STYLED_SALIENCE_BONUS = 1.25  # More would crowd out the words that carry the style.
WIDE_BEAMS = (12, 32)
ROWS_AT_ONCE = 192
RIVAL_FILL_MARGIN = 2.0  # In nats. A second fill further behind is not worth ranking.


@dataclass(frozen=True)
class Template:
    article: int
    tokens: list[int]
    log_prob: float


class Writer:
    """Serves one request for one batch of articles, which it encodes once."""

    def __init__(
        self, model: "SSHGForConditionalGeneration", input_ids: Tensor, attention_mask: Tensor, request: Request
    ) -> None:
        self.model, self.processor, self.request = model, model.processor, request
        self.style_indices = [model.config.style_index(style) for style in request.styles]
        self.own_template = self.processor.template_ids(request.template) if request.template else None
        self.apart = 1 if request.template else 2  # A template may have only one blank to differ in.
        self.memory = model.encode(input_ids, attention_mask)
        self.articles = self.processor.batch_decode(input_ids)
        # The caller's own words are theirs to answer for.
        self.sources = [". ".join([text, *request.keywords, request.template or ""]) for text in self.articles]
        self.spellers = [Speller(source, self.processor.lexicon) for source in self.sources]
        self.saliences = [Salience()] * len(input_ids)
        if model.config.has_salience:
            pieces = ([self.processor.vocabulary[token] for token in row] for row in input_ids.tolist())
            self.saliences = list(map(model.salience_head, pieces, self.memory.states))
        self.filler = BlankFiller(self.processor)
        self.sober = [bool(request.sober)] * len(input_ids)
        if request.sober == "auto":
            self.sober = model.sober_head.decide(self.articles, self.memory, model.config.sober_threshold)

    def write(self) -> list[list[Headline]]:
        everyone, wanted = range(len(self.articles)), self.request.num_headlines
        voices = [index if self.request.strength else 0 for index in self.style_indices]
        lighthearted = [article for article in everyone if not self.sober[article]]
        styled = {voice: self._find(voice, lighthearted) for voice in voices if voice}
        short = [a for a in everyone if any(len(styled.get(voice, {}).get(a, ())) < wanted for voice in voices)]
        plain = self._find(0, short)

        results: list[list[Headline]] = [[] for _ in everyone]
        for article in everyone:
            for style, voice in zip(self.request.styles, voices, strict=True):
                own = styled.get(voice, {}).get(article, [])
                chosen = best_distinct(plain.get(article, []), wanted, self.apart, already=own)
                if len(chosen) < wanted:
                    raise ValueError(self._unmet(article, len(chosen)))
                for each in chosen:
                    fallback = bool(voice) and each not in own
                    headline = Headline(each.text, style, each.score, each.template, fallback, self.sober[article])
                    results[article].append(headline)
        return results

    def _unmet(self, article: int, found: int) -> str:
        request = self.request
        limits = {"max_chars": request.max_chars, "keywords": request.keywords, "template": request.template}
        asked = ", ".join(f"{name}={value!r}" for name, value in {**limits, **request.search}.items() if value)
        count = f"only {found} of {request.num_headlines} different headlines" if found else "no headline"
        advice = f" with {asked}. Loosen the request." if asked else "."
        return f"Found {count} for the article {self.articles[article][:40]!r}...{advice}"

    def _searches(self, voice: int) -> Iterator[Search]:
        """The search asked for, then wider ones for the articles that it leaves short."""
        request, wanted = self.request, self.request.num_headlines
        bonus = STYLED_SALIENCE_BONUS if voice else PLAIN_SALIENCE_BONUS
        usual = 1 if request.search.get("do_sample") else max(self.model.generation_config.num_beams, 3 * wanted)
        yield Search(request.search.get("num_beams", usual), bonus)
        if self.own_template is None:
            wide, widest = max(WIDE_BEAMS[0], 5 * wanted), max(WIDE_BEAMS[1], 6 * wanted)
            yield Search(wide, bonus / 2, keyword_bonus=8.0, blanks=0)
            if request.max_chars or request.keywords or not voice:
                yield Search(widest, 0.0, keyword_bonus=12.0, blanks=0)
            if not voice and not request.max_chars:
                yield Search(wide, bonus, keyword_bonus=12.0, blanks=0, last_resort=True)

    def _find(self, voice: int, articles: list[int]) -> dict[int, list[Candidate]]:
        """Up to `num_headlines` for each of `articles`, in one style."""
        wanted = self.request.num_headlines
        pools: dict[int, list[Candidate]] = {article: [] for article in articles}

        def best(article: int, allow_doubtful: bool) -> list[Candidate]:
            sound = best_distinct([each for each in pools[article] if each.is_supported], wanted, self.apart)
            return best_distinct(pools[article], wanted, self.apart, sound) if allow_doubtful else sound

        # Plain has nothing to fall back on, so after two searches its least doubtful candidates stand in.
        for attempt, search in enumerate(self._searches(voice)):
            short = [article for article in articles if len(best(article, not voice and attempt >= 2)) < wanted]
            step = max(1, ROWS_AT_ONCE // search.beams)
            for start in range(0, len(short), step):
                for candidate in self._candidates(voice, short[start : start + step], search):
                    pools[candidate.article].append(candidate)
        return {article: best(article, allow_doubtful=not voice) for article in articles}

    def _candidates(self, voice: int, articles: list[int], search: Search) -> list[Candidate]:
        """The well-formed headlines that one search finds, with the figures that rank them."""
        if self.own_template is None:
            templates = self._search(voice, articles, search)
        else:
            templates = [Template(article, self.own_template, 0.0) for article in articles]
        unique: dict[tuple[int, str], Candidate] = {}
        # Where two templates lead to one headline, the one with a blank says more about how it was built.
        for candidate in sorted(self._fill(templates), key=lambda each: each.text == each.template):
            suitable = suits_style(candidate.text, self.articles[candidate.article], self.model.config.styles[voice])
            if suitable and self._is_well_formed(candidate):
                unique.setdefault((candidate.article, candidate.text), candidate)
        candidates = list(unique.values())
        for start in range(0, len(candidates), ROWS_AT_ONCE):
            self._measure(voice, candidates[start : start + ROWS_AT_ONCE])
        return candidates

    def _search(self, voice: int, articles: list[int], search: Search) -> list[Template]:
        """Stage one: m ~ P_sty(m | x), by the backbone's own `generate`."""
        model, request, tokenizer = self.model, self.request, self.processor.tokenizer
        settings = {**model.generation_config.to_diff_dict(), **request.search, "num_beams": search.beams}
        settings.pop("transformers_version", None)
        sampling = settings.get("do_sample")
        if search.beams == 1:
            settings.pop("length_penalty", None)
        returned = 3 * request.num_headlines if sampling and search.beams == 1 else search.beams
        constraints = TemplateConstraints(
            self.processor,
            [self.spellers[article] for article in articles],
            [self.saliences[article] for article in articles],
            request.keywords,
            request.max_chars,
            search,
            prompt_length=len(model.decoder_prompt),
            max_tokens=settings["max_new_tokens"],
            choices=(settings.get("top_k") or 50) if sampling else 2 * search.beams,
        )
        memory = self.memory.select(articles)
        model.use_style(voice, request.strength)
        settings |= {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
        settings |= {"decoder_start_token_id": model.decoder_prompt[0], "num_return_sequences": returned}
        sequences = model.backbone.generate(
            encoder_outputs=BaseModelOutput(memory.states),
            attention_mask=memory.mask,
            decoder_input_ids=memory.mask.new_tensor(model.decoder_prompt).expand(len(articles), -1),
            cache=memory.new_cache(),
            logits_processor=LogitsProcessorList([constraints]),
            **settings,
        ).tolist()
        found = ((row // returned, constraints.finished(row // returned, ids)) for row, ids in enumerate(sequences))
        return [Template(articles[place], *template) for place, template in found if template]

    def _fill(self, templates: Sequence[Template]) -> Iterator[Candidate]:
        """Stage two: y ~ P_ins(y | m, x), one pass for all blanks of all templates."""
        processor, first_blank = self.processor, self.processor.blank_ids[0]
        counts = [sum(token >= first_blank for token in template.tokens) for template in templates]
        logits = torch.empty(0, 0)
        if open_ones := [template for template, count in zip(templates, counts, strict=True) if count]:
            memory = self.memory.select([template.article for template in open_ones])
            padded = processor.pad_targets([template.tokens for template in open_ones]).to(memory.mask.device)
            logits = self.model.insertion_logits(memory, padded).cpu()

        ways = 2 if self.own_template is None else 16 * self.request.num_headlines
        for template, own_logits in zip(templates, logits.split(counts), strict=True):
            source = self.sources[template.article]
            fills = self.filler.fill(template.tokens, own_logits, source, ways)
            for tokens, log_prob in fills:
                if self.own_template is None and log_prob < fills[0][1] - RIVAL_FILL_MARGIN:
                    continue
                text, shown = processor.decode(tokens), processor.decode(template.tokens)
                coverage = self.saliences[template.article].coverage(text)
                yield Candidate(template.article, tokens, text, shown, template.log_prob + log_prob, coverage)

    def _is_well_formed(self, candidate: Candidate) -> bool:
        text, source, request = candidate.text, self.sources[candidate.article], self.request
        return (
            len(text) <= (request.max_chars or math.inf)
            and all(form.contains_phrase(text, keyword) for keyword in request.keywords)
            and not form.has_doubled_word(text, source)
            and not unsupported_words(text, source, self.processor.lexicon)
            and (self.own_template is not None or not form.is_unfinished(text))
        )

    def _measure(self, voice: int, candidates: list[Candidate]) -> None:
        model = self.model

        def inputs(chosen: list[Candidate]) -> tuple[Memory, Tensor]:
            memory = self.memory.select([each.article for each in chosen])
            return memory, self.processor.pad_targets([each.tokens for each in chosen]).to(memory.mask.device)

        # A filled template is judged as the headline it became, so a poor fill loses to the other candidates.
        if filled := [each for each in candidates if each.text != each.template or self.own_template]:
            log_probs = model.log_likelihoods(*inputs(filled), voice, self.request.strength)
            for each, log_prob in zip(filled, log_probs.tolist(), strict=True):
                each.log_prob = log_prob
        memory, headlines = inputs(candidates)
        if voice:
            for each, log_prob in zip(candidates, model.log_likelihoods(memory, headlines, 0).tolist(), strict=True):
                each.plain_log_prob = log_prob
        if model.config.support_rank:
            for each, support in zip(candidates, F.sigmoid(model.support_logits(memory, headlines)), strict=True):
                each.support = float(support)
