"""A folder of finished steps, so that a killed run goes on where it stopped."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..atomic import staged

_ORIGIN = "stage"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class WorkFolder:
    """Refuses a `path` that holds work from anything but `origin`: the settings and data that the work comes from."""

    def __init__(self, path: Path, origin: Any) -> None:
        self.path, self.origin = path, json.loads(json.dumps(origin, default=str))
        self._check_origin()

    def _check_origin(self) -> None:
        # Listed first, so that a claim by another process of this run cannot fall between the two looks.
        if any(each.name[0] != "." for each in self.path.glob("*")) and self.get(_ORIGIN) != self.origin:
            raise ValueError(
                f"{self.path} holds work from other settings or data. Remove it, or choose another output."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Refuses a folder that another run is using. The system frees the lock when its process ends, however."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise ValueError(f"Another run is working in {self.path}. Wait for it, or choose another output.") from None
        with held:
            yield

    def claim(self) -> "WorkFolder":
        self._check_origin()  # Another run may have claimed it while this one loaded its model.
        self.kept(_ORIGIN, lambda: self.origin)
        return self

    def get(self, step: str) -> Any:
        file = self.path / f"{step}.json"
        return json.loads(file.read_bytes()) if file.exists() else None

    def kept(self, step: str, compute: Callable[[], Any]) -> Any:
        """The JSON result of `compute`, which runs only if no earlier run finished this step."""
        if self.get(step) is None:
            text = json.dumps(compute())
            with staged(self.path) as staging:
                (staging / f"{step}.json").write_text(text)
        return self.get(step)


def last_whole_checkpoint(folder: Path) -> str | None:
    """The latest of Trainer's checkpoints whose save was not interrupted: its state is written last."""
    from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

    states = folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*/trainer_state.json")
    whole = [path.parent for path in states if path.read_bytes().rstrip().endswith(b"}")]
    return str(max(whole, key=lambda path: int(path.name.split("-")[-1]))) if whole else None
