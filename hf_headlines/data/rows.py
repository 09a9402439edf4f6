"""Read the files that training and evaluation take."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from datasets import Dataset

from .table import ABSENT, Table, cell_text
from .tables import open_table

_COUNTS = {"count", "impressions", "clicks"}
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0{1,2})?|([1-9]\d{0,2}(?:[,.'\s]\d{3})+)")


def read_rows(*paths: Path, columns: tuple[str, ...] = ()) -> Any:
    """Tables, with all their columns, as one dataset that has `columns`."""
    rows = []
    for path in paths:
        table = open_table(path, columns)
        rows += [dict(zip(table.header, cells, strict=True)) for cells in _cells(table, path)]
    names = dict.fromkeys(name for row in rows for name in row)
    try:
        return Dataset.from_dict({name: [_value(row.get(name)) for row in rows] for name in names})
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"A column of {', '.join(map(str, paths))} mixes kinds of value: {error}") from error


def _value(cell: Any) -> Any:
    return None if cell is ABSENT else cell_text(cell) if isinstance(cell, bytes) else cell


def _cells(table: Table, path: Path) -> list[list[Any]]:
    rows = list(table.rows())
    if errors := [f"Row {number} of {path}: {row.error}" for number, row in enumerate(rows, start=1) if row.error]:
        raise ValueError(errors[0])
    if not rows:
        raise ValueError(f"{path} has no rows below its header.")
    return [row.cells for row in rows]


def check_columns(dataset: Dataset, *columns: str) -> None:
    if missing := set(columns) - set(dataset.column_names):
        raise ValueError(f"The dataset needs a {min(missing)!r} column, but has {dataset.column_names}.")


def check_headlines(headlines: Iterable[Any]) -> None:
    for row, headline in enumerate(headlines):
        if not isinstance(headline, str) or not headline.strip():
            raise ValueError(f"Row {row} has no headline.")


def _count(cell: str, where: str) -> int | None:
    if not cell:
        return None
    if not (match := _WHOLE_NUMBER.fullmatch(cell)):
        raise ValueError(f"{where} has the count {cell!r}, which is not a whole number.")
    return int(re.sub(r"\D", "", match[1] or match[2]))


def read_columns(path: Path, columns: Mapping[str, str]) -> Dataset:
    """Some columns of a table under new names, as {new name: the table's name}. Counts are numbers, the rest text."""
    table, rows = open_table(path, list(columns.values())), []
    places = {name: table.column(title) for name, title in columns.items()}
    for number, cells in enumerate(_cells(table, path), start=1):
        texts = {name: cell_text(cells[place]).strip() for name, place in places.items()}
        if texts.get("headline") == "":
            raise ValueError(f"Row {number} of {path} has no headline.")
        rows.append(texts | {name: _count(texts[name], f"Row {number} of {path}") for name in _COUNTS & {*texts}})
    return Dataset.from_list(rows)
