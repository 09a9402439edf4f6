"""Check a headline that someone else wrote."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from transformers.utils import SAFE_WEIGHTS_NAME

from .loading import checkpoint_path
from .modeling.configuration_porlhg import SIGNALS, PORLHGConfig
from .modeling.modeling_porlhg import PORLHGForConditionalGeneration
from .modeling.popularity import PopularityPredictor, word_vectors
from .modeling.reading import Reader
from .modeling.request import PLAIN
from .modeling.voiced import ONE_CALLER_AT_A_TIME, VoicedModel
from .processing.cleaning import clean_article, normalise_characters, sentence_case
from .processing.grounding import unsupported_words
from .processing.words import WORD

MAX_HEADLINE_CHARACTERS = 500
PLAIN_HEAD_START = 2.0  # In nats: most headlines are plain.


@cache
def _shipped_predictor(backbone: str, width: int) -> tuple[PopularityPredictor, int] | None:
    """The predictor of the shipped PORL-HG and its output, if it reads this backbone's embeddings."""
    folder = checkpoint_path("porl-hg")
    config = PORLHGConfig.from_pretrained(folder)
    if config.backbone != backbone:
        return None
    predictor = PopularityPredictor(width, config)
    with safe_open(Path(folder, SAFE_WEIGHTS_NAME), "pt") as weights:
        predictor.load_state_dict({name: weights.get_tensor(f"predictor.{name}") for name in predictor.state_dict()})
    return predictor.eval(), SIGNALS.index(config.signal)


def _popularity(model: VoicedModel, headline: str, tokens: list[int]) -> float | None:
    if isinstance(model, PORLHGForConditionalGeneration):
        return model.popularity([headline])[0]
    if shipped := _shipped_predictor(model.config.backbone, model.backbone.config.d_model):
        vectors = word_vectors(model.get_input_embeddings(), torch.tensor([tokens], device=model.device)).cpu()
        return shipped[0](vectors, torch.ones(1, len(tokens), dtype=torch.bool))[0, shipped[1]].sigmoid().item()
    return None


@torch.no_grad()
def score_headline(model: VoicedModel, headline: str, article: str | None = None) -> dict[str, Any]:
    """`characters`, the likeliest `style`, `unsupported` (empty with no article) and `popularity`."""
    if not isinstance(headline, str) or not WORD.search(headline):
        raise ValueError("The headline is empty.")
    if len(headline) > MAX_HEADLINE_CHARACTERS:
        raise ValueError(f"The headline has {len(headline):,} characters, over the limit of {MAX_HEADLINE_CHARACTERS}.")
    processor, text = model.processor, " ".join(normalise_characters(headline).split())
    cased = sentence_case(text, processor.lexicon)
    story = cased if article is None else clean_article(article, processor.lexicon)

    with ONE_CALLER_AT_A_TIME:
        reader, tokens = Reader(model, [processor.article_ids(story)], [cased]), processor.pieces([" " + cased])[0]
        fits = {
            style: reader.log_likelihoods([(0, tokens)], model.style_mix(index))[0]
            + PLAIN_HEAD_START * (style == PLAIN)
            for index, style in enumerate(model.config.styles)
        }
        popularity = _popularity(model, cased, tokens)
    # The whole article counts here, not only the opening that the model reads.
    whole = None if article is None else normalise_characters(article)
    return {
        "characters": len(headline.strip()),
        "style": max(fits, key=fits.__getitem__),
        "unsupported": unsupported_words(cased if text.islower() else text, whole, processor.lexicon) if whole else [],
        "popularity": popularity,
    }
