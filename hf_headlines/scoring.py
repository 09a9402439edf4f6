"""Check a headline that someone else wrote."""

from typing import Any

import torch

from .modeling.generation.decoding import ArticleBatch, View
from .modeling.generation.reranking import is_doubtful
from .modeling.layers.adapters import style_weights
from .modeling.modeling_base import HeadlinePreTrainedModel
from .modeling.modeling_generate import GENERATION_LOCK
from .processing.claims import Claims
from .processing.cleaning import clean_article, normalise_characters, sentence_case
from .processing.grounding import unsupported_words
from .processing.passages import evidence_for
from .processing.text import WORD

MAX_HEADLINE_CHARACTERS = 500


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
        shares = [style_weights(model.config, index) for index in range(len(model.config.styles))]
        fits = dict(
            zip(model.config.styles, batch.log_likelihoods([(View(0), tokens)] * len(shares), shares), strict=True)
        )
        popularity = model.popularity([cased])[0] if model.find_predictor() else None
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
