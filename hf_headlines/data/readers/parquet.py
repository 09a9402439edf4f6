"""Read Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..files import decoded
from ..table import Cells, Row, Table, title_key


def read_parquet(path: Path, wanted: Sequence[str], encoding: str | None) -> Table:
    """Some programs store text as bytes, so bytes in the `wanted` columns are decoded."""
    import pyarrow
    from pyarrow import parquet

    with path.open("rb") as file:
        try:
            schema = parquet.ParquetFile(file).schema_arrow
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(f"{path} is not a Parquet file.") from error
    texts = {place for place, name in enumerate(schema.names) if title_key(name) in map(title_key, wanted)}

    def row(cells: Cells) -> Row:
        try:
            for place in texts:
                if isinstance(cells[place], bytes):
                    cells[place] = decoded(cells[place], f"The cell in {schema.names[place]!r}", encoding)
        except ValueError as error:
            return Row(cells, str(error))
        return Row(cells)

    def rows() -> Iterator[Row]:
        with path.open("rb") as file:
            try:
                for batch in parquet.ParquetFile(file).iter_batches(batch_size=256):
                    columns = (column.to_pylist() for column in batch.columns)
                    yield from (row(list(cells)) for cells in zip(*columns, strict=True))
            except (pyarrow.ArrowException, OSError, OverflowError, UnicodeError) as error:
                raise ValueError(f"{path} is damaged: {error}") from error

    return Table(schema.names, rows, {place: kind for place, kind in enumerate(schema.types) if place not in texts})
