"""Fit the two small heads that read the frozen encoder: the sober head and the salience head."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from datasets import Dataset
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from torch import Tensor
from torch.nn import functional as F

from .modeling.voiced import VoicedModel
from .processing.salient_words import stems_of
from .processing.taste import tragic_word

FOLDS = 5
SALIENCE_EPOCHS = 3
ENCODED_AT_ONCE = 12


@torch.no_grad()
def _encoded(model: VoicedModel, articles: Sequence[str]) -> Iterator[tuple[list[int], Tensor]]:
    """Each article's token ids and states (tokens, width)."""
    ids = [model.processor.article_ids(article) for article in articles]
    for start in range(0, len(ids), ENCODED_AT_ONCE):
        own = ids[start : start + ENCODED_AT_ONCE]
        yield from zip(own, model.runtime.encoder.states(own).cpu().split([*map(len, own)]), strict=True)


def fit_sober_head(model: VoicedModel, rows: Dataset, false_alarms: float = 0.14) -> None:
    """Train on `article` and `sober` columns.

    With the list of tragic words, the threshold flags `false_alarms` of the other stories, cross-validated.
    """
    labels = np.array([bool(sober) for sober in rows["sober"]])
    if min(labels.sum(), (~labels).sum()) < FOLDS:
        raise ValueError(f"The sober head needs at least {FOLDS} sober stories and {FOLDS} others.")

    head = model.sober_head
    matrix = torch.stack([states.mean(0) for _, states in _encoded(model, list(rows["article"]))]).numpy()
    classifier = LogisticRegression(C=3.0, max_iter=1000)
    held_out = cross_val_predict(classifier, matrix, labels, cv=FOLDS, method="predict_proba")[:, 1]
    held_out[[bool(tragic_word(article)) for article in rows["article"]]] = 1.0
    classifier.fit(matrix, labels)
    head.weight.copy_(torch.from_numpy(classifier.coef_[0]))
    head.bias.fill_(float(classifier.intercept_[0]))
    model.config.sober_threshold = round(min(float(np.quantile(held_out[~labels], 1 - false_alarms)), 0.5), 4)


def fit_salience_head(model: VoicedModel, rows: Dataset) -> None:
    """Train on `article` and `headline` columns. A word is positive if the headline has its stem."""
    head = model.add_salience_head()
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
