"""What both headline models are built on: one BART with several voices, and the heads that guard its headlines."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

from ..processing.processor import HeadlineProcessor
from .bart import Decoder, Encoded, Encoder
from .batching import runs_of
from .configuration import HeadlineConfig
from .delta import DeltaModel
from .hearing import Hearing
from .hub import BUNDLED_BACKBONE, BUNDLED_JUDGE, push
from .lengths import LengthEmbedding
from .modeling_judge import load_judge
from .request import Headline, Request
from .runtime import Runtime
from .salience import SalienceHead
from .shortlist import Shortlist, common_ids
from .style_files import save_style, with_saved_style
from .voices import DECODER, LENGTH, SHARED, Mix, add_voices, owner, reads_article, style_voice
from .weights import LiveWeights

TOKENS_HELD = 2500  # Articles' keys and values, at up to 170 kB a token, stay in memory until all are written.
ONE_CALLER_AT_A_TIME = RLock()  # The tokenizer and the runtime's parts are state that two threads would fight over.


def load_backbone(config: Any, **options: Any) -> BartForConditionalGeneration:
    if options.get("dtype") in (None, "auto"):
        options["dtype"] = torch.float32  # How a delta is stored says nothing about how to compute.
    return BartForConditionalGeneration.from_pretrained(
        config.backbone, revision=config.backbone_revision or "main", weights_only=True, **options
    )


@dataclass
class Target:
    """A headline or template that the decoder reads while it trains."""

    article: int
    tokens: list[int]
    voices: Mix
    causal: bool = True
    limit_id: int = 0


class VoicedModel(DeltaModel):
    """Subclasses add their own layers in `add_layers`, and write in `attempt`."""

    config: HeadlineConfig
    accepts_loss_kwargs = False  # The loss is a mean, so Trainer must scale it for gradient accumulation.
    _supports_sdpa = True
    processor: HeadlineProcessor
    blank_ids: list[int] = []  # noqa: RUF012

    def __init__(
        self,
        config: HeadlineConfig,
        backbone: BartForConditionalGeneration | None = None,
        processor: HeadlineProcessor | None = None,
    ) -> None:
        super().__init__(config)
        self.post_init()  # Before any module exists: it must not initialise the backbone's weights again.
        self.backbone = backbone or load_backbone(config)
        self.processor = processor or HeadlineProcessor(
            AutoTokenizer.from_pretrained(
                config.backbone, revision=config.backbone_revision or "main", trust_remote_code=False
            )
        )
        config.backbone_revision = config.backbone_revision or getattr(self.backbone.config, "_commit_hash", None)
        self.generation_config = GenerationConfig(num_beams=5, length_penalty=0.5, no_repeat_ngram_size=2)
        self.generation_config.max_new_tokens = self.processor.max_headline_tokens
        self.download_options: dict[str, Any] = {}  # for the judge and the phrasebook, which load later
        original = {id(weight) for weight in self.backbone.parameters()}

        width = self.backbone.config.d_model
        add_voices(self.backbone, self.backbone.model.decoder.layers, config)
        self.length_embedding = LengthEmbedding(width).to(self.backbone.dtype)
        if config.has_salience:
            self.add_salience_head()
        self.add_layers()
        self.runtime = Runtime(self)

        self.pristine = {name for name, weight in self.named_parameters() if id(weight) in original}
        self.train_only([SHARED, LENGTH, *config.extra_voices, *config.styles])

    def add_layers(self) -> None:
        raise NotImplementedError

    def with_config(self, **changes: Any) -> Self:
        """A copy with other settings. Weights that the settings add start untrained."""
        config = type(self.config)(**{**self.config.to_dict(), **changes})
        model = type(self)(config, processor=deepcopy(self.processor))
        try:
            model.load_state_dict(self.delta(), strict=False)
        except RuntimeError as error:
            raise ValueError(f"The checkpoint's weights do not fit the settings {changes}.") from error
        model.generation_config, model.int8 = deepcopy(self.generation_config), self.int8
        model.download_options = self.download_options
        return model.to(self.device).train(self.training)

    @classmethod
    def build(cls, name: str, config: Any, hub: dict[str, Any], where: dict[str, Any], **options: Any) -> Self:
        def folder_of(bundled: str) -> str:
            files = [cached_file(name, f"{bundled}/{file}", **where) for file in (CONFIG_NAME, SAFE_WEIGHTS_NAME)]
            return str(Path(str(files[0])).parent)

        if config.backbone == BUNDLED_BACKBONE:
            config.backbone = folder_of(BUNDLED_BACKBONE)
        if config.judge == BUNDLED_JUDGE:
            config.judge = folder_of(BUNDLED_JUDGE)
        try:
            processor = HeadlineProcessor.from_pretrained(name, trust_remote_code=False, **where)
        except ValueError as error:
            raise ValueError(f"The processor's files in {name} are damaged: {error}") from error
        model = cls(config, load_backbone(config, **hub, **options), processor)
        model.generation_config = GenerationConfig.from_pretrained(name, **where)
        model.download_options = {key: hub[key] for key in ("cache_dir", "local_files_only", "token") if hub.get(key)}
        return model

    def save_own_files(self, folder: Path) -> None:
        self.generation_config.save_pretrained(folder)
        self.processor.save_pretrained(folder)

    def hearing(self, premises: Iterable[str] = ()) -> Hearing | None:
        """The judge, ready for one batch. It loads at its first use."""
        if self.config.judge is None:
            return None
        return Hearing(load_judge(self.config.judge, self.device, self.int8, **self.download_options), premises)

    def add_salience_head(self) -> SalienceHead:
        self.config.has_salience = True
        self.salience_head = SalienceHead(self.backbone.config.d_model).to(self.backbone.device)
        return self.salience_head

    def train_only(self, parts: Collection[str]) -> None:
        """Freeze all but `parts`: style names, `"shared"`, `"decoder"`, `"insertion"` and `"length"`.

        `"decoder"` is the part of the shared adapter that reads no article, which trains several times as fast.
        """
        named = (SHARED, DECODER, LENGTH, *self.config.extra_voices)
        voices = {part if part in named else style_voice(self.config.style_index(part)) for part in parts}
        for name, weight in self.backbone.named_parameters(prefix="backbone"):
            in_decoder = DECODER in voices and owner(name) == SHARED and not reads_article(name)
            weight.requires_grad_(name not in self.pristine and (owner(name) in voices or in_decoder))
        self.length_embedding.requires_grad_(LENGTH in voices)

    @property
    def is_untrained(self) -> bool:
        """Whether the shared adapter still changes nothing."""
        return not any(weight.any() for name, weight in self.named_parameters() if f"lora_B.{SHARED}" in name)

    def get_input_embeddings(self) -> Any:
        return self.backbone.model.shared

    @property
    def decoder_prompt(self) -> list[int]:
        """`</s><s>`, with which BART's decoder was pre-trained to start."""
        return [self.processor.tokenizer.eos_token_id, self.processor.tokenizer.bos_token_id]

    @property
    def sealed(self) -> int:
        return len(self.decoder_prompt) * getattr(self.config, "seals_prompt", False)

    def style_mix(self, style_index: int, strength: float = 1.0) -> Mix:
        """The voices of Dec^sty_s in S-SHG's Eq. 1, `strength` of the way from plain to the style."""
        strength *= self.config.style_strengths.get(self.config.styles[style_index], 1.0)
        return {style_voice(0): 1 - strength, style_voice(style_index): strength if style_index else 1.0}

    def output_rows(self, token_ids: Tensor) -> tuple[Tensor, Tensor]:
        """The output layer's weights and biases for some tokens, in rising order."""
        head, bias = self.backbone.lm_head, self.backbone.final_logits_bias[0, token_ids]
        return (head.rows(token_ids.to(self.device)) if self.blank_ids else head.weight[token_ids]), bias

    def training_shortlist(self, *token_ids: Tensor) -> Tensor:
        """The tokens among which a batch learns to choose, in rising order: the common ones and its own."""
        common = common_ids(self.processor, self.blank_ids).to(self.device)
        return torch.cat([common, *(ids.flatten() for ids in token_ids)]).unique()

    def next_log_probs(self, states: Tensor, common_logits: Tensor, source: Encoded, shortlist: Shortlist) -> Tensor:
        """(rows, shortlist) for decoder `states` (rows, width) that all read `source`."""
        return shortlist.log_probs(states, common_logits)

    def _live(self, mixes: Sequence[Mix], lengths: Sequence[int]) -> LiveWeights:
        owners = torch.arange(len(mixes)).repeat_interleave(torch.tensor(lengths)).to(self.device)
        return LiveWeights(mixes, owners, self.config.dropout * self.training)

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> list[Encoded]:
        """z = Enc(x), for training. A frozen encoder needs no gradient, so it runs as it does for writing."""
        rows = unpadded(input_ids, attention_mask)
        if not any(weight.requires_grad for weight in self.backbone.model.encoder.parameters()):
            return self.runtime.encode(rows)
        return Encoder(self.backbone.model, self._live([{}], [sum(map(len, rows))]))(rows)

    def with_prompt(self, tokens: Sequence[int], causal: bool) -> list[int]:
        """What the decoder reads, so that its state at place t + 1 is the one before token t."""
        return [*self.decoder_prompt, *(tokens[:-1] if causal else tokens)]

    def decode(self, articles: Sequence[Encoded], targets: Sequence[Target]) -> list[Tensor]:
        """For training, in one pass: each target's states (length, width), read at the place before each token."""
        order = sorted(range(len(targets)), key=lambda place: targets[place].article)
        ordered = [targets[place] for place in order]
        lines = [self.with_prompt(each.tokens, each.causal) for each in ordered]
        lengths, blocks = [len(line) for line in lines], defaultdict(list)
        for each, line in zip(ordered, lines, strict=True):
            blocks[each.article].append(line)
        limits = torch.tensor([each.limit_id for each in ordered]).repeat_interleave(torch.tensor(lengths))
        weights = self._live([each.voices for each in ordered], lengths)
        decoder = Decoder(self.backbone.model.decoder, weights, self.sealed)
        read, causal = [articles[number] for number in blocks], [each.causal for each in ordered]
        states = decoder.read(read, [*blocks.values()], causal, self.length_embedding(limits.to(self.device)))
        by_place = dict(zip(order, states.split(lengths), strict=True))
        return [by_place[place][1 : len(each.tokens) + 1] for place, each in enumerate(targets)]

    def forward(self, phase: str | None = None, **inputs: Tensor) -> Any:
        """The outputs of one of `phases`, by default the first. The trainers build the inputs."""
        if torch.is_grad_enabled():
            self.runtime.expect_update()
        return self.phases[phase or next(iter(self.phases))](**inputs)

    @property
    def phases(self) -> dict[str, Callable[..., Any]]:
        raise NotImplementedError

    def attempt(self, rows: list[list[int]], request: Request) -> list[list[Headline] | ValueError]:
        """Each article's headlines, or the reason why it has none."""
        raise NotImplementedError

    def try_write(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **options: Any
    ) -> list[list[Headline] | ValueError]:
        """As `write`, but an article with no headline gets the error in its place, and the others go on."""
        request = self.config.request(**options)
        if attention_mask is None:
            attention_mask = input_ids != self.processor.tokenizer.pad_token_id
        rows = unpadded(input_ids, attention_mask)
        runs = runs_of([min(len(ids), self.processor.max_article_tokens) for ids in rows], TOKENS_HELD)
        with ONE_CALLER_AT_A_TIME, torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            return [each for run in runs for each in self.attempt(rows[run], request)]

    def write(self, input_ids: Tensor, attention_mask: Tensor | None = None, **options: Any) -> list[list[Headline]]:
        """Each article's headlines, style by style and best first. `options` are the pipeline's."""
        written = []
        for result in self.try_write(input_ids, attention_mask, **options):
            if isinstance(result, ValueError):
                raise result
            written.append(result)
        return written

    def generate(  # type: ignore[override]
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **options: Any
    ) -> Tensor:
        """The headlines of `write` as padded token ids, (articles * styles * num_headlines, length)."""
        texts = [each.headline for article in self.write(input_ids, attention_mask, **options) for each in article]
        return self.processor.pad_targets(self.processor.pieces([" " + text for text in texts])).to(self.device)

    def save_style(self, name: str, folder: str | os.PathLike[str]) -> None:
        """Write one style by itself, for `with_style` or the pipeline's `load_style`."""
        save_style(self, name, folder)

    def with_style(self, source: str | os.PathLike[str], name: str | None = None, **hub: Any) -> Self:
        """A copy that also writes the style saved in a folder or on the Hub, under its own name or `name`."""
        return with_saved_style(self, source, name, **hub)

    def push_to_hub(  # type: ignore[override]
        self,
        repo_id: str,
        private: bool | None = True,
        style: str | None = None,
        token: str | bool | None = None,
        commit_message: str | None = None,
        revision: str | None = None,
    ) -> str:
        """Upload the checkpoint, or only its `style`, with a card. The repository is public only if `private=False`."""
        return push(self, repo_id, private is not False, style, token, commit_message=commit_message, revision=revision)

    @classmethod
    def can_generate(cls) -> bool:
        return True


def unpadded(input_ids: Tensor, attention_mask: Tensor) -> list[list[int]]:
    return [ids[mask.bool()].tolist() for ids, mask in zip(input_ids, attention_mask, strict=True)]
