"""Write a folder's files so that an interruption leaves the earlier ones whole, and read weights back."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

_SCALES = ".scales"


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


def write_weights(weights: dict[str, Tensor], path: Path, eight_bits: Container[str] = ()) -> None:
    """A matrix that `eight_bits` names is stored as whole numbers, with a scale for each of its longer lines."""
    stored = dict(weights)
    for name, weight in weights.items():
        if name in eight_bits:
            scales = weight.float().abs().amax(int(weight.shape[1] > len(weight)), keepdim=True).clamp(min=1e-12) / 127
            stored |= {name: (weight / scales).round().to(torch.int8), name + _SCALES: scales}
    save_file(stored, path, metadata={"format": "pt"})


def read_weights(path: str) -> dict[str, Tensor]:
    try:
        weights = load_file(path)
        # Rounded to half precision, in which a later save loses nothing.
        for name in [name for name, weight in weights.items() if weight.dtype == torch.int8]:
            weights[name] = (weights[name] * weights.pop(name + _SCALES)).half()
    except (SafetensorError, KeyError) as error:
        raise ValueError(f"The weights in {path} are damaged: {error}") from error
    return weights
