"""What both headline models are built on: one BART with several voices, and the heads that guard its headlines."""

import os
from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from threading import RLock
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig

from ..processing.processor import HeadlineProcessor
from .configuration import HeadlineConfig
from .delta import DeltaModel, load_backbone
from .hub import push
from .layers import Memory
from .merged import Encoded, Mix
from .request import Headline, Request
from .runtime import Runtime
from .salience import SalienceHead
from .shortlist import Shortlist, common_ids
from .sober import SoberHead
from .style_files import save_style, with_saved_style
from .support import SupportHead
from .voices import SHARED, SUPPORT, VoiceSwitch, add_voices, owner, style_voice

ONE_CALLER_AT_A_TIME = RLock()  # The tokenizer and the runtime's parts are state that two threads would fight over.


class VoicedModel(DeltaModel):
    """Subclasses add their own layers in `add_layers`, and write in `attempt`."""

    config: HeadlineConfig
    accepts_loss_kwargs = False  # The loss is a mean, so Trainer must scale it for gradient accumulation.
    _supports_sdpa = True
    int8 = True  # Whether to write with 8-bit weights, on processors that have the instructions.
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
        original = {id(weight) for weight in self.backbone.parameters()}

        width = self.backbone.config.d_model
        add_voices(self.backbone, self.backbone.model.decoder.layers, config)
        self.sober_head = SoberHead(width)
        if config.support_rank:
            self.support_head = SupportHead(width).to(self.backbone.dtype)
        if config.has_salience:
            self.add_salience_head()
        self.add_layers()
        self.voices, self.runtime = VoiceSwitch(self.backbone), Runtime(self)

        self.pristine = {name for name, weight in self.named_parameters() if id(weight) in original}
        self.train_only([SHARED, *config.extra_voices, *config.styles])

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
        return model.to(self.device).train(self.training)

    def halve_backbone(self) -> None:
        """For bf16 training, where autocast would convert each frozen matrix again at every step. None is saved."""
        for name, weight in self.named_parameters():
            if name in self.pristine and weight.ndim == 2 and not weight.requires_grad:
                weight.data = weight.data.bfloat16()

    def add_salience_head(self) -> SalienceHead:
        self.config.has_salience = True
        self.salience_head = SalienceHead(self.backbone.config.d_model).to(self.backbone.device)
        return self.salience_head

    def train_only(self, parts: Collection[str]) -> None:
        """Freeze all but `parts`: style names, `"shared"`, `"insertion"` and `"support"`."""
        named = (SHARED, SUPPORT, *self.config.extra_voices)
        voices = {part if part in named else style_voice(self.config.style_index(part)) for part in parts}
        if self.config.support_rank:
            self.support_head.requires_grad_(SUPPORT in voices)
        for name, weight in self.backbone.named_parameters(prefix="backbone"):
            weight.requires_grad_(name not in self.pristine and owner(name) in voices)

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

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> Memory:
        """z = Enc(x), for training. A frozen encoder needs no gradient, so it runs as it does for writing."""
        if not any(weight.requires_grad for weight in self.backbone.model.encoder.parameters()):
            encoded = self.runtime.encode(unpadded(input_ids, attention_mask))

            def padded(rows: Sequence[Tensor]) -> Tensor:
                return pad_sequence([*rows], batch_first=True)

            layers = zip(*(each.keys_values for each in encoded), strict=True)
            pairs = [[padded([own[side][0].transpose(0, 1) for own in layer]) for side in (0, 1)] for layer in layers]
            states = padded([each.states for each in encoded])
            keys_values = [(keys.transpose(1, 2), values.transpose(1, 2)) for keys, values in pairs]
            return Memory(states, attention_mask[:, : states.shape[1]], keys_values)

        states = self.backbone.model.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        keys_values = []
        for layer in self.backbone.model.decoder.layers:
            attention = layer.encoder_attn
            shape = (*states.shape[:2], attention.num_heads, attention.head_dim)
            keys, values = attention.k_proj(states), attention.v_proj(states)
            keys_values.append((keys.view(shape).transpose(1, 2), values.view(shape).transpose(1, 2)))
        return Memory(states, attention_mask, keys_values)

    def with_prompt(self, tokens: Tensor, causal: bool) -> Tensor:
        """What the decoder reads, so that its state at place t + 1 is the one before token t."""
        prompt = tokens.new_tensor(self.decoder_prompt).expand(len(tokens), -1)
        return torch.cat([prompt, tokens[:, :-1] if causal else tokens], dim=1)

    def decode(self, memory: Memory, inputs: Tensor, voices: Mix, causal: bool, extra: Tensor | float = 0.0) -> Tensor:
        """States (rows, length, width) for training, from the `inputs` that `with_prompt` gives."""
        self.voices.use(voices)
        decoder = self.backbone.model.decoder
        return decoder(
            inputs_embeds=decoder.embed_tokens(inputs) + extra,
            attention_mask=inputs != self.processor.tokenizer.pad_token_id,
            encoder_hidden_states=memory.states,
            encoder_attention_mask=memory.mask,
            cache=memory.new_cache(),
            use_cache=False,
            is_causal=causal,
        ).last_hidden_state

    def support_loss(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        source_rows: Tensor,
        headlines: Tensor,
        steps: Tensor,
        suspects: Tensor,
        labels: Tensor,
    ) -> dict[str, Tensor]:
        """Cross-entropy of the support scorer, which may blame only the `suspects` among a headline's tokens."""
        memory, marks = self.encode(input_ids, attention_mask).select(source_rows), self.support_head.marks(steps)
        states = self.decode(memory, self.with_prompt(headlines, False), {SUPPORT: 1.0}, causal=False, extra=marks)
        return {"loss": F.binary_cross_entropy_with_logits(self.support_head.support(states, suspects), labels)}

    def forward(self, phase: str | None = None, **inputs: Tensor) -> Any:
        """The outputs of one of `phases`, by default the first. The trainers build the inputs."""
        if torch.is_grad_enabled():
            self.runtime.expect_update()
        phases = {**self.phases, SUPPORT: self.support_loss}
        return phases[phase or next(iter(phases))](**inputs)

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
        with ONE_CALLER_AT_A_TIME, torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            return self.attempt(unpadded(input_ids, attention_mask), request)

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
