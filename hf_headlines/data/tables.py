"""Stream the rows of a CSV, TSV, Excel, JSON Lines or Parquet file, as people really save them."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import fsspec

from .files import ENCODINGS, decoded

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".parquet")
ABSENT: Any = object()  # A key that one line of JSON Lines lacks, which is not the same as null.
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_SAMPLE_BYTES = 8_000_000

Cells = list[Any]


class _BadQuoting(ValueError):
    pass


class NoSuchColumn(ValueError):
    pass


@dataclass(frozen=True)
class Row:
    cells: Cells  # one for each column of the header
    error: str = ""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Callable[[], Iterator[Row]]

    def column(self, name: str) -> int:
        exact = [place for place, title in enumerate(self.header) if title == name]
        places = exact or [place for place, title in enumerate(self.header) if _key(title) == _key(name)]
        if len(places) != 1:
            count = f"{len(places)} columns" if places else "no column"
            raise (ValueError if places else NoSuchColumn)(
                f"The table has {count} named {name!r}. Its columns are: {', '.join(self.header)}."
            )
        return places[0]


def cell_text(cell: Any) -> str:
    return "" if cell is None or cell is ABSENT else str(cell)


def _key(title: Any) -> str:
    return " ".join(str(title).split()).casefold()


def _is_empty(cell: Any) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, str) and not cell.strip())


def _filled(cells: Cells) -> int:
    return sum(not _is_empty(cell) for cell in cells)


def _used_width(cells: Cells) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if not _is_empty(cell)), default=0)


def _header_place(top: Sequence[Cells], wanted: Sequence[str]) -> int | None:
    """The first row that names every wanted column. A title that is one such name gives way to a wider row."""
    places = [place for place, cells in enumerate(top) if {*map(_key, wanted)} <= {*map(_key, cells)}]
    return next((place for place in places if _filled(top[place]) > 1), places[0] if places else None)


def _no_header(path: Path, wanted: Sequence[str], tops: Iterable[Sequence[Cells]]) -> ValueError:
    widest = max((cells for top in tops for cells in top[:5]), key=_filled, default=[])
    found = ", ".join(str(cell)[:30] for cell in widest if not _is_empty(cell))
    cause = f"Its columns seem to be: {found}." if found else "It is empty."
    return NoSuchColumn(f"{path} has no header row with {' and '.join(map(repr, wanted))}. {cause}")


def _grid(records: Callable[[], Iterator[Cells]], place: int, overflow: str) -> Table:
    """The table below row `place`. Cells beyond the header are kept, in columns with no name."""
    titles = next(islice(records(), place, None))
    width = max(map(_used_width, islice(records(), place, None)))

    def rows() -> Iterator[Row]:
        for cells in filter(_filled, islice(records(), place + 1, None)):
            yield Row([*cells, *[""] * width][:width], overflow if _used_width(cells) > len(titles) else "")

    return Table([cell_text(title) for title in [*titles, *[""] * width][:width]], rows)


def _separated(path: Path, wanted: Sequence[str]) -> Table:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    text = decoded(sample if len(sample) < _SAMPLE_BYTES else sample[: sample.rfind(b"\n")], path)
    encoding = {"utf_8": "utf-8-sig", "ascii": "utf-8"}.get(text.encoding, text.encoding)
    csv.field_size_limit(2**31 - 1)

    def records(separator: str, **dialect: Any) -> Iterator[Cells]:
        with path.open(encoding=encoding, newline="") as lines:
            reader = csv.reader(lines, delimiter=separator, **dialect)
            try:
                yield from reader
            except UnicodeError as error:
                raise ValueError(f"{path} is not all in one of {ENCODINGS}. Save it as UTF-8.") from error
            except csv.Error as error:
                raise _BadQuoting(
                    f"{path} has an unmatched quotation mark at or before line {reader.line_num}."
                ) from error

    tops = {separator: list(islice(records(separator), _HEADER_WITHIN)) for separator in _SEPARATORS}
    places = {separator: place for separator, top in tops.items() if (place := _header_place(top, wanted)) is not None}
    if not places:
        raise _no_header(path, wanted, tops.values())

    def fit(separator: str) -> tuple[int, int]:
        header, *body = tops[separator][places[separator] :]
        return _filled(header), -sum(_used_width(cells) > len(header) for cells in body)

    best = max(places, key=fit)
    overflow = f"The row has more cells than the header. Is a {best!r} in its text not quoted?"
    try:  # Strictly, because an unclosed quotation mark would silently swallow the rows after it.
        return _grid(lambda: records(best, strict=True), places[best], overflow)
    except _BadQuoting:
        if best != "\t":
            raise
        # Many programs write tab-separated text with no quoting, where a quotation mark is only text.
        return _grid(lambda: records(best, quoting=csv.QUOTE_NONE), places[best], overflow)


def _shown(cell: Any, as_typed: Any) -> Any:
    """An Excel cell's value, with the leading zeros or the bare date that its format shows.

    A formula that was never calculated has no value, so its text stands in.
    """
    value, pattern = as_typed.value if cell.value is None else cell.value, cell.number_format or ""
    if type(value) is int and len(pattern) > 1 and not pattern.strip("0"):
        return str(value).zfill(len(pattern))
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _excel(path: Path, wanted: Sequence[str], sheet: str | None) -> Table:
    from openpyxl import load_workbook

    try:
        book, typed = (load_workbook(path, read_only=True, data_only=values) for values in (True, False))
    except (BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is not an Excel workbook.") from error
    if sheet is not None and sheet not in book.sheetnames:
        raise ValueError(f"{path} has no sheet {sheet!r}. Its sheets are: {', '.join(book.sheetnames)}.")

    def records(name: str) -> Iterator[Cells]:
        for each in (book, typed):
            each[name].reset_dimensions()  # Some programs record too small a size, which would drop cells.
        return ([*map(_shown, *pair)] for pair in zip(book[name].iter_rows(), typed[name].iter_rows(), strict=True))

    names = [sheet] if sheet else [each.title for each in book.worksheets]
    tops = {name: list(islice(records(name), _HEADER_WITHIN)) for name in names}
    places = {name: place for name, top in tops.items() if (place := _header_place(top, wanted)) is not None}
    if not places:
        raise _no_header(path, wanted, tops.values())
    if len(places) > 1:
        raise ValueError(f"Several sheets of {path} have that column: {', '.join(places)}. Choose one with --sheet.")
    ((name, place),) = places.items()
    return _grid(lambda: records(name), place, "")


def _json_lines(path: Path) -> Table:
    def objects() -> Iterator[dict[str, Any] | str]:
        with fsspec.open(path.absolute(), compression="infer", expand=False) as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    value = json.loads(line) if line.strip() else {}
                except ValueError:
                    value = None
                if isinstance(value, dict):
                    yield value
                else:
                    yield f"Line {number} is not a JSON object: {line.decode('utf-8', 'backslashreplace').strip()}"

    header = list(dict.fromkeys(key for each in objects() if isinstance(each, dict) for key in each))

    def rows() -> Iterator[Row]:
        for each in filter(None, objects()):
            yield (
                Row([ABSENT] * len(header), each)
                if isinstance(each, str)
                else Row([each.get(k, ABSENT) for k in header])
            )

    return Table(header, rows)


def _parquet(path: Path) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
    except ArrowException as error:
        raise ValueError(f"{path} is not a Parquet file.") from error

    def rows() -> Iterator[Row]:
        for batch in file.iter_batches(batch_size=256):
            yield from (Row(list(cells)) for cells in zip(*(each.to_pylist() for each in batch.columns), strict=True))

    return Table(file.schema_arrow.names, rows)


def open_table(path: Path, wanted: Sequence[str], sheet: str | None = None) -> Table:
    """The table whose header has the `wanted` columns, in any case. Titles above it and empty rows are passed over."""
    suffix = (
        ".jsonl" if path.stem.lower().endswith((".jsonl", ".json")) or path.suffix == ".json" else path.suffix.lower()
    )
    if suffix not in (*TABLE_SUFFIXES, ".txt"):
        raise ValueError(f"{path} is not a table that can be read. Save it as one of {', '.join(TABLE_SUFFIXES)}.")
    if sheet is not None and not suffix.startswith(".xls"):
        raise ValueError(f"--sheet is for Excel files, and {path} is not one.")
    if suffix.startswith(".xls"):
        table = _excel(path, wanted, sheet)
    elif suffix == ".parquet":
        table = _parquet(path)
    else:
        table = _json_lines(path) if suffix in (".jsonl", ".ndjson") else _separated(path, wanted)
    for name in wanted:
        table.column(name)
    return table
