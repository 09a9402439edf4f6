"""Keeps stage one's search to templates that can become a publishable headline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import LogitsProcessor

from ..processing import form
from ..processing.processor import HeadlineProcessor
from ..processing.salient_words import Salience
from ..processing.spelling import BLANK, SPACE, Speller, to_bytes

# A headline may end only where the model itself would. Otherwise a length limit would cut it off.
LEAST_END_LOG_PROB = math.log(0.03)
SHORTLIST = 64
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
    last_resort: bool = False


def _is_bare(text: str, last_piece: str) -> bool:
    return last_piece.removeprefix(SPACE).isalnum() and not form.has_doubled_word(text.replace(SPACE, " "), "")


class TemplateConstraints(LogitsProcessor):
    """Strikes out pieces that would misspell or invent a word, pass `max_chars`, or end without a keyword.

    It also records the log-probability of each prefix, which serves every kind of search alike.
    """

    def __init__(
        self,
        processor: HeadlineProcessor,
        spellers: Sequence[Speller],
        saliences: Sequence[Salience],
        keywords: Sequence[str],
        max_chars: int | None,
        search: Search,
        prompt_length: int,
        max_tokens: int,
        choices: int,
    ) -> None:
        self.spellers, self.saliences, self.search, self.choices = spellers, saliences, search, choices
        self.prompt_length, self.max_tokens = prompt_length, max_tokens
        self.max_chars = max_chars or math.inf
        self.least_blank_log_prob = math.log(max(BLANK_CERTAINTY * processor.mask_rate, 1e-9))
        self.pieces = processor.vocabulary
        self.end, self.first_blank = processor.tokenizer.eos_token_id, processor.blank_ids[0]
        self.keywords = [to_bytes(" " + keyword) for keyword in keywords]
        self.keyword_ids = processor.pieces([" " + keyword for keyword in keywords])
        # Per article: tokens so far -> (their text, their log-probability).
        self.prefixes: list[dict[tuple[int, ...], tuple[str, float]]] = [{(): ("", 0.0)} for _ in spellers]

    def _keyword_steps(self, tokens: tuple[int, ...], text: str) -> tuple[list[int], list[int]]:
        """The pieces that would go on with a keyword that is begun, and those that would begin a missing one."""
        going_on, beginning = [], []
        for keyword, ids in zip(self.keywords, self.keyword_ids, strict=True):
            if keyword.lower() not in text.lower():
                going_on += [ids[done] for done in range(1, len(ids)) if list(tokens[-done:]) == ids[:done]]
                beginning.append(ids[0])
        return going_on, beginning

    def _may_blank(self, text: str, log_prob: float) -> bool:
        return text.count(BLANK) < self.search.blanks and log_prob >= self.least_blank_log_prob

    def _extend(self, speller: Speller, text: str, token: int) -> str | None:
        """`text` with one more piece, or `None` if that piece may not follow."""
        piece = SPACE + BLANK if token >= self.first_blank else self.pieces[token]
        if not speller.may_follow(text, piece):
            return None
        # The last search must not be lost to a stray quotation mark or a stutter.
        if self.search.last_resort and not _is_bare(text + piece, piece):
            return None
        return text + piece

    def _allowed(self, article: int, tokens: tuple[int, ...], ranked: list[int], log_probs: Tensor) -> dict[int, float]:
        """The pieces that may follow `tokens`, each with the bonus it gets."""
        speller, prefixes = self.spellers[article], self.prefixes[article]
        text, log_prob = prefixes[tokens]
        going_on, beginning = self._keyword_steps(tokens, text)
        may_end = bool(text) and not beginning and speller.is_whole(text)
        if self.search.last_resort:
            may_end = may_end and not form.is_unfinished(text.replace(SPACE, " "))
        if may_end and self.search.last_resort and len(tokens) >= self.max_tokens // 2:
            ranked = [self.end]

        allowed: dict[int, float] = {}
        earned = self._bonus(article, text)
        for token in dict.fromkeys([*going_on, *beginning, *ranked]):
            if token == self.end:
                natural = self.search.last_resort or log_probs[token] >= LEAST_END_LOG_PROB
                longer = text if may_end and natural else None
            elif token >= self.first_blank and not self._may_blank(text, float(log_probs[token])):
                longer = None
            elif token in going_on:
                longer = text + self.pieces[token]
            else:
                longer = self._extend(speller, text, token)
            if longer is not None and len(longer) - 1 <= self.max_chars and (step := float(log_probs[token])) > -1e4:
                prefixes[(*tokens, token)] = longer, log_prob + step
                allowed[token] = self._bonus(article, longer) - earned
                if len(allowed) == self.choices + len(beginning):
                    break
        return allowed

    def _bonus(self, article: int, text: str) -> float:
        """The reward for salient words and keywords. That for a keyword only begun is lost if it is not finished."""
        lower, progress = text.lower(), 0.0
        for keyword in map(str.lower, self.keywords):
            begun = max((length for length in range(2, len(keyword)) if lower.endswith(keyword[:length])), default=0)
            progress += 1.5 if keyword in lower else (begun > 0) + begun / len(keyword) / 2
        covered = self.saliences[article].covered(text) + BLANK_SALIENCE * text.count(BLANK)
        return progress * self.search.keyword_bonus + covered * self.search.salience_bonus

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:  # type: ignore[override]
        # Beam search hands over log-probabilities, and the other searches logits.
        log_probs = (scores if self.search.beams > 1 else scores.log_softmax(-1)).cpu()
        length = scores.shape[1] if self.search.last_resort else max(SHORTLIST, 2 * self.choices)
        shortlists = log_probs.topk(min(length, scores.shape[1])).indices.tolist()
        rows_per_article = len(scores) // len(self.spellers)
        rows: list[int] = []
        columns: list[int] = []
        bonuses: list[float] = []
        for row, written in enumerate(input_ids[:, self.prompt_length :].tolist()):
            article, tokens = row // rows_per_article, tuple(written)
            alive = tokens in self.prefixes[article] and self.end not in tokens
            allowed = self._allowed(article, tokens, shortlists[row], log_probs[row]) if alive else {}
            rows += [row] * len(allowed)
            columns += allowed
            bonuses += allowed.values()

        kept = torch.full_like(log_probs, -math.inf)
        kept[:, self.end] = -1e6  # A dead end must still leave the search something to pick.
        kept[rows, columns] = log_probs[rows, columns] + torch.tensor(bonuses)
        return kept.to(scores.device)

    def finished(self, article: int, sequence: list[int]) -> tuple[list[int], float] | None:
        """A returned sequence's template and log-probability, or `None` for a dead end or one that never ended."""
        tokens = sequence[self.prompt_length :]
        if self.end not in tokens:
            return None
        template = tokens[: tokens.index(self.end)]
        record = self.prefixes[article].get((*template, self.end))
        return record and (template, record[1])
