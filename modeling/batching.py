"""Cut a batch into runs that hold a bounded number of tokens."""

from collections.abc import Sequence


def runs_of(lengths: Sequence[int], tokens: int) -> list[slice]:
    """Slices of equally many rows, and at least one, that hold `tokens` on average."""
    step = max(1, tokens * len(lengths) // max(1, sum(lengths)))
    return [slice(start, start + step) for start in range(0, len(lengths), step)]
