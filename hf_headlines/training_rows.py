"""Read the files that training and evaluation take."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets, load_dataset
from datasets.exceptions import DatasetGenerationError

from .tables import cell_text, open_table

_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0{1,2})?|([1-9]\d{0,2}(?:[,.'\s]\d{3})+)")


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
    """Some columns of a table under new names, as {new name: the table's name}. `count` is a number, the rest text."""
    table, rows = open_table(path, list(columns.values())), []
    places = {name: table.column(title) for name, title in columns.items()}
    for number, row in enumerate(table.rows(), start=1):
        if row.error:
            raise ValueError(f"Row {number} of {path}: {row.error}")
        texts = {name: cell_text(row.cells[place]).strip() for name, place in places.items()}
        if texts.get("headline") == "":
            raise ValueError(f"Row {number} of {path} has no headline.")
        rows.append(texts | {name: _count(texts[name], f"Row {number} of {path}") for name in {"count"} & {*texts}})
    if not rows:
        raise ValueError(f"{path} has no rows below its header.")
    return Dataset.from_list(rows)
