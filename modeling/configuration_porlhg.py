"""Configuration of the PORL-HG model."""

from typing import Any

from .configuration import PLAIN, HeadlineConfig


class PORLHGConfig(HeadlineConfig):
    """The settings of `PORLHGForConditionalGeneration`. Takes the arguments of `HeadlineConfig`, and:

    Args:
        num_topics: LDA topics.
        has_topics: Whether they have been fitted.
        top_m: Similar training articles among which the most popular is taken.
        topic_attention: Whether the extractor sees topics. Without, it is Chen and Bansal's plain pointer.
        topic_loss_weight: Weight of the topic label in Eq. 3.
        reads_context: Whether the abstractor reads the article's opening, with its attention drawn to the chosen
            sentence. Otherwise it reads that sentence alone, as in the paper.
        copies: Whether the abstractor has the paper's copy mechanism.
        popularity_loss_weight: Weight of L_a in the abstractor's loss.

    Example:
        >>> PORLHGConfig(backbone="facebook/bart-base", signal="clicks").signal
        'clicks'
    """

    model_type = "porlhg"

    num_topics: int = 64
    has_topics: bool = False
    top_m: int = 10
    topic_attention: bool = True
    topic_loss_weight: float = 1.0
    reads_context: bool = False
    copies: bool = True
    signal: str = "comments"
    popularity_loss_weight: float = 1.0
    popularity_rank_weight: float = 16.0

    def __post_init__(self, **kwargs: Any) -> None:
        self.styles = self.adapter_styles = [PLAIN]
        self.has_predictor = True
        super().__post_init__(**kwargs)
