"""What a caller asks of a headline model, and what comes back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from ..processing.cleaning import normalise_characters
from ..processing.words import WORD

PLAIN = "plain"
MAX_HEADLINES = 20
MAX_STRENGTH = 2.0
# The arguments of transformers' `generate` that keep their meaning here.
SEARCH_OPTIONS = (
    "do_sample", "early_stopping", "epsilon_cutoff", "eta_cutoff", "length_penalty", "max_new_tokens",
    "min_new_tokens", "min_p", "no_repeat_ngram_size", "num_beams", "repetition_penalty", "suppress_tokens",
    "temperature", "top_k", "top_p", "typical_p",
)  # fmt: skip


@dataclass(frozen=True)
class Headline:
    headline: str
    style: str
    score: float
    fallback: bool
    sober: bool
    faithfulness: float | None


def _texts(value: Any, name: str) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"{name} must be a string or a list of strings, not {value!r}.")
    return list(dict.fromkeys(texts))


def _check_count(value: Any, name: str, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= most:
        span = "of 1 or more" if most == math.inf else f"from 1 to {most}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")


@dataclass
class Request:
    """The options of the pipeline and of `generate`, checked. `docs/usage.md` explains each."""

    style: str | Sequence[str] = PLAIN
    num_headlines: int = 1
    max_chars: int | None = None
    keywords: Sequence[str] = ()
    strength: float = 1.0
    template: str | None = None
    sober: bool | Literal["auto"] = "auto"
    search: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        own = [item.name for item in fields(cls) if item.name != "search"]
        if unknown := set(options) - {*own, *SEARCH_OPTIONS}:
            raise ValueError(f"Unknown argument {min(unknown)!r}. Known: {', '.join([*own, *SEARCH_OPTIONS])}.")
        given = {name: value for name, value in options.items() if value is not None}
        search = {name: given.pop(name) for name in SEARCH_OPTIONS if name in given}
        return cls(**given, search=search)

    @property
    def styles(self) -> list[str]:
        return _texts(self.style, "style")

    def __post_init__(self) -> None:
        if not self.styles:
            raise ValueError("style is an empty list. Name at least one style.")
        _check_count(self.num_headlines, "num_headlines", MAX_HEADLINES)
        for name in ("num_beams", "max_new_tokens"):
            _check_count(self.search.get(name, 1), name, 128)
        if not isinstance(self.strength, int | float) or not 0 <= self.strength <= MAX_STRENGTH:
            raise ValueError(f"strength must be a number from 0 to {MAX_STRENGTH:g}, not {self.strength!r}.")
        if self.sober != "auto" and not isinstance(self.sober, bool):
            raise ValueError(f"sober must be 'auto', True or False, not {self.sober!r}.")
        if self.template is not None:
            if not isinstance(self.template, str) or not self.template.strip():
                raise ValueError(f"template must be text such as 'Why [noun] matters', not {self.template!r}.")
            self.template = " ".join(normalise_characters(self.template).split())

        self.keywords = [" ".join(normalise_characters(text).split()) for text in _texts(self.keywords, "keywords")]
        for keyword in self.keywords:
            if not WORD.search(keyword):
                raise ValueError(f"The keyword {keyword!r} holds no word.")
        if self.max_chars is not None:
            _check_count(self.max_chars, "max_chars")
            if max(map(len, self.keywords), default=0) > self.max_chars:
                raise ValueError(f"The keywords do not fit in max_chars={self.max_chars}.")

    def unmet(self, article: str, found: int) -> ValueError:
        """The error for an article that gave only `found` headlines."""
        limits = {"max_chars": self.max_chars, "keywords": self.keywords, "template": self.template}
        asked = ", ".join(f"{name}={value!r}" for name, value in {**limits, **self.search}.items() if value)
        count = f"only {found} of {self.num_headlines} different headlines" if found else "no headline"
        advice = f" with {asked}. Loosen the request." if asked else "."
        return ValueError(f"Found {count} that passed the checks for the article {article[:40]!r}...{advice}")
