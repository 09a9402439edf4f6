"""Read the files that users hand to the command line."""

import sys
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from datasets import concatenate_datasets, load_dataset
from datasets.exceptions import DatasetGenerationError

from .processing.cleaning import MAX_CHARACTERS

_MAX_BYTES = 4 * MAX_CHARACTERS


def read_article(name: str) -> str:
    """The text of a file, or of standard input for `-`."""
    if name == "-":
        data = sys.stdin.buffer.read(_MAX_BYTES + 1)
    else:
        with open(name, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"The article is over the limit of {MAX_CHARACTERS:,} characters.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=0.5).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{name} is not plain text in UTF-8, UTF-16 or Windows-1252.")
    return str(text)


def read_rows(*paths: Path, columns: tuple[str, ...] = ()) -> Any:
    """JSON Lines files, compressed or not, as one dataset that has `columns`."""
    parts = []
    for path in paths:
        if not path.is_file() or not path.stat().st_size:
            raise ValueError(f"{path} is missing or empty.")
        try:
            parts.append(load_dataset("json", data_files=str(path), split="train"))
        except (DatasetGenerationError, ValueError) as error:
            raise ValueError(f"{path} is not JSON Lines, one object a line.") from error
        if missing := set(columns) - set(parts[-1].column_names):
            raise ValueError(f"{path} needs the column {min(missing)!r}, but has {parts[-1].column_names}.")
    return concatenate_datasets(parts)
