"""Keeps stage one's search to templates that can become a publishable headline."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..processing import form
from ..processing.processor import HeadlineProcessor
from ..processing.salient_words import Salience, stem
from ..processing.spelling import BLANK, SPACE, Speller, to_bytes
from .filling import NOUN

# A headline may end only where the model itself would. Otherwise a length limit would cut it off.
LEAST_END_LOG_PROB = math.log(0.03)
# Nor may its last characters be a word that the model would not choose, taken only because it fits ("as one do").
LAST_CHARACTERS = 6
# How sure stage one must be of a word's type to leave a blank for it.
BLANK_CERTAINTY = 0.9
# What a blank earns in place of the salient word that will fill it.
BLANK_SALIENCE = 0.12


@dataclass(frozen=True)
class Search:
    """One attempt at an article's headlines."""

    beams: int
    salience_bonus: float
    keyword_bonus: float = 5.0
    blanks: int = 1  # With more, beam search puts off every hard word, and fills made side by side cannot agree.
    choices: int = 64  # pieces tried after each prefix
    margin: float = math.inf  # in nats: a prefix this far behind the best is dropped
    phrases: int = 0  # how many the phrasebook gives, each of which has a search of its own
    tighter: int = 0  # how many limits below `max_chars` the length embedding aims
    may_squeeze: bool = False  # whether any word that fits may fill the `LAST_CHARACTERS`
    last_resort: bool = False


@dataclass(slots=True)
class Prefix:
    tokens: tuple[int, ...] = ()
    text: str = ""  # in the tokenizer's byte-level alphabet
    log_prob: float = 0.0
    score: float = 0.0  # `weight`, and the bonus for salient words and keywords
    weight: float = 0.0  # `log_prob`, after any temperature or penalty
    word: str = ""  # the letters and digits at the end of `text`
    stems: frozenset[str] = frozenset()  # of the salient words before `word`
    covered: float = 0.0  # their salience


@lru_cache(maxsize=65536)
def _letters(piece: str) -> tuple[bool, str]:
    """Whether `piece` goes on with the word before it, and the letters and digits that it ends in."""
    letters = re.search("[A-Za-z0-9]*$", piece)[0]  # type: ignore[index]
    return letters == piece, letters


class Constraints:
    """Refuses pieces that would misspell or invent a word, pass `max_chars`, or end without a keyword."""

    def __init__(
        self,
        processor: HeadlineProcessor,
        speller: Speller,
        salience: Salience,
        keywords: Sequence[str],
        max_chars: int | None,
        search: Search,
        settings: dict[str, Any],
        is_styled: bool,
    ) -> None:
        self.speller, self.chances, self.search, self.settings = speller, salience.chances, search, settings
        self.max_chars, self.is_styled = max_chars or math.inf, is_styled
        self.least_blank_log_prob = math.log(max(BLANK_CERTAINTY * processor.mask_rate, 1e-9))
        self.pieces, self.suppressed = processor.vocabulary, set(settings.get("suppress_tokens") or ())
        self.end, self.first_blank = processor.tokenizer.eos_token_id, processor.blank_ids[0]
        self.keywords = [to_bytes(" " + keyword).lower() for keyword in keywords]
        self.keyword_ids = processor.pieces([" " + keyword for keyword in keywords])

    def _piece(self, token: int) -> str:
        return "" if token == self.end else SPACE + BLANK if token >= self.first_blank else self.pieces[token]

    def _keyword_steps(self, prefix: Prefix) -> tuple[list[int], list[int]]:
        """The pieces that would go on with a keyword that is begun, and those that would begin a missing one."""
        going_on, beginning = [], []
        for keyword, ids in zip(self.keywords, self.keyword_ids, strict=True):
            if keyword not in prefix.text.lower():
                going_on += [ids[done] for done in range(1, len(ids)) if list(prefix.tokens[-done:]) == ids[:done]]
                beginning.append(ids[0])
        return going_on, beginning

    def ruled_out(self, ranked: Iterable[int]) -> int | None:
        """The noun blank, if the likeliest word is not the article's: a noun is filled from the article alone."""
        word = next((token for token in ranked if token < self.first_blank), self.end)
        return None if self.speller.is_from_source(self.pieces[word]) else self.first_blank + NOUN

    def forced(self, prefix: Prefix) -> list[int]:
        """Pieces to try however unlikely they are."""
        going_on, beginning = self._keyword_steps(prefix)
        return going_on + beginning + [self.end] * self.search.last_resort

    def _gain(self, word: str, stems: frozenset[str]) -> float:
        return 0.0 if (key := stem(word)) in stems else self.chances.get(key, 0.0)

    def bonus(self, prefix: Prefix, token: int) -> float:
        """The reward for salient words and keywords. That for a keyword only begun is lost if it is not finished."""
        piece = self._piece(token)
        goes_on, letters = _letters(piece)
        covered = prefix.covered + self._gain(prefix.word + letters if goes_on else prefix.word, prefix.stems)
        if not goes_on and stem(letters) != stem(prefix.word):
            covered += BLANK_SALIENCE if token >= self.first_blank else self._gain(letters, prefix.stems)
        progress = 0.0
        for keyword in self.keywords:
            lower = (prefix.text + piece).lower()
            begun = max((length for length in range(2, len(keyword)) if lower.endswith(keyword[:length])), default=0)
            progress += 1.5 if keyword in lower else (begun > 0) + begun / len(keyword) / 2
        return progress * self.search.keyword_bonus + covered * self.search.salience_bonus

    def angle(self, prefix: Prefix) -> frozenset[str]:
        """What sets a headline apart so far: its longer words, or in a style those that are not the article's."""
        words = re.findall("[A-Za-z0-9]{4,}", prefix.text)
        return frozenset(
            stem(word) for word in words if not (self.is_styled and self.speller.is_from_source(word.lower()))
        )

    def _may_end(self, prefix: Prefix) -> bool:
        text = prefix.text
        whole = bool(text) and self.speller.is_whole(text) and not self._keyword_steps(prefix)[1]
        long_enough = len(prefix.tokens) >= self.settings.get("min_new_tokens", 0)
        return whole and long_enough and not form.is_unfinished(text.replace(SPACE, " "))

    def _repeats(self, tokens: tuple[int, ...]) -> bool:
        size = self.settings.get("no_repeat_ngram_size")
        last = tokens[-size:] if size and tokens[-1] in tokens[:-1] else None
        return last is not None and any(tokens[at : at + len(last)] == last for at in range(len(tokens) - len(last)))

    def _allows(self, prefix: Prefix, token: int, step: float) -> bool:
        text, piece, last_resort = prefix.text, self._piece(token), self.search.last_resort
        if token in self.suppressed or len(text) + len(piece) - 1 > self.max_chars:
            return False
        if token == self.end:
            return (last_resort or step >= LEAST_END_LOG_PROB) and self._may_end(prefix)
        if token in self._keyword_steps(prefix)[0]:
            return True
        squeezed = self.max_chars - len(text + piece) < LAST_CHARACTERS - 1 and step < LEAST_END_LOG_PROB
        if squeezed and not self.search.may_squeeze:
            return token in self._keyword_steps(prefix)[1] and self.speller.may_follow(text, piece)
        if token >= self.first_blank and (text.count(BLANK) >= self.search.blanks or step < self.least_blank_log_prob):
            return False
        if last_resort:  # It must not be lost to a stray quotation mark, a stutter or the token limit.
            overdue = len(prefix.tokens) >= self.settings["max_new_tokens"] // 2 and self._may_end(prefix)
            stutters = form.has_doubled_word((text + piece).replace(SPACE, " "), "")
            if overdue or stutters or not piece.removeprefix(SPACE).isalnum():
                return False
        return not self._repeats((*prefix.tokens, token)) and self.speller.may_follow(text, piece)

    def extend(self, prefix: Prefix, token: int, step: float, score: float) -> Prefix | None:
        """`prefix` with one more piece, whose log-probability is `step`, or `None` if that piece may not follow."""
        if not self._allows(prefix, token, step):
            return None
        piece, stems, covered = self._piece(token), prefix.stems, prefix.covered
        goes_on, word = _letters(piece)
        if goes_on:
            word = prefix.word + word
        elif gain := self._gain(prefix.word, stems):
            stems, covered = stems | {stem(prefix.word)}, covered + gain
        covered += BLANK_SALIENCE * (token >= self.first_blank)
        weight = score - self.bonus(prefix, token)
        return Prefix(
            (*prefix.tokens, token), prefix.text + piece, prefix.log_prob + step, score, weight, word, stems, covered
        )
