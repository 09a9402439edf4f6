"""Models that judge headlines: two kinds of style classifier, and a language model for perplexity."""

import math
import re
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

from ..modeling.configuration import PLAIN

BATCH = 32
MAX_TOKENS = 32
NEURAL_ROWS_PER_STYLE = 600


def _neutral(headline: str) -> str:
    """Case and final punctuation tell corpora apart, not styles."""
    return re.sub(r"[\s.?!]+$", "", headline.lower())


def _fine_tune(model: Any, rows: Sequence[Any], collate: Callable[[Any], Any]) -> None:
    with TemporaryDirectory() as folder:
        args = TrainingArguments(
            folder,
            num_train_epochs=1,
            learning_rate=1e-4,
            per_device_train_batch_size=BATCH,
            save_strategy="no",
            remove_unused_columns=False,
            use_cpu=not torch.accelerator.is_available(),
        )
        Trainer(model, args, collate, rows).train()  # type: ignore[arg-type]
    model.eval()


def ngram_classifier(styled: Sequence[str], plain: Sequence[str], **tfidf: Any) -> Any:
    """Logistic regression on TF-IDF, by default of words and word pairs, that tells `styled` from `plain`."""
    vectorizer = TfidfVectorizer(**{"ngram_range": (1, 2), "sublinear_tf": True, **tfidf})
    classifier = make_pipeline(vectorizer, LogisticRegression(C=4, class_weight="balanced", max_iter=1000))
    return classifier.fit([*styled, *plain], [True] * len(styled) + [False] * len(plain))


class NgramJudge:
    """One `ngram_classifier` for each style, against plain."""

    def __init__(self, examples: dict[str, list[str]]) -> None:
        self.classifiers = {
            style: ngram_classifier(examples[style], examples[PLAIN], preprocessor=_neutral)
            for style in examples.keys() - {PLAIN}
        }

    def in_style(self, headlines: Sequence[str], style: str) -> list[bool]:
        return self.classifiers[style].predict(headlines).tolist()


class BertJudge:
    """One fine-tuned encoder for all styles. A headline is in a style if that outscores plain."""

    def __init__(self, examples: dict[str, list[str]], name: str) -> None:
        set_seed(0)
        self.styles = list(examples)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(self.styles))
        each = min(NEURAL_ROWS_PER_STYLE, *map(len, examples.values()))
        rows = [(text, label) for label, style in enumerate(self.styles) for text in examples[style][:each]]
        _fine_tune(self.model, rows, self._collate)

    def _encode(self, texts: Sequence[str]) -> Any:
        texts = [_neutral(text) for text in texts]
        return self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")

    def _collate(self, rows: Sequence[tuple[str, int]]) -> dict[str, Any]:
        return {**self._encode([text for text, _ in rows]), "labels": torch.tensor([label for _, label in rows])}

    @torch.no_grad()
    def in_style(self, headlines: Sequence[str], style: str) -> list[bool]:
        batches = (self._encode(headlines[start : start + BATCH]) for start in range(0, len(headlines), BATCH))
        logits = torch.cat([self.model(**batch.to(self.model.device)).logits for batch in batches])
        return (logits[:, self.styles.index(style)] > logits[:, self.styles.index(PLAIN)]).tolist()


class FluencyJudge:
    """A small GPT-2, fine-tuned on training headlines."""

    def __init__(self, headlines: Sequence[str], name: str) -> None:
        set_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.tokenizer.pad_token = self.tokenizer.eos_token
        self.model = AutoModelForCausalLM.from_pretrained(name)
        _fine_tune(self.model, list(headlines), self._collate)

    def _collate(self, headlines: Sequence[str]) -> dict[str, Any]:
        end = self.tokenizer.eos_token
        texts = [end + text + end for text in headlines]
        batch = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        return {**batch, "labels": batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)}

    @torch.no_grad()
    def perplexity(self, headlines: Sequence[str]) -> float:
        loss = tokens = 0.0
        for start in range(0, len(headlines), BATCH):
            batch = self._collate(headlines[start : start + BATCH])
            count = int((batch["labels"][:, 1:] != -100).sum())
            loss += count * self.model(**{name: rows.to(self.model.device) for name, rows in batch.items()}).loss.item()
            tokens += count
        return math.exp(loss / tokens)
