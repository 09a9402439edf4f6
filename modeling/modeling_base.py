"""What both headline models are built on: one BART with several adapters."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig

from ..processing.processor import HeadlineProcessor
from .configuration import SIGNALS, HeadlineConfig
from .layers.adapters import (
    SHARED,
    add_adapters,
    owner,
    reads_article,
    style_adapter,
)
from .layers.heads import LengthEmbedding, SalienceHead
from .layers.popularity import PopularityPredictor, word_vectors
from .modeling_delta import DeltaModel, load_backbone, pin_backbone
from .modeling_forward import TeacherForcingMixin
from .modeling_generate import HeadlineGenerationMixin
from .storage import hub as hub_files
from .storage.weights import shipped_predictor

DECODER, LENGTH = "decoder", "length"
POPULARITY_BATCH_SIZE = 256


class HeadlinePreTrainedModel(TeacherForcingMixin, HeadlineGenerationMixin, DeltaModel):
    """Subclasses add their own layers in `_add_layers`."""

    config: HeadlineConfig

    def __init__(
        self,
        config: HeadlineConfig,
        backbone: BartForConditionalGeneration | None = None,
        processor: HeadlineProcessor | None = None,
    ) -> None:
        super().__init__(config)
        if processor is None:
            pin_backbone(config)
        self.backbone = backbone or load_backbone(BartForConditionalGeneration, config)
        self.processor: HeadlineProcessor = processor or HeadlineProcessor(
            AutoTokenizer.from_pretrained(config.backbone, revision=config.backbone_revision, trust_remote_code=False)
        )
        self.generation_config = GenerationConfig(num_beams=5, length_penalty=0.5, no_repeat_ngram_size=2)
        self.generation_config.max_new_tokens = self.processor.max_headline_tokens
        config.pad_token_id = self.processor.tokenizer.pad_token_id
        self.download_options: dict[str, Any] = {}  # for the judge and the phrasebook, which load later
        self.salience_head: Any = None
        self.copy_head: Any = None
        self.predictor: Any = None
        self._freeze_backbone(self._add_layers)
        self.train_only([SHARED, LENGTH, *config.extra_adapters, *config.styles])

    def _add_layers(self) -> None:
        add_adapters(self.backbone, self.config)
        self.length_embedding = LengthEmbedding(self.backbone.config.d_model)
        if self.config.has_salience:
            self.salience_head = SalienceHead(self.backbone.config.d_model)
        if self.config.has_predictor:
            self.predictor = PopularityPredictor(self.backbone.config.d_model, self.config).requires_grad_(False)

    @classmethod
    def _build(cls, config: Any, folder_options: dict[str, Any], dtype: Any, **hub: Any) -> Self:
        name = config.name_or_path
        hub_files.find_bundled(config, **folder_options)
        try:
            processor = HeadlineProcessor.from_pretrained(name, trust_remote_code=False, **folder_options)
        except ValueError as error:
            raise ValueError(f"The processor's files in {name} are damaged: {error}") from error
        model = cls(config, load_backbone(BartForConditionalGeneration, config, dtype, **hub), processor)
        model.generation_config = GenerationConfig.from_pretrained(name, **folder_options)
        model.download_options = {key: hub[key] for key in ("cache_dir", "local_files_only", "token") if hub.get(key)}
        return model

    def _save_own_files(self, folder: Path) -> None:
        hub_files.write_loader(self.config, folder)
        super()._save_own_files(folder)
        self.generation_config.save_pretrained(folder)
        self.processor.save_pretrained(folder)

    def with_config(self, **changes: Any) -> Self:
        """A copy with other settings. Weights that the settings add start untrained.

        Args:
            **changes: Arguments of the model's config class.

        Returns:
            The copy, which has a backbone of its own.

        Example:
            >>> model.with_config(stylistic_weight=1.0).config.stylistic_weight
            1.0
        """
        config = type(self.config)(**{**self.config.to_dict(), **changes})
        backbone = load_backbone(BartForConditionalGeneration, config, **self.download_options)
        model = type(self)(config, backbone, deepcopy(self.processor))
        try:
            model.load_state_dict(self.delta_state_dict(), strict=False)
        except RuntimeError as error:
            raise ValueError(f"The checkpoint's weights do not fit the settings {changes}.") from error
        model.generation_config, model.int8 = deepcopy(self.generation_config), self.int8
        model.download_options = self.download_options
        return model.to(self.device).train(self.training)

    def push_to_hub(  # type: ignore[override]
        self, repo_id: str, private: bool | None = True, style: str | None = None, **options: Any
    ) -> str:
        """Upload the checkpoint with a card. A card that was edited on the Hub is kept.

        Args:
            repo_id: Such as `"your-name/house-headlines"`.
            private: The repository is public only if this is `False`.
            style: Upload only this style.
            **options: transformers' `token`, `revision`, `create_pr`, `tags`, `commit_message` and
                `commit_description`. A `revision` that does not exist is made.

        Returns:
            The commit's address.

        Example:
            >>> address = model.push_to_hub("your-name/house-headlines", tags=["local-news"])
        """
        if style and not hasattr(self, "save_style"):
            raise ValueError("Only S-SHG has styles.")
        save = (lambda folder: self.save_style(style, folder)) if style else self.save_pretrained  # type: ignore[operator]
        return hub_files.push(save, self.config, repo_id, private is not False, style, **options)

    def train_only(self, parts: Collection[str]) -> None:
        """Freeze all weights but those of `parts`.

        Args:
            parts: Style names, `"shared"`, `"insertion"`, `"length"`, and `"decoder"`: the part of the shared adapter
                that reads no article, which trains several times as fast.

        Example:
            >>> model.train_only(["humor"])
        """
        named = (SHARED, DECODER, LENGTH, *self.config.extra_adapters)
        adapters = {part if part in named else style_adapter(self.config.style_index(part)) for part in parts}
        for name, weight in self.backbone.named_parameters(prefix="backbone"):
            in_decoder = DECODER in adapters and owner(name) == SHARED and not reads_article(name)
            weight.requires_grad_(name not in self.frozen and (owner(name) in adapters or in_decoder))
        self.length_embedding.requires_grad_(LENGTH in adapters)

    def get_input_embeddings(self) -> Any:
        """The backbone's word embeddings."""
        return self.backbone.model.shared

    def get_output_embeddings(self) -> Any:
        """The backbone's output layer."""
        return getattr(self.backbone.lm_head, "words", self.backbone.lm_head)

    def find_predictor(self) -> PopularityPredictor | None:
        """The model's own popularity predictor, or else the shipped one that reads its backbone's embeddings."""
        if self.predictor or not self.config.backbone.startswith("facebook/bart-"):
            return self.predictor
        return shipped_predictor(self.backbone.config.d_model, self.device)

    def _popularity_logits(self, headlines: Tensor) -> Tensor:
        """(members, headlines, signals), for padded tokens with no `</s>`."""
        if (predictor := self.find_predictor()) is None:
            raise ValueError("This model has no popularity predictor. learn_clicks fits one.")
        return predictor(
            word_vectors(self.get_input_embeddings(), headlines), headlines != self.config.pad_token_id, headlines
        )

    @torch.no_grad()
    def popularity(self, headlines: Sequence[str], signal: str | None = None) -> list[float]:
        """Predict how headlines will do: pop(h) of PORL-HG.

        Args:
            headlines: In sentence case.
            signal: `"comments"` or `"clicks"`. By default the config's.

        Returns:
            For each, the probability that it does better than a middling headline.

        Example:
            >>> 0 < porlhg.popularity(["Bank cuts its rates"])[0] < 1
            True
        """
        column, probs, processor = SIGNALS.index(signal or self.config.signal), [], self.processor
        for start in range(0, len(headlines), POPULARITY_BATCH_SIZE):
            rows = processor.token_ids([text or "." for text in headlines[start : start + POPULARITY_BATCH_SIZE]])
            logits = self._popularity_logits(processor.pad(rows)["input_ids"].to(self.device))
            probs += logits.mean(0)[:, column].sigmoid().tolist()
        return probs
