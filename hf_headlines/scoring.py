"""Check a headline that someone else wrote."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import nn
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from .loading import checkpoint_path
from .modeling.configuration_porlhg import SIGNALS, PORLHGConfig
from .modeling.generation.decoding import ArticleBatch, View
from .modeling.generation.reranking import is_doubtful
from .modeling.layers.adapters import style_weights
from .modeling.layers.popularity import PopularityPredictor, word_vectors
from .modeling.modeling_base import GENERATION_LOCK, HeadlinePreTrainedModel
from .modeling.modeling_porlhg import PORLHGForConditionalGeneration
from .processing.claims import Claims
from .processing.cleaning import clean_article, normalise_characters, sentence_case
from .processing.grounding import unsupported_words
from .processing.passages import evidence_for
from .processing.text import WORD

MAX_HEADLINE_CHARACTERS = 500


@cache
def _shipped_predictor(**hub: Any) -> tuple[PopularityPredictor, nn.Embedding, int]:
    """The predictor of the shipped PORL-HG, the embeddings that it reads, and its output."""
    folder = checkpoint_path("porl-hg")
    config = PORLHGConfig.from_pretrained(folder)
    backbone = cached_file(config.backbone, SAFE_WEIGHTS_NAME, revision=config.backbone_revision, **hub)
    with safe_open(str(backbone), "pt") as weights:
        (name,) = [name for name in weights.keys() if name.endswith("shared.weight")]  # noqa: SIM118
        embeddings = nn.Embedding.from_pretrained(weights.get_tensor(name))
    predictor = PopularityPredictor(embeddings.embedding_dim, config)
    with safe_open(Path(folder, SAFE_WEIGHTS_NAME), "pt") as weights:
        predictor.load_state_dict({name: weights.get_tensor(f"predictor.{name}") for name in predictor.state_dict()})
    return predictor.eval(), embeddings, SIGNALS.index(config.signal)


def _popularity(model: HeadlinePreTrainedModel, headline: str, tokens: list[int]) -> float | None:
    if isinstance(model, PORLHGForConditionalGeneration):
        return model.popularity([headline])[0]
    if not model.config.backbone.startswith("facebook/bart-"):  # These share the predictor's vocabulary.
        return None
    predictor, embeddings, column = _shipped_predictor(**model.download_options)
    vectors = word_vectors(embeddings, torch.tensor([tokens]))
    return predictor(vectors, torch.ones(1, len(tokens), dtype=torch.bool))[0, column].sigmoid().item()


@torch.no_grad()
def score_headline(model: HeadlinePreTrainedModel, headline: str, article: str | None = None) -> dict[str, Any]:
    """`characters`, the likeliest `style`, `popularity` and, with an article, what speaks against it."""
    if not isinstance(headline, str) or not WORD.search(headline):
        raise ValueError("The headline is empty.")
    if len(headline) > MAX_HEADLINE_CHARACTERS:
        raise ValueError(f"The headline has {len(headline):,} characters, over the limit of {MAX_HEADLINE_CHARACTERS}.")
    processor, text = model.processor, " ".join(normalise_characters(headline).split())
    cased = sentence_case(text, processor.lexicon)
    # With no article the model is shown only the names. Plain would win by copying the whole headline.
    names = sorted({word for word in WORD.findall(cased) if word.lower() not in processor.lexicon})
    story = " ".join([*names, "in the news."]) if article is None else clean_article(article, processor.lexicon)

    with GENERATION_LOCK:
        batch, tokens = ArticleBatch(model, [story], [cased]), processor.token_ids([cased])[0]
        fits = {
            style: batch.log_likelihoods([(View(0), tokens)], style_weights(model.config, index))[0]
            for index, style in enumerate(model.config.styles)
        }
        popularity = _popularity(model, cased, tokens)
        premise, judge = (
            evidence_for(cased, story, batch.sources[0].text),
            article is not None and model.judge_session(),
        )
        faithfulness = judge.verdicts([(premise, cased)])[0].faithfulness if judge else None
    # The whole article counts here, not only the opening that the model reads.
    whole = None if article is None else normalise_characters(article)
    unsupported = unsupported_words(cased if text.islower() else text, whole, processor.lexicon) if whole else []
    doubted = is_doubtful(faithfulness) or unsupported or Claims(premise).overstated(cased)
    return {
        "characters": len(headline.strip()),
        "style": max(fits, key=fits.__getitem__),
        "unsupported": unsupported,
        "faithfulness": faithfulness,
        "doubtful": None if article is None else bool(doubted),
        "popularity": popularity,
    }
