"""Configuration of the S-SHG model."""

from dataclasses import field

from .configuration import PLAIN, HeadlineConfig

INSERTION = "insertion"


class SSHGConfig(HeadlineConfig):
    """The settings of `SSHGForConditionalGeneration`. Takes the arguments of `HeadlineConfig`, and:

    Args:
        insertion_rank: LoRA rank of the insertion decoder.
        stylistic_weight: Lambda of Eq. 6.

    Example:
        >>> SSHGConfig(backbone="facebook/bart-base", styles=["plain", "house"], judge="shipped").styles
        ['plain', 'house']
    """

    model_type = "sshg"

    styles: list[str] = field(default_factory=lambda: [PLAIN, "clickbait", "humor", "romance"])
    insertion_rank: int = 8
    stylistic_weight: float = 0.5

    @property
    def extra_adapters(self) -> dict[str, int]:
        """The insertion decoder's."""
        return {INSERTION: self.insertion_rank}
