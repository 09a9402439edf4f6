"""The settings that the models share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 4
PLAIN = "plain"
SHIPPED = "shipped"
SIGNALS = ("comments", "clicks")
SHIPPED_FOLDER = Path(__file__).parents[1] / "checkpoints"


@dataclass(frozen=True)
class StyleSettings:
    """What a taught style has beside its weights."""

    restyles: bool = False  # It rewrites the plain headline, and does not read the article.
    serious: bool = False  # It is fit for a grave story.
    case: str = "sentence"
    prefix: str = ""
    max_chars: int | None = None  # The length that its examples keep to, without the prefix.


class DeltaConfig(PreTrainedConfig):
    """The settings of a model that is saved as a change to a backbone.

    Args:
        backbone: Hub id or folder of the checkpoint that this model is a delta over.
        backbone_revision: The backbone's commit, so that an update cannot spoil the delta. A new model sets it.
        provenance: For the model card: the `data` and `figures` of each step of training, and any `style` it was for.
        shares_with: A checkpoint in the folder beside this one, which holds the weights that this one leaves out.
        format_version: Version of the checkpoint format.
    """

    backbone: str = "facebook/bart-base"
    backbone_revision: str | None = None
    provenance: list[dict[str, str]] = field(default_factory=list)
    shares_with: str | None = None
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, but this hf-headlines reads up to "
                f"{FORMAT_VERSION}. Upgrade hf-headlines."
            )
        self.backbone = str(self.backbone)
        super().__post_init__(**kwargs)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing. transformers would copy this package's sources into every later save."""


class HeadlineConfig(DeltaConfig):
    """The settings of a model that writes headlines. Takes the arguments of `DeltaConfig`, and:

    Args:
        styles: Style names. The first is `"plain"`.
        adapter_styles: The styles that own a LoRA adapter on the whole decoder, beside the paper's norms and query.
        shared_rank, query_rank, adapter_rank: LoRA ranks of the parts.
        judge: `"shipped"`, or the folder or Hub id of a `HeadlineJudge`. With `None`, only the rules check headlines.
        phrase_styles: The styles that were trained to write around a given phrase, and get theirs from the phrasebook.
        dropout: Dropout of the backbone while training.
        has_salience: Whether the salience head has been fitted.
        coverage_weight: How much the salient words count in ranking plain headlines. Weaker weights need more.
        style_strengths: For a taught style, the share of its trained change that `strength=1` stands for.
        seals_prompt: Whether the insertion decoder keeps its prompt from seeing the template. bart-large needs it: its
            other tokens rely on the prompt's states, and its insertion loss otherwise stays at 5.
        style_settings: For a taught style, the arguments of its `StyleSettings`.
        has_predictor: Whether the model has a popularity predictor of its own. Otherwise it uses a shipped one.
        signal: The popularity that is reported, trained for and ranked by: `"comments"` or `"clicks"`.
        popularity_rank_weight: How much popularity counts in ranking, before the caller's `popularity` is added.
        word_size, cnn_widths, cnn_filters, lstm_size: Sizes of the predictor, and of PORL-HG's extractor.
        ngram_buckets: The size of the linear n-gram model that the predictor averages in, or 0 for none.
    """

    keys_to_ignore_at_inference = ["terms"]  # noqa: RUF012

    styles: list[str] = field(default_factory=lambda: [PLAIN])
    adapter_styles: list[str] = field(default_factory=list)
    shared_rank: int = 32
    query_rank: int = 16
    adapter_rank: int = 24
    judge: str | None = None
    phrase_styles: list[str] = field(default_factory=list)
    dropout: float = 0.0
    has_salience: bool = False
    coverage_weight: float = 10.0
    style_strengths: dict[str, float] = field(default_factory=dict)
    seals_prompt: bool = False
    style_settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    has_predictor: bool = False
    signal: str = "clicks"
    popularity_rank_weight: float = 0.0
    word_size: int = 128
    cnn_widths: list[int] = field(default_factory=lambda: [1, 2, 3])
    cnn_filters: int = 100
    lstm_size: int = 128
    ngram_buckets: int = 0
    is_encoder_decoder: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        self.styles, self.adapter_styles = list(self.styles), list(self.adapter_styles)
        self.judge = None if self.judge is None else str(self.judge)
        if self.styles[:1] != [PLAIN] or len(set(self.styles)) != len(self.styles):
            raise ValueError(f"styles must start with {PLAIN!r} and hold no name twice, but are {self.styles}.")
        if self.signal not in SIGNALS:
            raise ValueError(f"signal must be one of {', '.join(SIGNALS)}, not {self.signal!r}.")
        for style in self.adapter_styles + self.phrase_styles:
            self.style_index(style)
        super().__post_init__(**kwargs)

    @property
    def extra_adapters(self) -> dict[str, int]:
        """The adapters that are no style, with their LoRA ranks."""
        return {}

    def settings_of(self, style: str) -> StyleSettings:
        """The defaults, unless the style was taught."""
        return StyleSettings(**self.style_settings.get(style, {}))

    def style_index(self, style: str) -> int:
        """The number by which `forward` knows a style.

        Args:
            style: One of `styles`.

        Returns:
            Its place in `styles`.

        Example:
            >>> model.config.style_index("humor")
            2
        """
        if style not in self.styles:
            raise ValueError(f"Unknown style {style!r}. This model writes: {', '.join(self.styles)}.")
        return self.styles.index(style)
