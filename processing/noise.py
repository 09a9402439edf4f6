"""TitleStylist's noise, which turns a style sentence t into the denoising source of Eq. 3."""

from collections.abc import Sequence
from random import Random


def add_noise(
    token_ids: Sequence[int], rng: Random, unknown_id: int, distance: int, delete_rate: float, replace_rate: float
) -> list[int]:
    """Shuffle pieces by under `distance` places, delete some, and replace some with `unknown_id`."""
    order = sorted(range(len(token_ids)), key=lambda position: position + rng.uniform(0, distance))
    shuffled = [token_ids[position] for position in order]
    kept = [token for token in shuffled if rng.random() >= delete_rate] or shuffled[:1]
    return [unknown_id if rng.random() < replace_rate else token for token in kept]
