"""Configuration of the judge."""

from dataclasses import field

from .configuration import PLAIN, DeltaConfig


class JudgeConfig(DeltaConfig):
    """The settings of `HeadlineJudge`. Takes the arguments of `DeltaConfig`, with a DeBERTa-v3 entailment backbone.

    Args:
        rank: LoRA rank.
        styles: The styles in which it can say whether a headline is fit to publish.
        max_story_tokens: How much of a story a headline is checked against.

    Example:
        >>> JudgeConfig(rank=8, styles=["plain", "house"]).backbone
        'cross-encoder/nli-deberta-v3-base'
    """

    model_type = "headline-judge"

    backbone: str = "cross-encoder/nli-deberta-v3-base"
    rank: int = 24
    styles: list[str] = field(default_factory=lambda: [PLAIN, "clickbait", "humor", "romance"])
    max_story_tokens: int = 400
