"""Write headlines for every row of a table, in a run that can be killed, resumed and shared among processes."""

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from ..atomic import publish
from ..data.readers.excel import SeveralSheets
from ..data.resume import WorkFolder, digest
from ..data.table import Row, Table, cell_text
from ..data.table_output import OUTPUT_SUFFIXES, check_fits, write_table
from ..data.tables import open_table
from ..modeling.engine.pages import trim_heap
from ..modeling.generation.options import HeadlineOptions
from ..pipeline import BATCH

Outcome = dict[str, Any]  # headlines, error, fallback, unsupported


def _free_name(name: str, taken: Sequence[str]) -> str:
    while name in {title.strip().casefold() for title in taken}:
        name = f"generated_{name}"
    return name


def _failure(error: str) -> Outcome:
    return {"headlines": [], "error": error, "fallback": False, "unsupported": []}


def _outcome(result: Any) -> Outcome:
    if isinstance(result, ValueError):
        return _failure(str(result))
    return {
        "headlines": [each["headline"] for each in result],
        "error": "",
        "fallback": any(each["fallback"] for each in result),
        "unsupported": list(dict.fromkeys(word for each in result for word in each.get("unsupported") or ())),
    }


def _outcomes(pipe: Any, batch: list[Row], column: int, options: dict[str, Any]) -> list[Outcome]:
    results = iter(pipe.try_each([cell_text(row.cells[column]) for row in batch if not row.error], **options))
    return [_failure(row.error) if row.error else _outcome(next(results)) for row in batch]


def _together(step: Callable[[], None], processes: PartialState) -> None:
    """Waits for every process to take `step`. A refusal in one ends them all, so that none is left waiting."""
    if processes.num_processes == 1:
        return step()
    refusals = []
    try:
        step()
    except (ValueError, OSError) as error:
        refusals.append(str(error))
    if refusals := gather_object(refusals):
        raise ValueError(refusals[0])


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class TableJob:
    """Checks everything that needs no model. Each batch's results are one file in `OUTPUT.parts`, until all are in."""

    def __init__(
        self,
        source: Path,
        column: str,
        output: Path,
        options: dict[str, Any],
        model: str,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> None:
        if output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise ValueError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}.")
        self.source, self.output, self.options = source, output, options
        self._check_output()
        self.stamp, self.digest = _stamp(source), digest(source)
        try:
            self.table = open_table(source, [column], sheet, encoding)
        except SeveralSheets as error:
            raise ValueError(f"{error} Choose one with --sheet.") from None
        self.column, self.length = self.table.column(column), sum(1 for _ in self.table.rows())
        self.request = HeadlineOptions.from_arguments({}, **options)
        check_fits(output, self._joined(lambda: ((row, _failure(row.error)) for row in self.table.rows())))
        origin = [self.digest, sheet, encoding, self.column, options, model]
        self.work = WorkFolder(output.with_name(f"{output.name}.parts"), origin)

    def run(self, pipe: Any, processes: PartialState) -> str:
        """Returns the summary, in the main process."""
        pipe.model.check_options(**self.options)
        with ExitStack() as held:
            _together(partial(self._claim, held, processes), processes)
            _together(partial(self._write_share, pipe, processes), processes)
            if not processes.is_main_process:
                return ""
            summary = self._summary()
            self._gather()
        # Windows cannot remove a lock that is held. The output now turns other runs away.
        shutil.rmtree(self.work.path, ignore_errors=True)
        return summary

    def _check_output(self) -> None:
        if os.path.lexists(self.output):
            cause = "is the input" if self.output.exists() and self.output.samefile(self.source) else "already exists"
            raise ValueError(f"{self.output} {cause}, and is never overwritten. Name another file for --output.")

    def _check_source(self, thoroughly: bool = False) -> None:
        if (stamp := _stamp(self.source)) != self.stamp or thoroughly:
            if digest(self.source) != self.digest:
                raise ValueError(
                    f"{self.source} changed during the run, so nothing was written. Put the old file back to resume, "
                    f"or remove {self.work.path} to start on the new one."
                )
            self.stamp = stamp

    def _claim(self, held: ExitStack, processes: PartialState) -> None:
        """The main process holds the lock for all."""
        self._check_output()
        self._check_source()
        if processes.is_main_process:
            held.enter_context(self.work.locked())
            self.work.claim()

    def _batches(self) -> Iterator[tuple[str, list[Row]]]:
        """Each with a name made from its articles and the request, so that no results can reach other rows."""
        rows = self.table.rows()
        for number in count():
            if not (batch := list(islice(rows, BATCH))):
                return
            self._check_source()
            content = [self.work.origin, [(cell_text(row.cells[self.column]), row.error) for row in batch]]
            yield f"{number}-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]}", batch

    def _write_share(self, pipe: Any, processes: PartialState) -> None:
        with tqdm(total=self.length, unit="row", disable=not processes.is_main_process) as progress:
            for number, (name, batch) in enumerate(self._batches()):
                if number % processes.num_processes == processes.process_index:
                    self.work.kept(name, partial(_outcomes, pipe, batch, self.column, self.options))
                    trim_heap()
                progress.update(len(batch))

    def _results(self) -> Iterator[tuple[Row, Outcome]]:
        for name, batch in self._batches():
            if (outcomes := self.work.get(name)) is None:
                raise ValueError(f"Some results are missing from {self.work.path}. Run the same command again.")
            yield from zip(batch, outcomes, strict=True)

    def _joined(self, results: Callable[[], Iterable[tuple[Row, Outcome]]]) -> Table:
        header, wanted = list(self.table.header), len(self.request.styles) * self.request.num_headlines
        first, notes = _free_name("headline", header), ["unsupported"] if self.request.keywords else []
        for name in [first, *(f"{first}_{number}" for number in range(2, wanted + 1)), *notes, "error"]:
            header.append(_free_name(name, header))

        def rows() -> Iterator[Row]:
            for row, outcome in results():
                headlines = outcome["headlines"] + [""] * (wanted - len(outcome["headlines"]))
                yield Row([*row.cells, *headlines, *("; ".join(outcome[name]) for name in notes), outcome["error"]])

        return Table(header, rows, self.table.types)

    def _gather(self) -> None:
        with TemporaryDirectory(dir=self.work.path, prefix=".saving-") as staging:
            finished = Path(staging, self.output.name)
            write_table(finished, self._joined(self._results))
            self._check_source(thoroughly=True)
            try:
                publish(finished, self.output)
            except FileExistsError:
                raise ValueError(
                    f"{self.output} was made during the run, and is never overwritten. "
                    "Move it and run the same command again: the headlines are kept."
                ) from None

    def _summary(self) -> str:
        totals = Counter(name for _, outcome in self._results() for name in outcome if outcome[name])
        plain = f" ({totals['fallback']:,} plain in place of a style)" if totals["fallback"] else ""
        done = f"{self.length - totals['error']:,} with a headline{plain}, {totals['error']:,} with an error"
        lacking = f", {totals['unsupported']:,} with a keyword that the article lacks" if totals["unsupported"] else ""
        return f"Wrote {self.length:,} rows to {self.output}: {done}{lacking}."
