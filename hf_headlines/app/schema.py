"""The server's request bodies. The arguments and their descriptions come from the pipeline's own."""

import re
from collections.abc import Sequence
from dataclasses import MISSING, fields
from types import UnionType
from typing import Annotated, Any, Literal, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from ..modeling.generation.options import GENERATE_ARGUMENTS, HeadlineOptions
from ..pipeline import HeadlinePipeline

_NOT_FOR_JSON = ("asked", "settings", "logits_processor")  # The first two are derived, and the last is code.
_STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
_EXAMPLE = "The city council in Portland voted on Tuesday to spend $12 million on 40 miles of new bike lanes."


class ScoreRequest(BaseModel):
    """A headline of your own."""

    model_config = _STRICT
    headline: str = Field(description="In any letter case.", examples=["Portland to spend $12 million on bike lanes"])
    article: str | None = Field(None, description="What it must be true to.", examples=[_EXAMPLE])


class Refusal(BaseModel):
    """Why there is no result, in one line."""

    detail: str


def _descriptions() -> dict[str, str]:
    entries = re.findall(r"^ +(\w+): (.+(?:\n +(?!\w+:)\S.*)*)", HeadlinePipeline.__doc__ or "", re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in entries}


def _generate_types(vocabulary: int) -> dict[str, Any]:
    """transformers declares no types for these, and a wrong one would fail deep inside the search."""
    token: Any = Annotated[int, Field(ge=0, lt=vocabulary)]
    kinds: dict[str, Any] = {
        "do_sample output_scores return_dict_in_generate use_cache": bool,
        "max_length max_new_tokens min_length min_new_tokens no_repeat_ngram_size num_beams num_return_sequences "
        "top_k": Annotated[int, Field(ge=0, le=1_000_000)],
        "epsilon_cutoff eta_cutoff min_p top_p typical_p": Annotated[float, Field(ge=0, le=1)],
        "repetition_penalty temperature": Annotated[float, Field(ge=0.001, le=100)],
        "length_penalty": Annotated[float, Field(ge=-10, le=10)],
        "early_stopping": bool | Literal["never"],
        "pad_token_id": token,
        "suppress_tokens": list[token],
        "bad_words_ids": list[Annotated[list[token], Field(min_length=1)]],
    }
    return {name: kind for names, kind in kinds.items() for name in names.split()}


def _json_type(kind: Any) -> Any:
    """Where the pipeline takes several texts, it also takes one."""
    return str | list[str] if Sequence[str] in (get_args(kind) if isinstance(kind, UnionType) else [kind]) else kind


def generate_request(vocabulary: int) -> type[BaseModel]:
    """The body of `POST /generate`, for a model with `vocabulary` tokens. A null is an argument left out."""
    about, hints, types = _descriptions(), get_type_hints(HeadlineOptions), _generate_types(vocabulary)
    passed: dict[str, Any] = {
        name: (types.get(name, Any) | None, Field(None, description="As in transformers' `generate`."))
        for name in GENERATE_ARGUMENTS
        if name not in _NOT_FOR_JSON
    }
    own: dict[str, Any] = {
        each.name: (
            _json_type(hints[each.name]) | None,
            Field(None if each.default is MISSING else each.default, description=about.get(each.name)),
        )
        for each in fields(HeadlineOptions)
        if each.name not in _NOT_FOR_JSON
    }
    nested = create_model("GenerateKwargs", __config__=_STRICT, **passed)
    # Without an example, the OpenAPI page would offer one that sets every argument to nonsense.
    example: Any = {"article": _EXAMPLE, "max_chars": 60}
    return create_model(
        "GenerateRequest",
        __config__=ConfigDict(**_STRICT, json_schema_extra={"examples": [example]}),
        article=(str, Field(description="A lead or a whole article.")),
        **own,
        truncation=(bool | None, Field(None, description=about.get("truncation"))),
        generate_kwargs=(nested | None, Field(None, description=about.get("generate_kwargs"))),  # type: ignore[arg-type]
        **passed,
    )
