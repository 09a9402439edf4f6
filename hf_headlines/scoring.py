"""Check a headline that someone else wrote."""

from typing import Any

import torch

from .modeling.modeling_sshg import ONE_VOICE_AT_A_TIME, SSHGForConditionalGeneration
from .processing.cleaning import clean_article, normalise_characters, restore_case
from .processing.grounding import is_title_case, unsupported_words
from .processing.words import WORD

MAX_HEADLINE_CHARACTERS = 500
PLAIN_HEAD_START = 2.0  # In nats: most headlines are plain.


@torch.no_grad()
def score_headline(model: SSHGForConditionalGeneration, headline: str, article: str | None = None) -> dict[str, Any]:
    """`characters`, the `style` that would likeliest have written it, and `unsupported` (empty with no article)."""
    if not isinstance(headline, str) or not WORD.search(headline):
        raise ValueError("The headline is empty.")
    if len(headline) > MAX_HEADLINE_CHARACTERS:
        raise ValueError(f"The headline has {len(headline):,} characters, over the limit of {MAX_HEADLINE_CHARACTERS}.")
    processor, text = model.processor, " ".join(normalise_characters(headline).split())
    cased = restore_case(text, processor.lexicon) if is_title_case(text) or text.islower() else text
    story = cased if article is None else clean_article(article, processor.lexicon)

    with ONE_VOICE_AT_A_TIME:
        memory = model.encode(**processor.pad([processor.article_ids(story)]).to(model.device))
        tokens = processor.pad_targets(processor.pieces([" " + cased])).to(model.device)
        fits = [model.log_likelihoods(memory, tokens, index).item() for index in range(len(model.config.styles))]
    fits[0] += PLAIN_HEAD_START
    # The whole article counts here, not only the opening that the model reads.
    whole = None if article is None else normalise_characters(article)
    return {
        "characters": len(headline.strip()),
        "style": model.config.styles[fits.index(max(fits))],
        "unsupported": unsupported_words(cased if text.islower() else text, whole, processor.lexicon) if whole else [],
    }
