"""Configuration of the judge."""

from typing import Any

from transformers import PreTrainedConfig

from .configuration import FORMAT_VERSION, check_format


class JudgeConfig(PreTrainedConfig):
    """
    Args:
        backbone, backbone_revision: The DeBERTa-v3 entailment model that the judge is a delta over, and its commit.
        rank: LoRA rank.
        styles: The styles in which it can say whether a headline is fit to publish.
        max_story_tokens: How much of a story a headline is checked against.
    """

    model_type = "headline-judge"

    def __init__(
        self,
        backbone: str = "cross-encoder/nli-deberta-v3-base",
        backbone_revision: str | None = None,
        rank: int = 24,
        styles: list[str] | None = None,
        max_story_tokens: int = 400,
        provenance: list[dict[str, str]] | None = None,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        check_format(format_version)
        self.backbone, self.backbone_revision = str(backbone), backbone_revision
        self.rank, self.max_story_tokens, self.format_version = rank, max_story_tokens, format_version
        self.styles = list(styles or ["plain", "clickbait", "humor", "romance"])
        self.provenance = list(provenance or [])
        super().__init__(**kwargs)
