"""Keeps stage one's search to templates that can become a publishable headline."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from ...processing import form
from ...processing.lexicon import BLANK, SPACE, LexiconConstraint, banned_pattern, to_bytes
from ...processing.processor import HeadlineProcessor
from ...processing.salience import Salience
from ...processing.text import stem
from .infilling import NOUN
from .options import HeadlineOptions

# A headline may end only where the model itself would. Otherwise a length limit would cut it off.
MIN_END_LOG_PROB = math.log(0.03)
# Nor may its last characters be a word that the model would not choose, taken only because it fits ("as one do").
LAST_CHARACTERS = 6
# How sure stage one must be of a word's type to leave a blank for it.
BLANK_CERTAINTY = 0.9
# What a blank earns in place of the salient word that will fill it.
BLANK_SALIENCE = 0.12


@dataclass(frozen=True)
class SearchPlan:
    """One attempt at an article's headlines."""

    beams: int
    salience_bonus: float
    keyword_bonus: float = 5.0
    blanks: int = 1  # With more, beam search puts off every hard word, and fills made side by side cannot agree.
    choices: int = 64  # tokens tried after each hypothesis
    margin: float = math.inf  # in nats: a hypothesis this far behind the best is dropped
    phrases: int = 0  # how many the phrasebook gives, each of which has a search of its own
    tighter: int = 0  # how many limits below `max_chars` the length embedding aims
    may_squeeze: bool = False  # whether any word that fits may fill the `LAST_CHARACTERS`
    last_resort: bool = False

    def shared_among(self, views: int, least: int) -> "SearchPlan":
        beams, phrases = (max(min(each, least), each // views) for each in (self.beams, self.phrases))
        return replace(self, beams=beams, phrases=phrases)


@dataclass(slots=True)
class Hypothesis:
    tokens: tuple[int, ...] = ()
    text: str = ""  # in the tokenizer's byte-level alphabet
    log_prob: float = 0.0
    score: float = 0.0  # `weight`, and the bonus for salient words and keywords
    weight: float = 0.0  # `log_prob`, after any temperature or penalty
    word: str = ""  # the letters and digits at the end of `text`
    stems: frozenset[str] = frozenset()  # of the salient words before `word`
    covered: float = 0.0  # their salience


@lru_cache(maxsize=65536)
def _letters(text: str) -> tuple[bool, str]:
    """Whether a token's `text` goes on with the word before it, and the letters and digits that it ends in."""
    letters = re.search("[A-Za-z0-9]*$", text)[0]  # type: ignore[index]
    return letters == text, letters


class Constraints:
    """Refuses tokens that would misspell or invent a word, use a banned one, break a length limit or miss a keyword."""

    def __init__(
        self,
        processor: HeadlineProcessor,
        lexicon: LexiconConstraint,
        salience: Salience,
        options: HeadlineOptions,
        plan: SearchPlan,
        is_styled: bool,
    ) -> None:
        self.lexicon, self.salience, self.plan, self.settings = lexicon, salience.probs, plan, options.settings
        self.max_chars, self.is_styled, self.vocabulary = options.max_chars or math.inf, is_styled, processor.vocabulary
        self.min_blank_log_prob = math.log(max(BLANK_CERTAINTY * processor.mask_rate, 1e-9))
        self.end, self.first_blank = processor.tokenizer.eos_token_id, processor.blank_ids[0]
        self.keywords = [to_bytes(" " + keyword).lower() for keyword in options.keywords]
        self.min_chars = options.min_chars or 0
        self.banned = options.avoid and banned_pattern(to_bytes(each).replace(SPACE, " ") for each in options.avoid)
        self.keyword_ids = processor.token_ids(options.keywords)

    def _text(self, token: int) -> str:
        return "" if token == self.end else SPACE + BLANK if token >= self.first_blank else self.vocabulary[token]

    def _keyword_steps(self, beam: Hypothesis) -> tuple[list[int], list[int]]:
        """The tokens that would go on with a keyword that is begun, and those that would begin a missing one."""
        going_on, beginning = [], []
        for keyword, ids in zip(self.keywords, self.keyword_ids, strict=True):
            if keyword not in beam.text.lower():
                going_on += [ids[done] for done in range(1, len(ids)) if list(beam.tokens[-done:]) == ids[:done]]
                beginning.append(ids[0])
        return going_on, beginning

    def ruled_out(self, ranked: Iterable[int]) -> int | None:
        """The noun blank, if the likeliest word is not the article's: a noun is filled from the article alone."""
        word = next((token for token in ranked if token < self.first_blank), self.end)
        return None if self.lexicon.is_from_source(self.vocabulary[word]) else self.first_blank + NOUN

    def forced(self, beam: Hypothesis) -> list[int]:
        """Tokens to try however unlikely they are."""
        going_on, beginning = self._keyword_steps(beam)
        return going_on + beginning + [self.end] * self.plan.last_resort

    def _gain(self, word: str, stems: frozenset[str]) -> float:
        return 0.0 if (key := stem(word)) in stems else self.salience.get(key, 0.0)

    def bonus(self, beam: Hypothesis, token: int) -> float:
        """The reward for salient words and keywords. That for a keyword only begun is lost if it is not finished."""
        added = self._text(token)
        goes_on, letters = _letters(added)
        covered = beam.covered + self._gain(beam.word + letters if goes_on else beam.word, beam.stems)
        if not goes_on and stem(letters) != stem(beam.word):
            covered += BLANK_SALIENCE if token >= self.first_blank else self._gain(letters, beam.stems)
        progress = 0.0
        for keyword in self.keywords:
            lower = (beam.text + added).lower()
            begun = max((length for length in range(2, len(keyword)) if lower.endswith(keyword[:length])), default=0)
            progress += 1.5 if keyword in lower else (begun > 0) + begun / len(keyword) / 2
        return progress * self.plan.keyword_bonus + covered * self.plan.salience_bonus

    def angle(self, beam: Hypothesis) -> frozenset[str]:
        """What sets a headline apart so far: its longer words, or in a style those that are not the article's."""
        words = re.findall("[A-Za-z0-9]{4,}", beam.text)
        return frozenset(
            stem(word) for word in words if not (self.is_styled and self.lexicon.is_from_source(word.lower()))
        )

    def _may_end(self, beam: Hypothesis) -> bool:
        whole = (
            len(beam.text) > self.min_chars and self.lexicon.is_whole(beam.text) and not self._keyword_steps(beam)[1]
        )
        return whole and not form.is_unfinished(beam.text.replace(SPACE, " "), self.lexicon.words)

    def _repeats(self, tokens: tuple[int, ...]) -> bool:
        """`no_repeat_ngram_size`. The stock processor would also forbid a keyword such as "New York, New York"."""
        size = self.settings.get("no_repeat_ngram_size")
        last = tokens[-size:] if size and tokens[-1] in tokens[:-1] else None
        return last is not None and any(tokens[at : at + len(last)] == last for at in range(len(tokens) - len(last)))

    def _allows(self, beam: Hypothesis, token: int, step: float) -> bool:
        text, added, last_resort = beam.text, self._text(token), self.plan.last_resort
        if len(text) + len(added) - 1 > self.max_chars:
            return False
        if token == self.end:
            return (last_resort or step >= MIN_END_LOG_PROB) and self._may_end(beam)
        if token in self._keyword_steps(beam)[0]:
            return True
        if self.banned and self.banned.search((text + added).replace(SPACE, " ")):
            return False
        squeezed = self.max_chars - len(text + added) < LAST_CHARACTERS - 1 and step < MIN_END_LOG_PROB
        if squeezed and not self.plan.may_squeeze:
            return token in self._keyword_steps(beam)[1] and self.lexicon.may_follow(text, added)
        if token >= self.first_blank and (text.count(BLANK) >= self.plan.blanks or step < self.min_blank_log_prob):
            return False
        if last_resort:  # It must not be lost to a stray quotation mark, a stutter or the token limit.
            overdue = len(beam.tokens) >= self.settings["max_new_tokens"] // 2 and self._may_end(beam)
            stutters = form.has_doubled_word((text + added).replace(SPACE, " "), "")
            if overdue or stutters or not added.removeprefix(SPACE).isalnum():
                return False
        return not self._repeats((*beam.tokens, token)) and self.lexicon.may_follow(text, added)

    def extend(self, beam: Hypothesis, token: int, step: float, score: float) -> Hypothesis | None:
        """`beam` with one more token, whose log-probability is `step`, or `None` if that token may not follow."""
        if not self._allows(beam, token, step):
            return None
        added, stems, covered = self._text(token), beam.stems, beam.covered
        goes_on, word = _letters(added)
        if goes_on:
            word = beam.word + word
        elif gain := self._gain(beam.word, stems):
            stems, covered = stems | {stem(beam.word)}, covered + gain
        covered += BLANK_SALIENCE * (token >= self.first_blank)
        weight = score - self.bonus(beam, token)
        return Hypothesis(
            (*beam.tokens, token), beam.text + added, beam.log_prob + step, score, weight, word, stems, covered
        )
