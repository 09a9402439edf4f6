"""Configuration of the PORL-HG model."""

from dataclasses import field
from typing import Any

from .configuration import PLAIN, HeadlineConfig

SIGNALS = ("comments", "clicks")


class PORLHGConfig(HeadlineConfig):
    """The settings of `PORLHGForConditionalGeneration`. Takes the arguments of `HeadlineConfig`, and:

    Args:
        word_size, cnn_widths, cnn_filters, lstm_size: Sizes of the extractor and the popularity predictor.
        num_topics: LDA topics.
        has_topics: Whether they have been fitted.
        top_m: Similar training articles among which the most popular is taken.
        topic_attention: Whether the extractor sees topics. Without, it is Chen and Bansal's plain pointer.
        topic_loss_weight: Weight of the topic label in Eq. 3.
        signal: The popularity that is reported, trained for and ranked by: `"comments"` or `"clicks"`.
        popularity_loss_weight: Weight of L_a in the abstractor's loss.
        popularity_rank_weight: Weight of popularity among the rewrites of one sentence.

    Example:
        >>> PORLHGConfig(backbone="facebook/bart-base", signal="clicks").signal
        'clicks'
    """

    model_type = "porlhg"

    word_size: int = 128
    cnn_widths: list[int] = field(default_factory=lambda: [1, 2, 3])
    cnn_filters: int = 100
    lstm_size: int = 128
    num_topics: int = 64
    has_topics: bool = False
    top_m: int = 10
    topic_attention: bool = True
    topic_loss_weight: float = 1.0
    signal: str = "comments"
    popularity_loss_weight: float = 1.0
    popularity_rank_weight: float = 16.0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.signal not in SIGNALS:
            raise ValueError(f"signal must be one of {', '.join(SIGNALS)}, not {self.signal!r}.")
        self.styles = self.adapter_styles = [PLAIN]
        super().__post_init__(**kwargs)
