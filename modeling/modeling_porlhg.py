"""PORL-HG (Song et al. 2020): an extractor picks a sentence, and an abstractor rewrites it to be popular."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ..processing.topics import VECTORS_FILE, WORDS_FILE, TopicIndex
from .bart import Encoded
from .configuration_porlhg import SIGNALS, PORLHGConfig
from .copying import CopyHead
from .extractor import TOKENS_READ, Extractor
from .losses import means_over_processes
from .popularity import PopularityPredictor, word_vectors
from .request import PLAIN, Headline, Request
from .rewriting import rewrite_best_sentences
from .shortlist import Shortlist
from .voiced import Target, VoicedModel, unpadded

MAX_SENTENCES = 40
_FROM_SSHG = (
    "backbone_revision",
    "shared_rank",
    "query_rank",
    "adapter_rank",
    "judge",
    "has_salience",
)


class PORLHGForConditionalGeneration(VoicedModel):
    """Writes a headline from one sentence of a whole article.

    `from_sshg` starts from a trained S-SHG model, and `PORLHGForConditionalGeneration(PORLHGConfig(backbone=...))` from
    the bare backbone.
    """

    config_class = PORLHGConfig
    config: PORLHGConfig
    topics: TopicIndex | None = None  # until the extractor is trained

    def add_layers(self) -> None:
        width = self.backbone.config.d_model
        self.predictor, self.extractor = PopularityPredictor(width, self.config), Extractor(width, self.config)
        self.copy_head = CopyHead(width).to(self.backbone.dtype)
        self.processor.max_sentences = self.processor.max_sentences or MAX_SENTENCES

    @classmethod
    def from_sshg(cls, source: VoicedModel, **settings: Any) -> Self:
        """A model whose abstractor starts as the plain voice of `source`, and which has the same guards."""
        inherited = {name: getattr(source.config, name) for name in _FROM_SSHG}
        if clash := set(settings) & {*inherited, "backbone"}:
            raise ValueError(f"{min(clash)} comes from the S-SHG checkpoint, and cannot be set.")
        model = cls(PORLHGConfig(source.config.backbone, **inherited, **settings), processor=deepcopy(source.processor))
        own = dict(model.named_parameters())
        model.load_state_dict({name: weight for name, weight in source.delta().items() if name in own}, strict=False)
        model.generation_config = deepcopy(source.generation_config)
        return model

    def with_config(self, **changes: Any) -> Self:
        model = super().with_config(**changes)
        model.topics = self.topics
        return model

    def save_own_files(self, folder: Path) -> None:
        super().save_own_files(folder)
        if self.topics:
            self.topics.save(folder)

    def load_own_files(self, find: Callable[[str], str]) -> None:
        if self.config.has_topics:
            self.topics = TopicIndex.load(find(WORDS_FILE), find(VECTORS_FILE))

    def train_only(self, parts: Collection[str]) -> None:
        """Freeze all but `parts`: `"predictor"`, `"extractor"`, `"plain"` (the abstractor), `"shared"`."""
        super().train_only(set(parts) - {"predictor", "extractor"})
        for name, module in (("predictor", self.predictor), ("extractor", self.extractor), (PLAIN, self.copy_head)):
            module.requires_grad_(name in parts)

    def _vectors(self, token_ids: Tensor) -> tuple[Tensor, Tensor]:
        vectors = word_vectors(self.get_input_embeddings(), token_ids).to(self.predictor.output.weight.dtype)
        return vectors, token_ids != self.processor.tokenizer.pad_token_id

    def popularity_logits(self, headlines: Tensor) -> Tensor:
        """(headlines, signals), for padded tokens with no `</s>`."""
        return self.predictor(*self._vectors(headlines))

    @torch.no_grad()
    def popularity(self, headlines: Sequence[str], signal: str | None = None) -> list[float]:
        """pop(h): the chance that each headline does better than the median."""
        column, chances = SIGNALS.index(signal or self.config.signal), []
        for start in range(0, len(headlines), 256):
            tokens = self.processor.pad(self.processor.pieces([" " + text for text in headlines[start : start + 256]]))
            chances += self.popularity_logits(tokens["input_ids"].to(self.device))[:, column].sigmoid().tolist()
        return chances

    def sentences_in(self, article_ids: Sequence[int]) -> list[list[int]]:
        """The tokens of each sentence, from the processor's `<s> one </s> two </s>`."""
        end = self.processor.tokenizer.eos_token_id
        return [list(tokens) for is_end, tokens in groupby(article_ids[1:], lambda token: token == end) if not is_end]

    def topic_features(self, sentences: Sequence[str]) -> Tensor:
        """(sentences, topics)"""
        if self.topics is None:
            return torch.zeros(len(sentences), self.config.num_topics)
        return torch.from_numpy(self.topics.features(sentences, self.config.top_m))

    def extractor_inputs(self, articles: Sequence[Sequence[list[int]]], topics: Sequence[Tensor]) -> dict[str, Tensor]:
        """The arguments of `policy`, from each article's sentences and topic features."""
        rows = [torch.tensor(tokens[:TOKENS_READ]) for sentences in articles for tokens in sentences]
        return {
            "sentences": pad_sequence(rows, batch_first=True, padding_value=self.processor.tokenizer.pad_token_id),
            "present": pad_sequence([torch.ones(len(each), dtype=torch.bool) for each in articles], batch_first=True),
            "topics": pad_sequence(list(topics), batch_first=True),
        }

    def policy(self, sentences: Tensor, present: Tensor, topics: Tensor) -> dict[str, Tensor]:
        """The extractor's `logits` (articles, sentences), and the critic's `values` (articles,)."""
        logits, values = self.extractor(*self._vectors(sentences), present, topics * self.config.topic_attention)
        return {"logits": logits, "values": values}

    @torch.no_grad()
    def sentence_chances(self, sentences: Sequence[list[int]], topics: Tensor | None = None) -> list[float]:
        """P(k) of Eq. 1, for one article."""
        topics = self.topic_features(self.processor.batch_decode(sentences)) if topics is None else topics
        inputs = {name: value.to(self.device) for name, value in self.extractor_inputs([sentences], [topics]).items()}
        return self.policy(**inputs)["logits"][0].softmax(0).tolist()

    def next_log_probs(self, states: Tensor, common_logits: Tensor, source: Encoded, shortlist: Shortlist) -> Tensor:
        columns = shortlist.source_columns.to(states.device)
        return self.copy_head(shortlist.log_probs(states, common_logits), states, source.states, columns)

    def attempt(self, rows: list[list[int]], request: Request) -> list[list[Headline] | ValueError]:
        return rewrite_best_sentences(self, [self.sentences_in(ids) for ids in rows], request)

    def predictor_loss(self, headlines: Tensor, signals: Tensor, labels: Tensor, rivals: Tensor) -> dict[str, Tensor]:
        """Cross-entropy against the median split, or against a rival that a headline beat in a test."""
        logits, rival_logits = (
            self.popularity_logits(rows).gather(1, signals[:, None]) for rows in (headlines, rivals)
        )
        has_rival = rivals[:, :1] != self.processor.tokenizer.pad_token_id
        return {"loss": F.binary_cross_entropy_with_logits((logits - has_rival * rival_logits).squeeze(1), labels)}

    def extractor_loss(self, faithful_labels: Tensor, topic_labels: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        """Eqs. 2 and 3."""
        logits = self.policy(**inputs)["logits"]
        faithful, topic = F.cross_entropy(logits, faithful_labels), F.cross_entropy(logits, topic_labels)
        return {"loss": faithful + self.config.topic_loss_weight * topic, "faithful": faithful, "topic": topic}

    def abstractor_loss(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """L_abs = L_f + L_a, for sentences and their headlines."""
        encoded, shortlist = self.encode(input_ids, attention_mask), self.training_shortlist(input_ids, labels)
        written = labels != self.processor.tokenizer.pad_token_id
        targets = [Target(row, tokens, self.style_mix(0)) for row, tokens in enumerate(unpadded(labels, written))]
        states = torch.cat(self.decode(encoded, targets))
        generated = F.linear(states, *self.output_rows(shortlist)).log_softmax(1, dtype=torch.float32)
        lengths, columns, read = (
            written.sum(1).tolist(),
            torch.searchsorted(shortlist, input_ids),
            attention_mask.bool(),
        )
        log_probs = torch.cat(
            [
                self.copy_head(own, own_states, encoded[row].states, columns[row, read[row]])
                for row, (own, own_states) in enumerate(
                    zip(generated.split(lengths), states.split(lengths), strict=True)
                )
            ]
        )
        likelihood = F.nll_loss(log_probs, torch.searchsorted(shortlist, labels[written]), reduction="none")

        # L_a = -pop(h). Chosen words have no gradient, so the predictor reads each place's expected word vector.
        expected = (log_probs.exp() @ word_vectors(self.get_input_embeddings(), shortlist)).float()
        vectors = expected.new_zeros(*labels.shape, expected.shape[1]).masked_scatter(written[..., None], expected)
        words = written & (labels != self.processor.tokenizer.eos_token_id)
        popularity = self.predictor(vectors, words)[:, SIGNALS.index(self.config.signal)].sigmoid()

        l_f, l_a = means_over_processes([likelihood, -popularity])
        return {"loss": l_f + self.config.popularity_loss_weight * l_a, "likelihood": l_f, "popularity": -l_a}

    @property
    def phases(self) -> dict[str, Callable[..., Any]]:
        losses = {
            "predictor": self.predictor_loss,
            "extractor": self.extractor_loss,
            "abstractor": self.abstractor_loss,
        }
        return {**losses, "a2c": self.policy}  # type: ignore[dict-item]
