"""The settings that both headline models have."""

from typing import Any

from transformers import PreTrainedConfig

from .request import PLAIN, Request

FORMAT_VERSION = 3
SHIPPED = "shipped"


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This checkpoint has format version {version}, but this hf-headlines reads up to {FORMAT_VERSION}. "
            "Upgrade hf-headlines."
        )


class HeadlineConfig(PreTrainedConfig):
    """
    Args:
        backbone: Hub id or folder of the BART checkpoint that this model is a delta over.
        backbone_revision: The backbone's commit, so that an update to it cannot spoil the delta.
        styles: Style names. The first is `"plain"`.
        adapter_styles: The styles that own a PEFT adapter, beside the paper's norms and query.
        shared_rank, query_rank, adapter_rank: LoRA ranks of the parts.
        judge: `"shipped"`, or the folder or Hub id of a `HeadlineJudge`. With `None`, only the rules check headlines.
        phrase_styles: The styles that were trained to write around a given phrase, and get theirs from the phrasebook.
        dropout: Dropout of the backbone while training.
        has_salience: Whether the salience head has been fitted.
        coverage_weight: How much the salient words count in ranking plain headlines. Weaker weights need more.
        style_strengths: For a taught style, the share of its trained change that `strength=1` stands for.
        provenance: For the model card: the `data` and `figures` of each step of training, and any `style` it was for.
        format_version: Version of the checkpoint format.
    """

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        backbone_revision: str | None = None,
        styles: list[str] | None = None,
        adapter_styles: list[str] | None = None,
        shared_rank: int = 32,
        query_rank: int = 16,
        adapter_rank: int = 24,
        judge: str | None = None,
        phrase_styles: list[str] | None = None,
        dropout: float = 0.0,
        has_salience: bool = False,
        coverage_weight: float = 10.0,
        style_strengths: dict[str, float] | None = None,
        provenance: list[dict[str, str]] | None = None,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        check_format(format_version)
        self.backbone = str(backbone)
        self.backbone_revision = backbone_revision
        self.styles = list(styles or [PLAIN])
        self.adapter_styles = list(adapter_styles or [])
        self.shared_rank = shared_rank
        self.query_rank = query_rank
        self.adapter_rank = adapter_rank
        self.judge = None if judge is None else str(judge)
        self.phrase_styles = list(phrase_styles or [])
        self.dropout = dropout
        self.has_salience = has_salience
        self.coverage_weight = coverage_weight
        self.style_strengths = dict(style_strengths or {})
        self.provenance = list(provenance or [])
        self.format_version = format_version
        if self.styles[0] != PLAIN or len(set(self.styles)) != len(self.styles):
            raise ValueError(f"styles must start with {PLAIN!r} and hold no name twice, but are {self.styles}.")
        for style in self.adapter_styles + self.phrase_styles:
            self.style_index(style)
        super().__init__(**{**kwargs, "is_encoder_decoder": True})

    @property
    def extra_voices(self) -> dict[str, int]:
        """The voices that are no style, with their LoRA ranks."""
        return {}

    def style_index(self, style: str) -> int:
        if style not in self.styles:
            raise ValueError(f"Unknown style {style!r}. This model writes: {', '.join(self.styles)}.")
        return self.styles.index(style)

    def request(self, **options: Any) -> Request:
        """The pipeline's `options`, checked against what this model can do."""
        request = Request.from_options(**options)
        for style in request.styles:
            self.style_index(style)
        return request
