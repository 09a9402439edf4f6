"""Read JSON Lines, which may be compressed."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from fsspec.compression import compr
from fsspec.utils import infer_compression

from ..files import line_reader
from ..table import ABSENT, Row, Table

_MAX_DEPTH = 100


@contextmanager
def _unpacked(path: Path) -> Iterator[Any]:
    # Opened here, because fsspec would read a name with [1] or :: in it as a pattern or an address.
    with path.open("rb") as file:
        try:
            with compr[infer_compression(path.name)](file, mode="rb") as unpacked:
                yield unpacked
        except (EOFError, OSError, LZMAError, BadZipFile, zlib.error) as error:
            raise ValueError(f"{path} is damaged or cut short: {error}") from error


def _parsed(line: str) -> Any:
    try:
        value = json.loads(line)
    except ValueError:
        return None
    # What only just loads here would overflow the stack when it is written, after the model's work.
    level = [value]
    for _ in range(_MAX_DEPTH):
        nests = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [inner for nest in nests for inner in nest]):
            return value
    raise RecursionError


def read_json_lines(path: Path, encoding: str | None) -> Table:
    lines = line_reader(lambda: _unpacked(path), path, encoding)

    def objects() -> Iterator[dict[str, Any] | str]:
        for number, line in enumerate(lines(), start=1):
            line = line.lstrip("\ufeff").strip()  # Files that were joined end to end each bring their mark.
            try:
                value = _parsed(line) if line else {}
            except RecursionError:
                raise ValueError(f"Line {number} of {path} is nested more than {_MAX_DEPTH} deep.") from None
            yield value if isinstance(value, dict) else f"Line {number} is not a JSON object: {line}"

    header = list(dict.fromkeys(key for each in objects() if isinstance(each, dict) for key in each))
    if not header:
        raise ValueError(f"{path} has no rows. JSON Lines has one object a line, with no list around them.")

    def rows() -> Iterator[Row]:
        for each in filter(None, objects()):
            if isinstance(each, str):
                yield Row([ABSENT] * len(header), each)
            else:
                yield Row([each.get(key, ABSENT) for key in header])

    return Table(header, rows)
