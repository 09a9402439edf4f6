"""Fit the head that recognises tragic stories."""

import numpy as np
import torch
from datasets import Dataset
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from .modeling.modeling_sshg import SSHGForConditionalGeneration

FOLDS = 5
TOKEN_SCALE = 0.15  # Under one penalty for all features, this keeps single tokens from outweighing the topic.


@torch.no_grad()
def fit_sober_head(model: SSHGForConditionalGeneration, rows: Dataset, false_alarms: float = 0.1) -> None:
    """Train on `article` and `sober` columns. The threshold flags `false_alarms` of other stories, cross-validated."""
    ordered = sorted(zip(rows["article"], rows["sober"], strict=True), key=lambda row: len(row[0]))
    labels = np.array([bool(sober) for _, sober in ordered])
    if min(labels.sum(), (~labels).sum()) < FOLDS:
        raise ValueError(f"The sober head needs at least {FOLDS} sober stories and {FOLDS} others.")

    head, blocks = model.sober_head, []
    scale = torch.ones(len(head.weight))
    scale[-head.vocabulary :] = TOKEN_SCALE
    for start in range(0, len(ordered), 32):
        batch = model.processor.pad([model.processor.article_ids(text) for text, _ in ordered[start : start + 32]])
        batch = batch.to(model.device)
        features = head.features(batch["input_ids"], model.encode(**batch)).cpu()
        blocks.append(sparse.csr_matrix((features * scale).numpy()))

    matrix, classifier = sparse.vstack(blocks), LogisticRegression(C=3.0, max_iter=1000)
    held_out = cross_val_predict(classifier, matrix, labels, cv=FOLDS, method="predict_proba")[:, 1]
    classifier.fit(matrix, labels)
    head.weight.copy_(torch.from_numpy(classifier.coef_[0]) * scale)
    head.bias.fill_(float(classifier.intercept_[0]))
    model.config.sober_threshold = round(float(np.quantile(held_out[~labels], 1 - false_alarms)), 4)
