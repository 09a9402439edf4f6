"""One thread that runs the model for many callers, and writes together for those who ask alike."""

import json
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Full
from threading import Condition, Thread
from typing import Any

MAX_BATCH = 16


@dataclass(eq=False)
class _Job:
    arguments: dict[str, Any]
    key: str | None  # Jobs with one key share a batch. A score has none.
    future: Future[Any] = field(default_factory=Future)


class Batcher:
    """A batch is whatever came while the model was busy, so no request waits for company."""

    def __init__(self, pipe: Any, max_waiting: int) -> None:
        self._pipe, self._max_waiting = pipe, max_waiting
        self._jobs: list[_Job] = []
        self._changed, self._closed = Condition(), False
        self._worker = Thread(target=self._work, name="hf-headlines-model", daemon=True)

    @property
    def waiting(self) -> int:
        """Requests that the model has not started on."""
        with self._changed:
            return sum(not job.future.cancelled() for job in self._jobs)

    def start(self) -> None:
        self._worker.start()

    def close(self) -> None:
        """Finish what is queued, then stop."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._worker.join()

    def generate(self, article: str, options: dict[str, Any]) -> Future[Any]:
        """The article's results to come. Raises `queue.Full`."""
        return self._submit(_Job({"article": article, "options": options}, json.dumps(options, sort_keys=True)))

    def score(self, headline: str, article: str | None) -> Future[Any]:
        """The score to come. Raises `queue.Full`."""
        return self._submit(_Job({"headline": headline, "article": article}, None))

    def _submit(self, job: _Job) -> Future[Any]:
        with self._changed:
            self._jobs = [each for each in self._jobs if not each.future.cancelled()]
            if len(self._jobs) >= self._max_waiting:
                raise Full
            self._jobs.append(job)
            self._changed.notify()
        return job.future

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._closed)
                if not self._jobs:
                    return
                key = self._jobs[0].key  # The oldest leads, so that rare options do not starve.
                batch = [job for job in self._jobs if job.key == key][: MAX_BATCH if key else 1]
                self._jobs = [job for job in self._jobs if job not in batch]
            if batch := [job for job in batch if job.future.set_running_or_notify_cancel()]:
                self._answer(batch)

    def _answer(self, batch: list[_Job]) -> None:
        first = batch[0]
        try:
            if first.key is None:
                results = [self._pipe.score(**first.arguments)]
            else:
                results = self._pipe.try_each([job.arguments["article"] for job in batch], **first.arguments["options"])
        except Exception as error:
            if len(batch) > 1:  # One article may be the cause, and its neighbours must not share its fate.
                for job in batch:
                    self._answer([job])
                return
            results = [error]
        for job, result in zip(batch, results, strict=True):
            if isinstance(result, Exception):
                job.future.set_exception(result)
            else:
                job.future.set_result(result)
