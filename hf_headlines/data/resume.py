"""A folder of finished steps, so that a killed run goes on where it stopped."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from ..atomic import staged

_ORIGIN = "stage"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class WorkFolder:
    """Refuses a `path` that holds work from anything but `origin`: the settings and data that the work comes from."""

    def __init__(self, path: Path, origin: Any) -> None:
        self.path, self.origin = path, json.loads(json.dumps(origin, default=str))
        if self.get(_ORIGIN) != self.origin and any(each.name[0] != "." for each in path.glob("*")):
            raise ValueError(f"{path} holds work from other settings or data. Remove it, or choose another output.")

    def claim(self) -> "WorkFolder":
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
    states = folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*/trainer_state.json")
    whole = [path.parent for path in states if path.read_bytes().rstrip().endswith(b"}")]
    return str(max(whole, key=lambda path: int(path.name.split("-")[-1]))) if whole else None
