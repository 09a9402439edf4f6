"""Finds idioms and puns for a story by its subject. A small model cannot think of one, but can write around one."""

import json
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from ...atomic import staged
from ...processing.text import WORD
from ..configuration import SHIPPED_FOLDER
from ..storage.weights import read_weights, write_weights

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
LEAD_TOKENS = 96
REUSE_BONUS = 0.025  # For each e-fold of the stories that used a phrase: what served several will serve another.
_PHRASES_FILE, _KEYS_FILE = "phrases.json", "keys.safetensors"
_CONSIDERED, _BATCH = 200, 32


@cache
def _embedder(**hub: Any) -> tuple[Any, Any]:
    name, options = EMBEDDER[0], {"revision": EMBEDDER[1], "trust_remote_code": False, **hub}
    return AutoTokenizer.from_pretrained(name, **options), AutoModel.from_pretrained(name, **options)


@torch.no_grad()
def embed(texts: Sequence[str], **hub: Any) -> Tensor:
    """(texts, width), of length one."""
    (tokenizer, model), means = _embedder(**hub), []
    for start in range(0, len(texts), _BATCH):
        batch = list(texts[start : start + _BATCH])
        inputs = tokenizer(batch, padding=True, truncation=True, max_length=LEAD_TOKENS, return_tensors="pt")
        means.append((model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1).float())
    return F.normalize(torch.cat(means))


@dataclass
class Phrasebook:
    phrases: list[str]
    keys: Tensor  # (phrases, width): the kind of story that each suits

    @classmethod
    def fit(cls, rows: Sequence[dict[str, str]]) -> Self:
        """From rows of `article`, `phrase`, the `subject` that makes it a pun, and its `meaning`.

        Half of a key is the story that used the phrase. The other half is the story that ridge regression expects from
        the subject and the meaning, which holds what all such stories share.
        """
        from sklearn.linear_model import Ridge

        words = sorted({row[name] for row in rows for name in ("subject", "meaning")})
        vectors, stories = dict(zip(words, embed(words), strict=True)), embed([row["article"] for row in rows])
        senses = torch.stack([torch.cat([vectors[row["subject"]], vectors[row["meaning"]]]) for row in rows])
        expected = Ridge(alpha=1.0).fit(senses.numpy(), stories.numpy()).predict(senses.numpy())
        return cls([row["phrase"] for row in rows], (stories + F.normalize(torch.from_numpy(expected).float())) / 2)

    def save(self, folder: Path) -> None:
        with staged(folder) as staging:
            (staging / _PHRASES_FILE).write_text(json.dumps(self.phrases, ensure_ascii=False), encoding="utf-8")
            write_weights({"keys": self.keys}, staging / _KEYS_FILE, eight_bits={"keys"})

    @classmethod
    @cache
    def shipped(cls) -> Self:
        phrases = json.loads((SHIPPED_FOLDER / "phrasebook" / _PHRASES_FILE).read_bytes())
        return cls(phrases, read_weights(str(SHIPPED_FOLDER / "phrasebook" / _KEYS_FILE))["keys"].float())

    def __post_init__(self) -> None:
        uses = Counter(self.phrases)
        self.bonuses = REUSE_BONUS * torch.tensor([uses[phrase] for phrase in self.phrases]).log()

    def find(self, story: str, count: int, lexicon: Container[str], **hub: Any) -> list[str]:
        """The `count` phrases that best suit `story`, of those that hold only ordinary words."""
        scores = self.keys @ embed([story], **hub)[0] + self.bonuses
        nearest = dict.fromkeys(self.phrases[row] for row in scores.argsort(descending=True)[:_CONSIDERED].tolist())
        return [phrase for phrase in nearest if all(word in lexicon for word in WORD.findall(phrase))][:count]
