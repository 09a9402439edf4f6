"""Configuration of the PORL-HG model."""

from typing import Any

from .configuration import HeadlineConfig
from .request import PLAIN, Request

SIGNALS = ("comments", "clicks")


class PORLHGConfig(HeadlineConfig):
    """Takes the arguments of `HeadlineConfig`, and:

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
    """

    model_type = "porlhg"

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        word_size: int = 128,
        cnn_widths: list[int] | None = None,
        cnn_filters: int = 100,
        lstm_size: int = 128,
        num_topics: int = 64,
        has_topics: bool = False,
        top_m: int = 10,
        topic_attention: bool = True,
        topic_loss_weight: float = 1.0,
        signal: str = "comments",
        popularity_loss_weight: float = 1.0,
        popularity_rank_weight: float = 16.0,
        **kwargs: Any,
    ) -> None:
        if signal not in SIGNALS:
            raise ValueError(f"signal must be one of {', '.join(SIGNALS)}, not {signal!r}.")
        self.word_size = word_size
        self.cnn_widths = list(cnn_widths or [1, 2, 3])
        self.cnn_filters = cnn_filters
        self.lstm_size = lstm_size
        self.num_topics = num_topics
        self.has_topics = has_topics
        self.top_m = top_m
        self.topic_attention = topic_attention
        self.topic_loss_weight = topic_loss_weight
        self.signal = signal
        self.popularity_loss_weight = popularity_loss_weight
        self.popularity_rank_weight = popularity_rank_weight
        super().__init__(backbone, **{**kwargs, "styles": [PLAIN], "adapter_styles": [PLAIN]})

    def request(self, **options: Any) -> Request:
        request = super().request(**options)
        if request.template is not None or request.strength != 1:
            name = "strength" if request.template is None else "template"
            raise ValueError(f"{name} does not apply to PORL-HG, which rewrites a sentence in one voice. Use S-SHG.")
        return request
