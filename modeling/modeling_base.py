"""What both headline models are built on: one BART with several adapters."""

from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig
from transformers.utils import ModelOutput

from ..processing.processor import IGNORED, HeadlineProcessor
from ..processing.text import batches_of
from .configuration import SIGNALS, HeadlineConfig
from .engine.bart import Engine
from .generation.generator import TOKENS_HELD, Result
from .generation.judging import JudgeSession
from .generation.options import HeadlineOptions
from .layers.adapters import (
    SHARED,
    AdapterWeights,
    LiveWeights,
    add_adapters,
    owner,
    reads_article,
    style_adapter,
    style_weights,
)
from .layers.bart import Decoder, Encoder, EncoderOutputs, Line
from .layers.heads import LengthEmbedding, SalienceHead
from .layers.popularity import PopularityPredictor, word_vectors
from .modeling_delta import DeltaModel, load_backbone, pin_backbone
from .modeling_judge import load_judge
from .storage import hub as hub_files
from .storage.styles import is_style_adapter
from .storage.weights import shipped_predictor

DECODER, LENGTH = "decoder", "length"
POPULARITY_BATCH_SIZE = 256
GENERATION_LOCK = RLock()  # The tokenizer and the engine's parts are state that two threads would fight over.
_NO_EFFECT = ("decoder_attention_mask", "use_cache")  # The decoder is causal, and `forward` keeps no cache.


@dataclass
class HeadlineOutput(ModelOutput):
    """The `loss`, the `logits` (rows, length, vocabulary), and by name the `terms` that the loss is made of."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    terms: dict[str, Tensor] | None = None


@dataclass
class GenerateHeadlineOutput(ModelOutput):
    """The `sequences`, the `sequences_scores` that ranked them, and the pipeline's dict for each in `results`."""

    sequences: Tensor | None = None
    sequences_scores: Tensor | None = None
    results: list[dict[str, Any]] | None = None


@dataclass
class Target:
    """A line that the decoder reads while it trains. Its states from `first` on are the ones that predict."""

    line: Line
    shares: AdapterWeights
    limit_id: int = 0
    first: int = 1


class HeadlinePreTrainedModel(DeltaModel):
    """Subclasses add their own layers in `_add_layers`, and write in `_write`."""

    config: HeadlineConfig
    output_modalities = ("text",)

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

    def _causal_targets(
        self, rows: int, labels: Tensor | None, inputs: Tensor | None, style_ids: Any = None, limit_ids: Any = None
    ) -> list[Target]:
        """`inputs` are the `labels` shifted right, unless they are given. Either may have `<s>` or leave it out."""
        (start, opening), pad = self.processor.decoder_prompt, self.config.pad_token_id
        if inputs is None:
            inputs = F.pad(torch.zeros(rows, 0).long() if labels is None else labels[:, :-1], (1, 0), value=start)
        lines = inputs.masked_fill(inputs == IGNORED, pad).tolist()
        if labels is not None:  # Nothing after the last label is computed.
            lengths = (labels != IGNORED).flip(1).cumsum(1).bool().sum(1).clamp(min=1).tolist()
            lines = [line[:length] for line, length in zip(lines, lengths, strict=True)]
        styles, limits = ([0] * rows if ids is None else ids.tolist() for ids in (style_ids, limit_ids))
        targets = []
        for row, (line, style, limit) in enumerate(zip(lines, styles, limits, strict=True)):
            lacks = line[1:2] != [opening]
            tokens = [start, *[opening] * lacks, *line[1:]]
            targets.append(Target(Line(row, tokens), style_weights(self.config, style), limit, int(lacks)))
        return targets

    def _live(self, shares: Sequence[AdapterWeights], lengths: Sequence[int], device: torch.device) -> LiveWeights:
        return LiveWeights(shares, lengths, device, self.config.dropout * self.training)

    def _encode(self, input_ids: Tensor, attention_mask: Tensor | None) -> list[EncoderOutputs]:
        """z = Enc(x) for each row, for training. An article that several rows have is encoded once."""
        mask = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        rows, room = (
            [ids[own].tolist() for ids, own in zip(input_ids, mask, strict=True)],
            self.processor.max_article_tokens,
        )
        rows = [ids if len(ids) <= room else [*ids[: room - 1], ids[-1]] for ids in rows]
        unique = [ids for place, ids in enumerate(rows) if rows.index(ids) == place]
        weights = self._live([{SHARED: 1.0}], [sum(map(len, unique))], input_ids.device)
        articles = Encoder(self.backbone.model, weights)(unique)
        return [articles[unique.index(ids)] for ids in rows]

    def _decode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None,
        targets: Sequence[Target],
        encoder_outputs: list[EncoderOutputs] | None = None,
        **unused: Any,
    ) -> tuple[list[EncoderOutputs], list[Tensor]]:
        """For training, in one pass: every row's z, and every target's states (length, width)."""
        given = {name for name, value in unused.items() if value is not None and value is not False}
        if refused := given - set(_NO_EFFECT):
            raise ValueError(f"forward does not take {min(refused)}.")
        encoded = encoder_outputs or self._encode(input_ids, attention_mask)
        lines = [replace(each.line, article=id(encoded[each.line.article])) for each in targets]
        weights = self._live([each.shares for each in targets], [len(line.tokens) for line in lines], input_ids.device)
        limits = self.length_embedding([each.limit_id for each in targets for _ in each.line.tokens])
        decoder = Decoder(self.backbone.model.decoder, weights, self.config.seals_prompt)
        states = decoder.read({id(each): each for each in encoded}, lines, limits)
        return encoded, [own[each.first :] for own, each in zip(states, targets, strict=True)]

    def _logits(self, states: Tensor) -> Tensor:
        return self.backbone.lm_head(states) + self.backbone.final_logits_bias.float()

    @staticmethod
    def _padded(logits: Tensor, states: Sequence[Tensor], labels: Tensor | None) -> tuple[Tensor, Tensor]:
        """Packed `logits` as (rows, length, vocabulary), with zeros for padding, and the mask of the places filled."""
        lengths = torch.tensor([*map(len, states)], device=logits.device)
        filled = torch.arange(int(lengths.max()) if labels is None else labels.shape[1]).to(lengths) < lengths[:, None]
        return logits.new_zeros(*filled.shape, logits.shape[1]).index_put_((filled,), logits), filled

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

    def engine(self) -> Engine:
        """The fast path, with the weights as they are now."""
        self.parts.refresh(self, self.int8)
        return Engine(self.backbone, self.processor, self.parts, self.int8, self.config.seals_prompt)

    def judge_session(self, premises: Iterable[str] = ()) -> JudgeSession | None:
        """The judge, ready for one batch. It loads at its first use."""
        if self.config.judge is None:
            return None
        return JudgeSession(load_judge(self.config.judge, self.device, self.int8, **self.download_options), premises)

    def check_options(self, **arguments: Any) -> HeadlineOptions:
        """The pipeline's `arguments`, checked against what this model can do."""
        options = HeadlineOptions.from_arguments(self.generation_config.to_diff_dict(), **arguments)
        for style in options.styles:
            self.config.style_index(style)
        if options.popularity and self.find_predictor() is None:
            raise ValueError("popularity needs a predictor, which this model lacks. learn_clicks fits one.")
        return options

    def _write(self, stories: Sequence[str], options: HeadlineOptions) -> list[Result]:
        raise NotImplementedError

    def write(self, stories: Sequence[str], **arguments: Any) -> list[Result]:
        """Write for texts, with no tokenizing by the caller. The pipeline and `generate` both come here.

        Args:
            stories: Clean articles.
            **arguments: Those of `HeadlinePipeline`.

        Returns:
            For each story the pipeline's list of dicts, or the `ValueError` that says why it has none.

        Example:
            >>> (results,) = model.write([article], style=["plain", "humor"])
            >>> [result["style"] for result in results]
            ['plain', 'humor']
        """
        options, room = self.check_options(**arguments), self.processor.max_article_tokens
        runs = batches_of([min(len(story) // 4, room) for story in stories], TOKENS_HELD)
        with GENERATION_LOCK, torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            results = [each for run in runs for each in self._write(stories[run], options)]
        if any(map(is_style_adapter, getattr(self, "peft_config", {}).values())):
            refusal = ValueError(
                "The story is grave, and a style that PEFT loaded cannot give way to plain. Use load_style."
            )
            return [refusal if isinstance(each, list) and each[0]["sober"] else each for each in results]
        return results

    def generate(  # type: ignore[override]
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        synced_gpus: bool | None = None,
        **arguments: Any,
    ) -> Any:
        """Write headlines, with every check on. Raises `ValueError` for an article that has none.

        Args:
            input_ids, attention_mask: From the processor, or from the checkpoint's tokenizer.
            labels: A trainer passes them while it evaluates. An article with no headline then gets empty ones.
            synced_gpus: Must not be true: the model is never sharded.
            **arguments: Those of `HeadlinePipeline`, among them `generation_config` and transformers' usual ones.

        Returns:
            Token ids (articles * styles * num_headlines, length), each row from the decoder's start token to `</s>`.
            With `return_dict_in_generate=True`, a `GenerateHeadlineOutput`.

        Example:
            >>> model.generate(**processor(article), style="humor", num_return_sequences=2).shape[0]
            2
        """
        if synced_gpus:
            raise ValueError("synced_gpus is for a sharded model, and this one is never sharded.")
        options, processor, results = self.check_options(**arguments), self.processor, []
        rows = input_ids if attention_mask is None else input_ids.masked_fill(attention_mask == 0, IGNORED)
        for result in self.write(processor.batch_decode(rows), **arguments):
            if isinstance(result, ValueError) and labels is None:
                raise result
            empty = [{"headline": "", "score": -torch.inf}] * len(options.styles) * options.num_headlines
            results += empty if isinstance(result, ValueError) else result
        texts, start = processor.token_ids([each["headline"] for each in results]), processor.decoder_prompt[0]
        filler = options.settings.get("pad_token_id", self.config.pad_token_id)
        sequences = processor.pad_targets([[start, *ids] for ids in texts], filler).to(self.device)
        if not options.settings.get("return_dict_in_generate"):
            return sequences
        return GenerateHeadlineOutput(sequences, torch.tensor([each["score"] for each in results]), results)

    def prepare_inputs_for_generation(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """PEFT asks every seq2seq model for this. `generate` has a loop of its own, and never calls it."""
        return self.backbone.prepare_inputs_for_generation(*args, **kwargs)

    @classmethod
    def can_generate(cls) -> bool:
        """Always."""
        return True
