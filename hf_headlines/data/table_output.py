"""Write a table as CSV, TSV, JSON Lines, Excel or Parquet, with nothing lost and no text turned into a formula."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from .table import ABSENT, Table, cell_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?%?")
# A workbook spells what XML cannot hold as _x000B_, and so must escape text that already looks like that.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT = 10**15  # Excel, and a float, keep every whole number below this.
_PARQUET_ROWS = 4096


def _text(cell: Any) -> str:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return cell_text(cell).encode(errors="backslashreplace").decode()


def _distinct(header: list[str]) -> list[str]:
    keys: list[str] = []
    for title in header:
        keys.append(next(key for n in count(1) if (key := title if n == 1 else f"{title}_{n}") not in keys))
    return keys


def _inert(cell: Any) -> str:
    text = _text(cell)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_separated(path: Path, table: Table, separator: str) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_inert, table.header))
        writer.writerows(map(_inert, row.cells) for row in table.rows())


def _write_json_lines(path: Path, table: Table) -> None:
    keys = _distinct(table.header)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for row in table.rows():
            cells = {key: cell for key, cell in zip(keys, row.cells, strict=True) if cell is not ABSENT}
            file.write(json.dumps(cells, ensure_ascii=False, default=cell_text) + "\n")


def _for_excel(cell: Any) -> Any:
    """The value itself if Excel has such a value, and otherwise its text."""
    if isinstance(cell, int | float):
        fits = abs(cell) < _EXACT if isinstance(cell, int) else math.isfinite(cell)
    elif isinstance(cell, date | time):
        fits = getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900
    else:
        fits = isinstance(cell, timedelta)
    return cell if fits else _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", _text(cell))


def _write_excel(path: Path, table: Table) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Headlines")

    def typed(cell: Any) -> Any:
        if not isinstance(value := _for_excel(cell), str):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"  # openpyxl would take "=1+1" for a formula, and "#N/A" for an error.
        return text if value else None

    try:
        sheet.append([*map(typed, table.header)])
        for row in table.rows():
            sheet.append([*map(typed, row.cells)])
    finally:
        book.save(path)  # Only saving removes openpyxl's own temporary file.


def _kind(cell: Any) -> Any:
    if type(cell) is int and abs(cell) >= _EXACT:
        return "long" if -(2**63) <= cell < 2**63 else str
    if isinstance(cell, list) and all(isinstance(each, str) and each == _text(each) for each in cell):
        return "texts"
    return type(cell)


def _arrow_types(table: Table) -> list[Any]:
    """Each column's own type, else the one that holds all of its values, else None for text."""
    import pyarrow as pa

    kinds: list[set[Any]] = [set() for _ in table.header]
    for row in table.rows():
        for seen, cell in zip(kinds, row.cells, strict=True):
            if cell is not None and cell is not ABSENT:
                seen.add(_kind(cell))
    holders: list[tuple[set[Any], Any]] = [
        ({bool}, pa.bool_()),
        ({int, "long"}, pa.int64()),
        ({int, float}, pa.float64()),
        ({date}, pa.date32()),
        ({date, datetime}, pa.timestamp("us")),
        ({time}, pa.time64("us")),
        ({timedelta}, pa.duration("us")),
        ({"texts"}, pa.list_(pa.string())),
    ]
    return [
        table.types.get(place, next((holder for held, holder in holders if seen and seen <= held), None))
        for place, seen in enumerate(kinds)
    ]


def _write_parquet(path: Path, table: Table) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def values(cells: tuple[Any, ...], kind: Any) -> Iterator[Any]:
        for cell in cells:
            if cell is None or cell is ABSENT:
                yield None
            elif kind is None:
                yield _text(cell)
            else:
                is_midnight = type(cell) is date and pa.types.is_timestamp(kind)
                yield datetime.combine(cell, time()) if is_midnight else cell

    kinds, rows = _arrow_types(table), (row.cells for row in table.rows())
    names = _distinct([*map(_text, table.header)])
    schema = pa.schema(zip(names, (pa.string() if kind is None else kind for kind in kinds), strict=True))
    with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, _PARQUET_ROWS)):
            columns = zip(zip(*batch, strict=True), kinds, schema.types, strict=True)
            arrays = [pa.array(list(values(cells, kind)), stored) for cells, kind, stored in columns]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


_WRITERS: dict[str, Callable[[Path, Table], None]] = {
    ".csv": partial(_write_separated, separator=","),
    ".tsv": partial(_write_separated, separator="\t"),
    ".jsonl": _write_json_lines,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}
OUTPUT_SUFFIXES = tuple(_WRITERS)


def check_fits(path: Path, table: Table) -> None:
    """Refuses a table that the format of `path` would cut."""
    if path.suffix.lower() != ".xlsx":
        return

    def refuse(excess: str) -> ValueError:
        return ValueError(f"{path} cannot hold the table: {excess}. Write .csv, .jsonl or .parquet instead.")

    def check(cells: list[Any], where: str) -> None:
        for title, cell in zip(table.header, map(_for_excel, cells), strict=True):
            if isinstance(cell, str) and len(cell.encode("utf-16-le")) > 2 * EXCEL_CHARACTERS:
                raise refuse(f"{title[:40]!r} in {where} is over Excel's {EXCEL_CHARACTERS:,} characters a cell")

    if len(table.header) > EXCEL_COLUMNS:
        raise refuse(f"it is over Excel's {EXCEL_COLUMNS:,} columns")
    check(table.header, "the header")
    for number, row in enumerate(table.rows(), start=1):
        if number >= EXCEL_ROWS:
            raise refuse(f"it is over Excel's {EXCEL_ROWS:,} rows")
        check(row.cells, f"row {number}")


def write_table(path: Path, table: Table) -> None:
    check_fits(path, table)
    _WRITERS[path.suffix.lower()](path, table)
