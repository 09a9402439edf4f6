"""Read the text files that users hand to the command line."""

import sys
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ..processing.cleaning import MAX_CHARACTERS

ENCODINGS = "UTF-8, UTF-16 or Windows-1252"
_MAX_BYTES = 4 * MAX_CHARACTERS


def decoded(data: bytes, name: str | Path) -> CharsetMatch:
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=0.5).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{name} is not plain text in {ENCODINGS}.")
    return text


def read_article(name: str) -> str:
    """The text of a file, or of standard input for `-`."""
    if name == "-":
        data = sys.stdin.buffer.read(_MAX_BYTES + 1)
    else:
        with open(name, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"The article is over the limit of {MAX_CHARACTERS:,} characters.")
    return str(decoded(data, name))
