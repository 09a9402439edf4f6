"""PORL-HG (Song et al. 2020): an extractor picks a sentence, and an abstractor rewrites it to be popular."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers.utils import cached_file, can_return_tuple

from ..processing.processor import IGNORED
from ..processing.topics import VECTORS_FILE, WORDS_FILE, TopicIndex
from .configuration import PLAIN, SIGNALS
from .configuration_porlhg import PORLHGConfig
from .generation.generator import Result
from .generation.options import HeadlineOptions
from .generation.rewriting import rewrite_best_sentences
from .layers.extractor import TOKENS_READ, Extractor
from .layers.heads import CopyHead
from .layers.losses import means_over_processes
from .layers.popularity import word_vectors
from .modeling_base import HeadlinePreTrainedModel
from .modeling_forward import HeadlineOutput

MAX_SENTENCES = 40
_WRITING = ("backbone", "length_embedding", "salience_head")
CENTRING = 0.002
EXPECTED_TOKENS = 32  # The likeliest at each place, which hold nearly all of the probability.
_FROM_SSHG = ("backbone", "backbone_revision", "shared_rank", "query_rank", "adapter_rank", "judge", "has_salience")


class PORLHGForConditionalGeneration(HeadlinePreTrainedModel):
    """Writes a headline from one sentence of a whole article.

    Args:
        config: A `PORLHGConfig`, which starts from the bare backbone. `from_sshg` starts from a trained S-SHG model.

    Example:
        >>> (results,) = porlhg.write([article])
        >>> results[0]["sentence"] in article
        True
    """

    config_class = PORLHGConfig
    config: PORLHGConfig
    topics: TopicIndex | None = None  # until the extractor is trained

    def _add_layers(self) -> None:
        super()._add_layers()
        width = self.backbone.config.d_model
        self.extractor, self.copy_head = Extractor(width, self.config), CopyHead(width) if self.config.copies else None
        self.processor.max_sentences = self.processor.max_sentences or MAX_SENTENCES

    @classmethod
    def from_sshg(cls, source: HeadlinePreTrainedModel, **settings: Any) -> Self:
        """Start from a trained S-SHG model.

        Args:
            source: Its plain style becomes the abstractor, and its guards are kept.
            **settings: Arguments of `PORLHGConfig`.

        Returns:
            A model whose extractor and predictor are untrained.

        Example:
            >>> PORLHGForConditionalGeneration.from_sshg(model, signal="clicks").config.styles
            ['plain']
        """
        inherited = {name: getattr(source.config, name) for name in _FROM_SSHG}
        if clash := set(settings) & set(inherited):
            raise ValueError(f"{min(clash)} comes from the S-SHG checkpoint, and cannot be set.")
        inherited["coverage_weight"] = source.config.coverage_weight
        model = cls(PORLHGConfig(**{**inherited, **settings}), processor=deepcopy(source.processor))
        writing = {name: weight for name, weight in source.delta_state_dict().items() if name.split(".")[0] in _WRITING}
        model.load_state_dict(writing, strict=False)
        model.generation_config = deepcopy(source.generation_config)
        return model

    def with_config(self, **changes: Any) -> Self:
        """As the base class's, with the topics kept."""
        model = super().with_config(**changes)
        model.topics = self.topics
        return model

    def _save_own_files(self, folder: Path) -> None:
        super()._save_own_files(folder)
        if self.topics:
            self.topics.save(folder)

    @classmethod
    def _build(cls, config: Any, folder_options: dict[str, Any], dtype: Any, **hub: Any) -> Self:
        model = super()._build(config, folder_options, dtype, **hub)
        if config.has_topics:
            files = (cached_file(config.name_or_path, name, **folder_options) for name in (WORDS_FILE, VECTORS_FILE))
            model.topics = TopicIndex.load(*map(str, files))
        return model

    def train_only(self, parts: Collection[str]) -> None:
        """As the base class's. The parts are `"predictor"`, `"extractor"`, `"plain"` (the abstractor), `"shared"`."""
        super().train_only(set(parts) - {"predictor", "extractor"})
        for name, module in (("predictor", self.predictor), ("extractor", self.extractor), (PLAIN, self.copy_head)):
            if module:
                module.requires_grad_(name in parts)

    def _vectors(self, token_ids: Tensor) -> tuple[Tensor, Tensor]:
        vectors = word_vectors(self.get_input_embeddings(), token_ids).to(self.predictor.output.weight.dtype)
        return vectors, token_ids != self.processor.tokenizer.pad_token_id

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
    def sentence_probs(self, sentences: Sequence[list[int]], topics: Tensor | None = None) -> list[float]:
        """P(k) of Eq. 1, for one article."""
        topics = self.topic_features(self.processor.batch_decode(sentences)) if topics is None else topics
        inputs = {name: value.to(self.device) for name, value in self.extractor_inputs([sentences], [topics]).items()}
        return self.policy(**inputs)["logits"][0].softmax(0).tolist()

    def check_options(self, **arguments: Any) -> HeadlineOptions:
        """As the base class's. `strength` and `template` are refused."""
        options = super().check_options(**arguments)
        if options.template is not None or options.strength != 1:
            name = "strength" if options.template is None else "template"
            raise ValueError(f"{name} does not apply to PORL-HG, which rewrites a sentence in one style. Use S-SHG.")
        return options

    def _write(self, stories: Sequence[str], options: HeadlineOptions) -> list[Result]:
        return rewrite_best_sentences(self, stories, options)

    def _predictor_loss(self, headlines: Tensor, signals: Tensor, labels: Tensor, rivals: Tensor) -> HeadlineOutput:
        """Cross-entropy against the median split, or against a rival that a headline beat in a test."""
        has_rival, rows = rivals[:, 0] != self.config.pad_token_id, torch.arange(len(labels))
        logits = self._popularity_logits(headlines)[:, rows, signals]  # (members, rows)
        level = logits[:, has_rival]
        if has_rival.any():
            rival = self._popularity_logits(rivals[has_rival])[
                :, torch.arange(int(has_rival.sum())), signals[has_rival]
            ]
            logits, level = logits.index_add(1, has_rival.nonzero()[:, 0], rival, alpha=-1), level + rival
        # Pairs fix only differences, so a small pull keeps a middling headline at a probability of one half.
        loss = (
            F.binary_cross_entropy_with_logits(logits, labels.expand_as(logits))
            + CENTRING * level.square().sum() / logits.numel()
        )
        return HeadlineOutput(loss, logits.mean(0))

    def _extractor_loss(self, labels: Tensor, topic_labels: Tensor, **inputs: Tensor) -> HeadlineOutput:
        """Eqs. 2 and 3."""
        logits = self.policy(**inputs)["logits"]
        terms = {"faithful": F.cross_entropy(logits, labels), "topic": F.cross_entropy(logits, topic_labels)}
        return HeadlineOutput(terms["faithful"] + self.config.topic_loss_weight * terms["topic"], logits, terms)

    @can_return_tuple
    def forward(
        self,
        input_ids: Any = None,
        attention_mask: Tensor | None = None,
        labels: Any = None,
        decoder_input_ids: Tensor | None = None,
        phase: str | None = None,
        **inputs: Any,
    ) -> Any:
        """The abstractor as a seq2seq model, or the loss of one of `PORLHGTrainer`'s phases.

        Args:
            input_ids, attention_mask: (rows, tokens), the sentences to rewrite.
            labels: (rows, length), their headlines, ending in `</s>`. -100 is not learnt.
            decoder_input_ids: (rows, length). By default `labels`, shifted right.
            phase: `"abstractor"` adds L_a to the loss. The other phases take the `inputs` that the trainer builds.

        Returns:
            The `loss`, and as `logits` the log-probabilities over the whole vocabulary, copying included.

        Example:
            >>> loss = porlhg(**porlhg.processor(article, text_target="Bank cuts its rates")).loss
        """
        if phase == "a2c":
            return self.policy(**inputs)
        if phase in ("predictor", "extractor"):
            return (self._predictor_loss if phase == "predictor" else self._extractor_loss)(labels=labels, **inputs)
        targets = self._causal_targets(len(input_ids), labels, decoder_input_ids)
        encoded, states = self._decode(input_ids, attention_mask, targets, **inputs)
        generated = self._logits(torch.cat(states)).log_softmax(1).split([*map(len, states)])
        rows = zip(generated, states, encoded, strict=True)
        copied = (self.copy_head(*own, each.states, torch.tensor(each.ids)) for *own, each in rows)
        log_probs = torch.cat([*(copied if self.copy_head else generated)])
        logits, filled = self._padded(log_probs, states, labels)
        if labels is None:
            return HeadlineOutput(logits=logits)
        likelihood = F.nll_loss(log_probs, labels[filled], reduction="none")[labels[filled] != IGNORED]
        if phase is None:
            return HeadlineOutput(means_over_processes([likelihood])[0], logits)

        # L_a = -pop(h). Chosen words have no gradient, so the predictor reads each place's expected word vector.
        probs, likeliest = log_probs.exp().topk(EXPECTED_TOKENS)
        expected = (probs[..., None] * word_vectors(self.get_input_embeddings(), likeliest)).sum(1)
        words = filled & (labels != self.processor.tokenizer.eos_token_id)
        popularity = self.predictor(self._padded(expected, states, labels)[0], words).mean(0)
        l_f, l_a = means_over_processes([likelihood, -popularity[:, SIGNALS.index(self.config.signal)].sigmoid()])
        terms = {"likelihood": l_f, "popularity": -l_a}
        return HeadlineOutput(l_f + self.config.popularity_loss_weight * l_a, logits, terms)  # L_abs = L_f + L_a
