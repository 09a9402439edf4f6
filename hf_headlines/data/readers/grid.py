"""Find the table in a grid of cells, which may have titles above its header and empty rows within."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..table import Cells, NoSuchColumn, Row, Table, cell_text, title_key

HEADER_WITHIN = 50


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Cells) -> int:
    return sum(not _is_empty(cell) for cell in cells)


def used_width(cells: Cells) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if not _is_empty(cell)), default=0)


def header_place(top: Sequence[Cells], wanted: Sequence[str]) -> int | None:
    """The first row that names every wanted column. A title that is one such name gives way to a wider row."""
    names = {*map(title_key, wanted)}
    places = [place for place, cells in enumerate(top) if filled(cells) and names <= {*map(title_key, cells)}]
    return next((place for place in places if filled(top[place]) > 1), places[0] if places else None)


def no_header(path: Path, wanted: Sequence[str], tops: Iterable[Sequence[Cells]]) -> ValueError:
    widest = max((cells for top in tops for cells in top[:5]), key=filled, default=[])
    found = ", ".join(str(cell)[:30] for cell in widest if not _is_empty(cell))
    cause = f"Its columns seem to be: {found}." if found else "It is empty."
    return NoSuchColumn(f"{path} has no header row with {' and '.join(map(repr, wanted))}. {cause}")


def table_below(records: Callable[[], Iterable[Cells]], place: int, overflow: str = "") -> Table:
    """The table under row `place`. Cells past the header's last name are kept, and give their row `overflow`."""
    titles = next(islice(records(), place, None))
    named, width = used_width(titles), max(map(used_width, islice(records(), place, None)))

    def rows() -> Iterator[Row]:
        for cells in filter(filled, islice(records(), place + 1, None)):
            yield Row([*cells, *[""] * width][:width], overflow if used_width(cells) > named else "")

    return Table([cell_text(title) for title in [*titles, *[""] * width][:width]], rows)
