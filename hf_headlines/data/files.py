"""Turn a user's bytes into text: by a byte-order mark, else as UTF-8 if they are valid, else as Windows-1252."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from ftfy import guess_bytes

ENCODINGS = "UTF-8, UTF-16 or Windows-1252"
_PIECE_BYTES = 1 << 20
_MARK = "\ufeff"
_MISREAD_MARK = _MARK.encode().decode("cp1252")  # The file says that it is UTF-8, and is not.


def _guess(file: BinaryIO) -> str:
    """What ftfy would say of the whole file, asked a piece at a time so that an archive need not fit in memory."""
    if guess_bytes(file.read(2))[1] == "utf-16":
        return "utf-16"
    file.seek(0)
    pieces = iter(lambda: file.read(_PIECE_BYTES) + file.readline(), b"")
    # Without a line feed, ftfy takes text that has a carriage return for MacRoman.
    names = {guess_bytes(piece + b"\n")[1] for piece in pieces if not piece.isascii()}
    return max(names, key=["utf-8", "utf-8-variants", "sloppy-windows-1252"].index, default="utf-8")


def line_reader(
    open_bytes: Callable[[], AbstractContextManager[BinaryIO]], name: str | Path, encoding: str | None = None
) -> Callable[[], Iterator[str]]:
    """A function that streams the file's lines, with their own line ends, each time that it is called."""
    with open_bytes() as file:
        codec = encoding or _guess(file)
    refusal = f"{name} is not plain text in {encoding or ENCODINGS}. Name its encoding, or save it as UTF-8."

    def lines() -> Iterator[str]:
        try:
            with open_bytes() as file, io.TextIOWrapper(file, codec, newline="") as text:
                first = text.readline()
                if "\0" in first or first.startswith(_MISREAD_MARK):
                    raise ValueError(refusal)
                yield first.lstrip(_MARK)
                yield from text
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known encoding. Try one such as utf-8 or cp1250.") from None
        except UnicodeError as error:
            raise ValueError(refusal) from error

    return lines


def decoded(data: bytes, name: str | Path, encoding: str | None = None) -> str:
    text = "".join(line_reader(lambda: io.BytesIO(data), name, encoding)())
    if "\0" in text:
        raise ValueError(f"{name} is not plain text in {encoding or ENCODINGS}.")
    return text
