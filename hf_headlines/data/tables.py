"""Open a CSV, TSV, Excel, JSON Lines or Parquet file as a table, as people really save them."""

from collections.abc import Sequence
from pathlib import Path

from .files import decoded
from .readers.excel import read_excel
from .readers.json_lines import read_json_lines
from .readers.parquet import read_parquet
from .readers.separated import read_separated
from .table import Table

_JSON_LINES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".parquet")


def open_table(path: Path, wanted: Sequence[str], sheet: str | None = None, encoding: str | None = None) -> Table:
    """The table whose header has the `wanted` columns, in any case. Titles above it and empty rows are passed over."""
    suffix = path.suffix.lower()
    if suffix in _JSON_LINES or (suffix not in TABLE_SUFFIXES and path.stem.lower().endswith(_JSON_LINES)):
        suffix = ".jsonl"
    if suffix not in (*TABLE_SUFFIXES, ".txt"):
        raise ValueError(f"{path} is not a table that can be read. Save it as one of {', '.join(TABLE_SUFFIXES)}.")
    if sheet is not None and not suffix.startswith(".xls"):
        raise ValueError(f"Only Excel files have sheets, and {path} is not one.")
    decoded(b"", path, encoding)  # An unknown name is refused once, and whatever the format.
    if suffix.startswith(".xls"):
        table = read_excel(path, wanted, sheet)
    elif suffix == ".parquet":
        table = read_parquet(path, wanted, encoding)
    elif suffix == ".jsonl":
        table = read_json_lines(path, encoding)
    else:
        table = read_separated(path, wanted, encoding)
    for name in wanted:
        table.column(name)
    return table
