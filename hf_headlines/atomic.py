"""Write files so that an interruption leaves the earlier ones whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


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


def publish(finished: Path, path: Path) -> None:
    """Gives a finished file the name `path`. Raises `FileExistsError` if anything has that name, however lately."""
    try:
        os.link(finished, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and many network drives have no links.
        path.touch(exist_ok=False)
        finished.replace(path)


def check_is_free(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ValueError(f"{folder} is not an empty folder, and nothing in it is overwritten. Name another.")
