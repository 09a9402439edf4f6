"""What a caller asks of a headline model."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

from ...processing.cleaning import normalise_characters
from ...processing.lexicon import banned_pattern
from ...processing.text import WORD, stem
from ..configuration import PLAIN, StyleSettings

MAX_HEADLINES = 20
MAX_STRENGTH, MAX_POPULARITY = 2.0, 10.0
MAX_KEYWORDS, MAX_AVOIDED = 8, 1000
LONGEST_HEADLINE = 150  # characters that `min_chars` or the keywords may demand
MIN_CHARACTERS_AFTER_PREFIX = 20
CASES = ("sentence", "title")
MAX_BEAMS = MAX_NEW_TOKENS = 128
# The arguments of transformers' `generate` that keep their meaning here.
GENERATE_ARGUMENTS = (
    "bad_words_ids", "do_sample", "early_stopping", "epsilon_cutoff", "eta_cutoff", "length_penalty",
    "logits_processor", "max_length", "max_new_tokens", "min_length", "min_new_tokens", "min_p", "no_repeat_ngram_size",
    "num_beams", "num_return_sequences", "output_scores", "pad_token_id", "repetition_penalty",
    "return_dict_in_generate", "suppress_tokens", "temperature", "top_k", "top_p", "typical_p", "use_cache",
)  # fmt: skip
_BOOKKEEPING = ("bos_token_id", "decoder_start_token_id", "eos_token_id", "transformers_version", "_from_model_config")


def _texts(value: Any, name: str) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"{name} must be a string or a list of strings, not {value!r}.")
    return list(dict.fromkeys(texts))


def _phrases(value: Any, name: str, most: int) -> list[str]:
    if len(texts := _texts(value, name)) > most:
        raise ValueError(f"{name} has {len(texts)} entries, over the limit of {most}.")
    phrases = [" ".join(normalise_characters(text).split()) for text in texts]
    if empty := [phrase for phrase in phrases if not WORD.search(phrase)]:
        raise ValueError(f"{empty[0]!r} in {name} holds no word.")
    return phrases


def _check_count(value: Any, name: str, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= most:
        span = "of 1 or more" if most == math.inf else f"from 1 to {most}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")


def _in_new_tokens(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`max_length` and `min_length` count the decoder's start token, and give way to the limits that do not."""
    limits = {f"{side}_new_tokens": settings.get(f"{side}_length") for side in ("max", "min")}
    return {name: max(0, value - 1) for name, value in limits.items() if isinstance(value, int)} | dict(settings)


@dataclass
class HeadlineOptions:
    """The arguments of the pipeline and of `generate`, checked. `HeadlinePipeline` explains each."""

    style: str | Sequence[str] = PLAIN
    num_headlines: int = 1
    max_chars: int | None = None
    keywords: Sequence[str] = ()
    strength: float = 1.0
    template: str | None = None
    sober: bool | Literal["auto"] = "auto"
    case: str | None = None
    avoid: Sequence[str] = ()
    min_chars: int | None = None
    popularity: float = 0.0
    asked: dict[str, Any] = field(default_factory=dict)  # the `GENERATE_ARGUMENTS` that the caller gave
    settings: dict[str, Any] = field(default_factory=dict)  # those, over the model's generation config

    @classmethod
    def from_arguments(cls, defaults: Mapping[str, Any], generation_config: Any = None, **arguments: Any) -> Self:
        """`arguments` win over `generation_config`, which wins over the model's `defaults`."""
        config = generation_config.to_diff_dict() if generation_config else {}
        config = {name: value for name, value in config.items() if name not in _BOOKKEEPING}
        layers = [{name: value for name, value in config.items() if value != defaults.get(name)}]
        layers.append({name: value for name, value in arguments.items() if value is not None})
        own = [item.name for item in fields(cls)][:-2]
        if unknown := {*layers[0], *arguments} - {*own, *GENERATE_ARGUMENTS}:
            raise ValueError(f"Unknown argument {min(unknown)!r}. Known: {', '.join([*own, *GENERATE_ARGUMENTS])}.")
        for layer in layers:
            _check_count(layer.get("max_length", 1), "max_length")
        asked = _in_new_tokens(layers[0]) | _in_new_tokens(layers[1])
        given = {name: asked.pop(name) for name in own if name in asked}
        settings = _in_new_tokens(defaults) | asked
        count = given.setdefault("num_headlines", settings.get("num_return_sequences", 1))
        if asked.get("num_return_sequences", count) != count:
            raise ValueError("num_return_sequences is another name for num_headlines. Give one of them.")
        return cls(**given, asked=asked, settings=settings)

    @property
    def styles(self) -> list[str]:
        return _texts(self.style, "style")

    @property
    def words_apart(self) -> int:
        """How far two headlines must differ. A template may have only one blank to differ in."""
        return 1 if self.template else 2

    def __post_init__(self) -> None:
        if not self.styles:
            raise ValueError("style is an empty list. Name at least one style.")
        _check_count(self.num_headlines, "num_headlines", MAX_HEADLINES)
        _check_count(self.settings.setdefault("num_beams", 1), "num_beams", MAX_BEAMS)
        _check_count(self.settings.setdefault("max_new_tokens", MAX_NEW_TOKENS), "max_new_tokens")
        self.settings["max_new_tokens"] = min(self.settings["max_new_tokens"], MAX_NEW_TOKENS)
        for name, most in (("strength", MAX_STRENGTH), ("popularity", MAX_POPULARITY)):
            if not isinstance(value := getattr(self, name), int | float) or not 0 <= value <= most:
                raise ValueError(f"{name} must be a number from 0 to {most:g}, not {value!r}.")
        if self.sober != "auto" and not isinstance(self.sober, bool):
            raise ValueError(f"sober must be 'auto', True or False, not {self.sober!r}.")
        if self.template is not None:
            if not isinstance(self.template, str) or not self.template.strip():
                raise ValueError(f"template must be text such as 'Why [noun] matters', not {self.template!r}.")
            self.template = " ".join(normalise_characters(self.template).split())

        if self.case not in (None, *CASES):
            raise ValueError(f"case must be 'sentence' or 'title', not {self.case!r}.")
        self.keywords = _phrases(self.keywords, "keywords", MAX_KEYWORDS)
        self.avoid = _phrases(self.avoid, "avoid", MAX_AVOIDED)
        if clash := self.banned.search(". ".join([*self.keywords, self.template or ""])):
            raise ValueError(f"{clash[0]!r} is both asked for and to be avoided.")
        if self.min_chars is not None:
            _check_count(self.min_chars, "min_chars", LONGEST_HEADLINE)
        if self.max_chars is not None:
            _check_count(self.max_chars, "max_chars")
            if (self.min_chars or 0) > self.max_chars:
                raise ValueError(f"min_chars={self.min_chars} is more than max_chars={self.max_chars}.")
        room = min(self.max_chars or math.inf, LONGEST_HEADLINE)
        needed = len(" ".join({word.lower() for keyword in self.keywords for word in keyword.split()}))
        if needed > room:
            raise ValueError(f"The keywords do not fit in a headline of {room} characters.")

    @cached_property
    def banned(self) -> re.Pattern[str]:
        return banned_pattern(self.avoid)

    def for_style(self, settings: StyleSettings) -> Self:
        """The limits for what follows a style's prefix. Its own length holds where the caller sets no other."""
        taken = len(self.prefix_of(settings))
        own = None if self.min_chars or self.keywords or self.template else settings.max_chars
        longest = own if self.max_chars is None else self.max_chars - taken
        return replace(self, max_chars=longest, min_chars=self.min_chars and max(1, self.min_chars - taken))

    def prefix_of(self, settings: StyleSettings) -> str:
        """A style's prefix, unless the caller's own wording or limits leave no place for it."""
        room = (self.max_chars or math.inf) - max(MIN_CHARACTERS_AFTER_PREFIX, len(" ".join(self.keywords)))
        return (
            ""
            if self.template or len(settings.prefix) > room or self.banned.search(settings.prefix)
            else settings.prefix
        )

    def lacking(self, article: str) -> list[str]:
        """The keywords with a word that `article` has in no form."""
        known = {stem(word, None) for word in WORD.findall(article)} if self.keywords else set()
        return [each for each in self.keywords if any(stem(word, None) not in known for word in WORD.findall(each))]

    def unmet(self, article: str, found: int) -> ValueError:
        """The error for an article that gave only `found` headlines."""
        limits = {name: getattr(self, name) for name in ("max_chars", "min_chars", "keywords", "avoid", "template")}
        asked = ", ".join(f"{name}={value!r:.80}" for name, value in {**limits, **self.asked}.items() if value)
        count = f"only {found} of {self.num_headlines} different headlines" if found else "no headline"
        lacking = "".join(f" The article lacks {keyword!r}." for keyword in self.lacking(article))
        advice = f" with {asked}.{lacking} Loosen the request." if asked else "."
        return ValueError(f"Found {count} that passed the checks for the article {article[:40]!r}...{advice}")
