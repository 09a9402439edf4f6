"""LDA topics, and the retrieval behind PORL-HG's Popular Topic Attention."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

WORDS_FILE, VECTORS_FILE = "topics.json", "topics.safetensors"
VOCABULARY_SIZE = 6000
_WORD = r"(?u)\b[^\W\d_]{3,}\b"
_SAME_ARTICLE = 2e-3  # Stored vectors are rounded to half precision.


class TopicIndex:
    """Holds single words and topic vectors, and none of the training text.

    Args:
        words: The vocabulary.
        vectors: `topic_words` (topics, words), LDA's pseudo-counts; `articles` and `headlines` (rows, topics), the
            paper's theta^D and theta^H for the training rows; `popularity` (rows,).
    """

    def __init__(self, words: list[str], vectors: dict[str, np.ndarray]) -> None:
        from scipy.special import digamma
        from sklearn.decomposition import LatentDirichletAllocation  # Seconds of import, which S-SHG need not pay.
        from sklearn.feature_extraction.text import CountVectorizer

        self.words, self.vectors = words, {name: value.astype(np.float32) for name, value in vectors.items()}
        self.counter = CountVectorizer(vocabulary=words, token_pattern=_WORD)
        counts = self.vectors["topic_words"].astype(np.float64)
        self.lda = LatentDirichletAllocation(len(counts), max_doc_update_iter=30)
        self.lda.components_, self.lda.doc_topic_prior_ = counts, 1 / len(counts)
        self.lda.exp_dirichlet_component_ = np.exp(digamma(counts) - digamma(counts.sum(1, keepdims=True)))

    @classmethod
    def fit(cls, articles: Sequence[str], headlines: Sequence[str], popularity: Sequence[float], topics: int) -> Self:
        from sklearn.decomposition import LatentDirichletAllocation
        from sklearn.feature_extraction.text import CountVectorizer

        common = 0.3 if len(articles) >= 100 else 1.0
        counter = CountVectorizer(
            stop_words="english", max_df=common, max_features=VOCABULARY_SIZE, token_pattern=_WORD
        )
        lda = LatentDirichletAllocation(
            topics, learning_method="online", batch_size=256, max_iter=3, max_doc_update_iter=30, random_state=0
        ).fit(counter.fit_transform(articles))
        index = cls(counter.get_feature_names_out().tolist(), {"topic_words": lda.components_})
        for name, texts in (("articles", articles), ("headlines", headlines)):
            index.vectors[name] = index.infer(texts).astype(np.float16).astype(np.float32)
        index.vectors["popularity"] = np.asarray(popularity, dtype=np.float32)
        return index

    def infer(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, topics), each row a distribution."""
        return self.lda.transform(self.counter.transform(texts)).astype(np.float32)

    def popular_headline(self, article_topics: np.ndarray, top_m: int) -> np.ndarray:
        """theta^H_j*: the headline topics of the most popular of the `top_m` other training articles most like this."""
        known = self.vectors["articles"]
        nearest = np.argsort(-(known @ article_topics), kind="stable")[: top_m + 1]
        # In training the article is itself in the index, and its own headline would give the answer away.
        others = [row for row in nearest if np.abs(known[row] - article_topics).max() > _SAME_ARTICLE][:top_m]
        if not others:
            return np.full_like(article_topics, 1 / len(article_topics))
        return self.vectors["headlines"][max(others, key=lambda row: self.vectors["popularity"][row])]

    def features(self, sentences: Sequence[str], top_m: int) -> np.ndarray:
        """(sentences, topics): theta^S_k times theta^H_j*, element by element."""
        topics = self.infer([" ".join(sentences), *sentences])
        return topics[1:] * self.popular_headline(topics[0], top_m)

    def save(self, folder: Path) -> None:
        (folder / WORDS_FILE).write_text(json.dumps({"words": self.words}), encoding="utf-8")
        halved = {name: self.vectors[name].astype(np.float16) for name in ("articles", "headlines")}
        save_file({**self.vectors, **halved}, folder / VECTORS_FILE)

    @classmethod
    def load(cls, words_file: str, vectors_file: str) -> Self:
        return cls(json.loads(Path(words_file).read_text(encoding="utf-8"))["words"], load_file(vectors_file))


def topic_label(features: np.ndarray) -> int:
    """y' of PORL-HG's Eq. 3: the sentence that shares most of its topics with the popular headline."""
    return int(features.sum(1).argmax())
