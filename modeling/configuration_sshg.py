"""Configuration of the S-SHG model."""

from typing import Any

from .configuration import HeadlineConfig
from .request import PLAIN

INSERTION = "insertion"


class SSHGConfig(HeadlineConfig):
    """Takes the arguments of `HeadlineConfig`, and:

    Args:
        insertion_rank: LoRA rank of the insertion decoder.
        stylistic_weight: Lambda of Eq. 6.
        seals_prompt: Whether the insertion decoder keeps its prompt from seeing the template. bart-large needs it: its
            other tokens rely on the prompt's states, and its insertion loss otherwise stays at 5.
    """

    model_type = "sshg"

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        styles: list[str] | None = None,
        insertion_rank: int = 8,
        stylistic_weight: float = 0.5,
        seals_prompt: bool = False,
        **kwargs: Any,
    ) -> None:
        self.insertion_rank = insertion_rank
        self.seals_prompt = seals_prompt
        self.stylistic_weight = stylistic_weight
        super().__init__(backbone, styles=styles or [PLAIN, "clickbait", "humor", "romance"], **kwargs)

    @property
    def extra_voices(self) -> dict[str, int]:
        return {INSERTION: self.insertion_rank}
