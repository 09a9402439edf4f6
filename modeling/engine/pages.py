"""Give memory back to the system: weights of which the engine has a smaller copy, and what a batch has freed."""

import ctypes
import mmap
import sys
from contextlib import suppress

import numpy as np
from torch import Tensor

_FILE_PAGE, _PRESENT_OR_SWAPPED = 61, 62  # The bits of an entry in Linux's page map.


def release_pages(weight: Tensor) -> None:
    """transformers maps weights from their file, so a page that was never written to can be read from there again.

    A weight with any other page is left alone. Only Linux can tell which is which.
    """
    if sys.platform != "linux" or not weight.is_cpu or not weight.is_contiguous():
        return
    first, end = -(-weight.data_ptr() // mmap.PAGESIZE), (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE
    with suppress(OSError), open("/proc/self/pagemap", "rb", buffering=0) as pages:
        pages.seek(8 * first)
        entries = np.frombuffer(pages.read(8 * max(0, end - first)), np.uint64)
        held = entries[entries >> _PRESENT_OR_SWAPPED > 0]
        if len(entries) == end - first and len(held) and (held >> _FILE_PAGE & 1).all():
            start, length = ctypes.c_void_p(first * mmap.PAGESIZE), ctypes.c_size_t(len(entries) * mmap.PAGESIZE)
            ctypes.CDLL(None).madvise(start, length, mmap.MADV_DONTNEED)


def trim_heap() -> None:
    """glibc keeps freed memory that lies between lasting objects, such as the kernels that oneDNN compiles."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
