"""Read CSV and TSV, whatever the separator."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import Any

from ..files import line_reader
from ..table import Cells, Table
from .grid import HEADER_WITHIN, filled, header_place, no_header, table_below, used_width


def _unmatched(path: Path, line: int) -> ValueError:
    return ValueError(f"{path} has an unmatched quotation mark at or before line {line}.")


def _quotes_are_text(lines: Callable[[], Iterator[str]], width: int, path: Path) -> bool:
    """Many programs write tab-separated text with no quoting. Read as quoted, two stray marks would join its rows."""
    parsed, raw = tee(lines())
    reader = csv.reader(parsed, delimiter="\t", strict=True)
    stray, start, has_paragraphs = 0, 0, False
    try:
        for cells in reader:
            spanned, start = list(islice(raw, reader.line_num - start)), reader.line_num
            # A tab that only indents a paragraph separates nothing.
            whole_rows = sum(line.count("\t") >= width - 1 and "\t" in line.lstrip("\t") for line in spanned)
            if whole_rows > 1 or (whole_rows and len(cells) < width):
                stray = stray or reader.line_num
            elif len(spanned) > 1 and len(cells) == width:
                has_paragraphs = True
    except csv.Error:
        stray = stray or reader.line_num
    if stray and has_paragraphs:  # Either reading would be wrong for some rows.
        raise _unmatched(path, stray)
    return bool(stray)


def read_separated(path: Path, wanted: Sequence[str], encoding: str | None) -> Table:
    lines = line_reader(lambda: path.open("rb"), path, encoding)
    csv.field_size_limit(2**31 - 1)

    def records(separator: str, **dialect: Any) -> Iterator[Cells]:
        reader = csv.reader(lines(), delimiter=separator, **dialect)
        try:
            yield from reader
        except csv.Error as error:
            raise _unmatched(path, reader.line_num) from error

    separators = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"  # The first wins a tie.
    tops = {separator: list(islice(records(separator), HEADER_WITHIN)) for separator in separators}
    places = {separator: place for separator, top in tops.items() if (place := header_place(top, wanted)) is not None}
    if not places:
        raise no_header(path, wanted, tops.values())

    def fit(separator: str) -> tuple[int, int]:
        header, *body = tops[separator][places[separator] :]
        return filled(header), -sum(used_width(cells) > len(header) for cells in body)

    best = max(places, key=fit)
    titles = tops[best][places[best]]
    unquoted = best == "\t" and _quotes_are_text(lines, used_width(titles), path)
    spaced = len(titles) > 1 and all(title.startswith(" ") for title in titles[1:])  # As in: id, date, article
    dialect = {"quoting": csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL, "skipinitialspace": spaced}
    overflow = f"The row has more cells than the header has names. Is a {best!r} in its text not quoted?"
    # Strictly, because an unclosed quotation mark would silently swallow the rows after it.
    return table_below(lambda: records(best, strict=True, **dialect), places[best], overflow)
