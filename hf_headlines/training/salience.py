"""Fit the salience head, which reads the frozen encoder."""

from collections.abc import Iterator, Sequence

import torch
from datasets import Dataset
from torch import Tensor
from torch.nn import functional as F

from ..modeling.layers.heads import SalienceHead
from ..modeling.modeling_base import HeadlinePreTrainedModel
from ..processing.salience import stems_of

SALIENCE_EPOCHS = 3
ENCODING_BATCH_SIZE = 12


@torch.no_grad()
def _encoded(model: HeadlinePreTrainedModel, articles: Sequence[str]) -> Iterator[tuple[list[int], Tensor]]:
    """Each article's token ids and states (tokens, width)."""
    ids = [model.processor.article_ids(article) for article in articles]
    for start in range(0, len(ids), ENCODING_BATCH_SIZE):
        own = ids[start : start + ENCODING_BATCH_SIZE]
        yield from zip(own, model.engine().encoder.states(own).cpu().split([*map(len, own)]), strict=True)


def fit_salience_head(model: HeadlinePreTrainedModel, rows: Dataset) -> None:
    """Train on `article` and `headline` columns. A word is positive if the headline has its stem."""
    model.config.has_salience = True
    head = model.salience_head = SalienceHead(model.backbone.config.d_model).to(model.device)
    vocabulary, inputs, targets = model.processor.vocabulary, [], []
    for headline, (ids, states) in zip(rows["headline"], _encoded(model, list(rows["article"])), strict=True):
        stems, own = head.features([vocabulary[token] for token in ids], states)
        used = set(stems_of(headline))
        inputs.append(own)
        targets += [float(stem in used) for stem in stems]
    features, labels = torch.cat(inputs).to(model.device), torch.tensor(targets, device=model.device)

    batches = [batch for _ in range(SALIENCE_EPOCHS) for batch in torch.randperm(len(labels)).split(256)]
    optimizer = torch.optim.AdamW(head.requires_grad_(True).parameters(), lr=2e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))
    for batch in batches:
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(head.layers(features[batch]).flatten(), labels[batch]).backward()
        optimizer.step()
        schedule.step()
    head.requires_grad_(False)
