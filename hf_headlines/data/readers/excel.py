"""Read a workbook's cells as Excel shows them."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ..table import Cells, Table
from .grid import HEADER_WITHIN, header_place, no_header, table_below

# Real workbooks unpack to between 3 and 30 times their size.
_MAX_RATIO, _ALWAYS_UNPACKED = 100, 30_000_000
# A sheet is held in memory as a full rectangle, with a copy of a shared text in every cell that shows it.
_MAX_CELLS, _MAX_CHARACTERS = 30_000_000, 1_000_000_000
_EXACT_DIGITS = 15


class SeveralSheets(ValueError):
    pass


class _Refusal(ValueError):
    pass


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl lists what it would drop if it saved the file.
            yield
    except (_Refusal, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # A damaged file raises whatever the ZIP, XML or number parser under it does.
        raise ValueError(f"{path} is not an Excel workbook, or is damaged or has a password.") from error


def _check_unpacked_size(path: Path) -> None:
    with ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(_ALWAYS_UNPACKED, _MAX_RATIO * path.stat().st_size):
        raise _Refusal(f"{path} unpacks to {unpacked // 10**6:,} MB, over {_MAX_RATIO} times its size. Save it as CSV.")


def _as_typed(sheet: Any, path: Path) -> tuple[dict[tuple[int, int], int], dict[tuple[int, int], str]]:
    """What calamine does not tell: the digits that a format such as 00000 pads to, and the text of formulas."""
    digits, formulas, width, characters = {}, {}, 0, 0
    sheet.reset_dimensions()  # Some programs record too small a size, which would drop cells.
    for row in sheet.iter_rows():
        for cell in (cell for cell in row if cell.value is not None):
            place, pattern = (cell.row - 1, cell.column - 1), cell.number_format or ""
            if len(pattern) > 1 and not pattern.strip("0"):
                digits[place] = len(pattern)
            if isinstance(cell.value, str):
                characters += len(cell.value)
                if cell.data_type == "f":
                    formulas[place] = cell.value
            width = max(width, cell.column)
            if cell.row * width > _MAX_CELLS or characters > _MAX_CHARACTERS:
                raise _Refusal(
                    f"The sheet {sheet.title!r} of {path} is too large to read, by cell {cell.coordinate}. "
                    "Clear any stray cells, or save it as CSV."
                )
    return digits, formulas


def _shown(value: Any, digits: int | None, formula: str | None) -> Any:
    if value is None:  # Never calculated, which is not the same as a saved value of "".
        return formula
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**_EXACT_DIGITS:
        value = int(value)
    if type(value) is int and digits:
        return str(value).zfill(digits)
    return getattr(value, "value", value)  # An error such as #N/A.


def _sheets(path: Path, only: str | None) -> Iterator[tuple[str, list[Cells]]]:
    from openpyxl import load_workbook
    from python_calamine import CalamineWorkbook

    with _reading(path):
        _check_unpacked_size(path)
        with path.open("rb") as file, closing(load_workbook(file, read_only=True, keep_links=False)) as typed:
            names = [each.title for each in typed.worksheets]
            if only is not None and only not in names:
                raise _Refusal(f"{path} has no sheet {only!r}. Its sheets are: {', '.join(names)}.")
            extras = {name: _as_typed(typed[name], path) for name in names if only in (None, name)}
    for name, (digits, formulas) in extras.items():
        with _reading(path), CalamineWorkbook.from_path(path) as book:
            rows: list[Cells] = book.get_sheet_by_name(name).to_python(
                skip_empty_area=False, preserve_errors=True, empty_as_none=True
            )
        for row, column in formulas:  # Those with no value may lie outside the rectangle of values.
            rows.extend([] for _ in range(row + 1 - len(rows)))
            rows[row].extend([None] * (column + 1 - len(rows[row])))
        for row, cells in enumerate(rows):
            cells[:] = (_shown(cell, digits.get((row, n)), formulas.get((row, n))) for n, cell in enumerate(cells))
        yield name, rows


def read_excel(path: Path, wanted: Sequence[str], sheet: str | None) -> Table:
    tops, found = [], {}
    for name, rows in _sheets(path, sheet):
        tops.append(rows[:HEADER_WITHIN])
        if (place := header_place(tops[-1], wanted)) is not None:
            found[name] = rows[place:]
    if not found:
        raise no_header(path, wanted, tops)
    if len(found) > 1:
        raise SeveralSheets(f"Several sheets of {path} have that column: {', '.join(found)}.")
    (records,) = found.values()
    return table_below(lambda: records, 0)
