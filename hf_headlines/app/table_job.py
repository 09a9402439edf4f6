"""Write headlines for every row of a table, in a run that can be killed, resumed and shared among processes."""

import csv
import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, TextIO

from accelerate import PartialState
from tqdm.auto import tqdm

from ..atomic import staged
from ..data.resume import WorkFolder, digest
from ..data.tables import ABSENT, Row, Table, cell_text, open_table
from ..modeling.generation.options import HeadlineOptions

OUTPUT_SUFFIXES = (".csv", ".tsv", ".jsonl")
BATCH = 32
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?%?")

Outcome = dict[str, Any]  # headlines, error, fallback


def _as_text(cell: Any) -> str:
    """A cell for CSV or TSV, where a spreadsheet would run text that starts like a formula."""
    text = json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else cell_text(cell)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _free_name(name: str, taken: Sequence[str]) -> str:
    while name in {title.strip().casefold() for title in taken}:
        name = f"generated_{name}"
    return name


def _row_writer(file: TextIO, suffix: str, header: list[str]) -> Callable[[list[Any]], Any]:
    if suffix != ".jsonl":
        writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerow(map(_as_text, header))
        return lambda cells: writer.writerow(map(_as_text, cells))

    keys: list[str] = []
    for title in header:  # An object cannot have a key twice, as a header can.
        keys.append(next(key for n in count(1) if (key := title if n == 1 else f"{title}_{n}") not in keys))

    def write(cells: list[Any]) -> None:
        row = {key: cell for key, cell in zip(keys, cells, strict=True) if cell is not ABSENT}
        file.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")

    return write


def _batches(table: Table) -> Iterator[list[Row]]:
    rows = table.rows()
    while batch := list(islice(rows, BATCH)):
        yield batch


def _outcome(result: Any) -> Outcome:
    if isinstance(result, ValueError):
        return {"headlines": [], "error": str(result), "fallback": False}
    headlines = [each["headline"] for each in result]
    return {"headlines": headlines, "error": "", "fallback": any(each["fallback"] for each in result)}


def _outcomes(pipe: Any, batch: list[Row], column: int, options: dict[str, Any]) -> list[Outcome]:
    results = iter(pipe.try_each([cell_text(row.cells[column]) for row in batch if not row.error], **options))
    return [_outcome(ValueError(row.error) if row.error else next(results)) for row in batch]


class TableJob:
    """Checks everything that needs no model. Each batch's results are one file in `OUTPUT.parts`, until all are in."""

    def __init__(
        self, source: Path, column: str, output: Path, options: dict[str, Any], model: str, sheet: str | None = None
    ) -> None:
        if output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise ValueError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}.")
        if output.exists():
            cause = "is the input" if output.samefile(source) else "already exists"
            raise ValueError(f"{output} {cause}, and is never overwritten. Name another file for --output.")
        self.output, self.options = output, options
        self.table = open_table(source, [column], sheet)
        self.column, self.length = self.table.column(column), sum(1 for _ in self.table.rows())
        origin = [digest(source), sheet, self.column, options, model]
        self.work = WorkFolder(output.with_name(f"{output.name}.parts"), origin)

    def run(self, pipe: Any, processes: PartialState) -> str:
        """Returns the summary, in the main process."""
        pipe.model.check_options(**self.options)
        with processes.main_process_first():
            self.work.claim()
        with tqdm(total=self.length, unit="row", disable=not processes.is_main_process) as progress:
            for number, batch in enumerate(_batches(self.table)):
                if number % processes.num_processes == processes.process_index:
                    self.work.kept(str(number), partial(_outcomes, pipe, batch, self.column, self.options))
                progress.update(len(batch))
        processes.wait_for_everyone()
        return self._gather() if processes.is_main_process else ""

    def _gather(self) -> str:
        request, header = HeadlineOptions.from_arguments({}, **self.options), list(self.table.header)
        wanted, first = len(request.styles) * request.num_headlines, _free_name("headline", header)
        for name in [first, *(f"{first}_{number}" for number in range(2, wanted + 1)), "error"]:
            header.append(_free_name(name, header))
        totals: Counter[str] = Counter()
        with (
            staged(self.output.parent) as staging,
            (staging / self.output.name).open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            write = _row_writer(file, self.output.suffix.lower(), header)
            for number, batch in enumerate(_batches(self.table)):
                for row, outcome in zip(batch, self.work.get(str(number)), strict=True):
                    write([*row.cells, *(outcome["headlines"] or [""] * wanted), outcome["error"]])
                    totals.update(name for name in ("error", "fallback") if outcome[name])
        shutil.rmtree(self.work.path)
        plain = f" ({totals['fallback']:,} plain in place of a style)" if totals["fallback"] else ""
        done = f"{self.length - totals['error']:,} with a headline{plain}, {totals['error']:,} with an error"
        return f"Wrote {self.length:,} rows to {self.output}: {done}."
