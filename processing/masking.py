"""What only training needs: the paper's four maskable types of word, found by Stanza, and the denoising noise."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from .text import WORD

BLANK_TYPES = ("noun", "conj", "pron", "orient")
NOT_MASKABLE = -1
SHIPPED_TAGGER = "shipped"

_TYPE_OF_TAG = {"NOUN": "noun", "PROPN": "noun", "CCONJ": "conj", "SCONJ": "conj", "PRON": "pron"}
# No tag set has an "orientation" tag, so these are the prepositions and adverbs of place and direction.
_ORIENTATION = re.compile(
    "above|abroad|across|ahead|along|amid|among|around|at|away|back|behind|below|beneath|beside|between|beyond|down"
    "|east|forward|from|here|in|inside|into|near|north|off|on|onto|out|outside|over|south|there|through|toward"
    "|towards|under|up|west|within"
)
_TOKEN = re.compile(rf"(?P<word>{WORD.pattern})|(?<=[\w.])'s\b|\S", re.VERBOSE)


@cache  # A Stanza pipeline cannot be pickled, so it cannot live on the processor.
def _load_tagger(name: str) -> Any:
    import stanza

    options = {"processors": "tokenize,pos", "tokenize_pretokenized": True, "verbose": False}
    if name != SHIPPED_TAGGER:
        return stanza.Pipeline("en", package=name, **options)
    folder = Path(__file__).parent / "tagger"
    return stanza.Pipeline(
        "en", dir=str(folder), pos_model_path=str(folder / "tagger.pt"), download_method=None, **options
    )


def _blank_type(word: str, tag: str) -> int:
    if tag in ("ADP", "ADV") and _ORIENTATION.fullmatch(word.lower()):
        return BLANK_TYPES.index("orient")
    return BLANK_TYPES.index(_TYPE_OF_TAG[tag]) if tag in _TYPE_OF_TAG else NOT_MASKABLE


def tag_words(texts: Sequence[str], tagger: str = SHIPPED_TAGGER) -> list[list[int]]:
    """For each `WORD` of each text, its index in `BLANK_TYPES`, or `NOT_MASKABLE`."""
    tokens = [list(_TOKEN.finditer(text)) for text in texts]
    caseless = tagger == SHIPPED_TAGGER
    # Stanza raises on an empty sentence.
    sentences = [[token[0].lower() if caseless else token[0] for token in row] or ["."] for row in tokens]
    tagged = _load_tagger(tagger)(sentences).sentences if sentences else []
    return [
        [_blank_type(token[0], word.upos) for token, word in zip(row, sentence.words, strict=False) if token["word"]]
        for row, sentence in zip(tokens, tagged, strict=True)
    ]


def add_noise(
    token_ids: Sequence[int], rng: Random, unknown_id: int, distance: int, delete_rate: float, replace_rate: float
) -> list[int]:
    """TitleStylist's noise, for the denoising source of Eq. 3.

    Shuffle tokens by under `distance` places, delete some, and replace some with `unknown_id`.
    """
    order = sorted(range(len(token_ids)), key=lambda position: position + rng.uniform(0, distance))
    shuffled = [token_ids[position] for position in order]
    kept = [token for token in shuffled if rng.random() >= delete_rate] or shuffled[:1]
    return [unknown_id if rng.random() < replace_rate else token for token in kept]
