"""What a table is, whichever file it comes from."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

ABSENT: Any = object()  # A key that one line of JSON Lines lacks, which is not the same as null.

Cells = list[Any]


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
    types: dict[int, Any] = field(default_factory=dict)  # the Arrow types of the columns that declare one

    def column(self, name: str) -> int:
        exact = [place for place, title in enumerate(self.header) if title == name]
        places = exact or [place for place, title in enumerate(self.header) if title_key(title) == title_key(name)]
        if len(places) != 1:
            count = f"{len(places)} columns" if places else "no column"
            raise (ValueError if places else NoSuchColumn)(
                f"The table has {count} named {name!r}. Its columns are: {', '.join(self.header)}."
            )
        return places[0]


def title_key(title: Any) -> str:
    return " ".join(str(title).split()).casefold()


def cell_text(cell: Any) -> str:
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:  # A picture or a hash, which only Base64 carries whole.
            return b64encode(cell).decode()
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=cell_text)
    return "" if cell is None or cell is ABSENT else str(cell)
