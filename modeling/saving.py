"""Write a folder's files so that an interruption leaves the earlier ones whole, and read weights back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A place to write files. They replace those of `folder` only when all are written, by renaming alone."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".saving-") as temporary:
        new, old = Path(temporary, "new"), Path(temporary, "old")
        new.mkdir()
        old.mkdir()
        yield new
        # The weights go last, because they mark a finished save.
        names = sorted((path.name for path in new.iterdir()), key=lambda name: name.endswith(".safetensors"))
        try:
            for name in names:
                (new / name).chmod(new.stat().st_mode & 0o666)  # safetensors makes its files private.
                if (folder / name).exists():
                    (folder / name).rename(old / name)
                (new / name).rename(folder / name)
        except BaseException:
            for name in names:
                if (old / name).exists():
                    (old / name).replace(folder / name)
                elif not (new / name).exists():
                    (folder / name).unlink()
            raise


def read_weights(path: str) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise ValueError(f"The weights in {path} are damaged: {error}") from error
