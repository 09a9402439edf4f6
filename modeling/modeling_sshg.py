"""S-SHG (Zhan et al. 2022): a shared encoder, a stylistic decoder per style and one insertion decoder."""

from collections.abc import Collection
from dataclasses import dataclass
from threading import RLock
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig
from transformers.utils import ModelOutput

from ..processing.processor import HeadlineProcessor
from .configuration_sshg import SSHGConfig
from .delta import DeltaModel, load_backbone
from .layers import BeamSharedAttention, BlankEmbedding, BlankHead, Memory, OneDnnLinear
from .request import Headline, Request
from .salience import SalienceHead
from .sober import SoberHead
from .voices import INSERTION, SHARED, SUPPORT, VoiceSwitch, add_voices, owner, style_voice
from .writer import Writer

LOSS_TERMS = ("stylistic_pairs", "stylistic_denoising", "insertion_pairs", "insertion_denoising")
ONE_VOICE_AT_A_TIME = RLock()  # The active voice is state that two threads would fight over.


@dataclass
class SSHGOutput(ModelOutput):
    """The loss of Eq. 6 and its terms from Eqs. 4 and 5. A term that the batch has no tokens for is `None`."""

    loss: Tensor | None = None
    stylistic_pairs: Tensor | None = None
    stylistic_denoising: Tensor | None = None
    insertion_pairs: Tensor | None = None
    insertion_denoising: Tensor | None = None


class SSHGForConditionalGeneration(DeltaModel):
    """Writes a styled template with typed blanks, then fills the blanks in one pass.

    `SSHGForConditionalGeneration(SSHGConfig(backbone=...))` starts an untrained model on any BART
    checkpoint, and `from_pretrained` loads a trained one.
    """

    config_class = SSHGConfig
    config: SSHGConfig
    accepts_loss_kwargs = False  # The loss is a mean, so Trainer must scale it for gradient accumulation.
    _supports_sdpa = True

    def __init__(
        self,
        config: SSHGConfig,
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
        self.generation_config = GenerationConfig(num_beams=6, length_penalty=1.5, no_repeat_ngram_size=2)
        self.generation_config.max_new_tokens = self.processor.max_headline_tokens
        original = {id(weight) for weight in self.backbone.parameters()}

        decoder, blanks = self.backbone.model.decoder, self.processor.blank_ids
        for module in self.backbone.modules():
            if type(module) is nn.Linear:
                module.__class__ = OneDnnLinear
        add_voices(self.backbone, decoder.layers, config)
        for layer in decoder.layers:
            layer.encoder_attn.__class__ = BeamSharedAttention
        decoder.embed_tokens = BlankEmbedding(decoder.embed_tokens, blanks[0], len(blanks))
        self.backbone.lm_head = BlankHead(self.backbone.lm_head, blanks[0], len(blanks))
        self.backbone.config.vocab_size = blanks[-1] + 1
        self.backbone._resize_final_logits_bias(blanks[-1] + 1)
        self.backbone.generation_config = GenerationConfig()  # BART's own settings are for summaries.
        self.sober_head = SoberHead(self.backbone.config.d_model)
        if config.support_rank:
            self.support_head = nn.Linear(self.backbone.config.d_model, 1, dtype=self.backbone.dtype)
        if config.has_salience:
            self.add_salience_head()
        self.voices = VoiceSwitch(self.backbone)

        self.pristine = {name for name, weight in self.named_parameters() if id(weight) in original}
        self.train_only([SHARED, INSERTION, *config.styles])

    def add_salience_head(self) -> SalienceHead:
        self.config.has_salience = True
        self.salience_head = SalienceHead(self.backbone.config.d_model).to(self.backbone.device)
        return self.salience_head

    def train_only(self, parts: Collection[str]) -> None:
        """Freeze all but `parts`: style names, `"shared"`, `"insertion"` and `"support"`."""
        voices = {p if p in (SHARED, INSERTION, SUPPORT) else style_voice(self.config.style_index(p)) for p in parts}
        if self.config.support_rank:
            self.support_head.requires_grad_(SUPPORT in voices)
        for name, weight in self.backbone.named_parameters(prefix="backbone"):
            weight.requires_grad_(name not in self.pristine and owner(name) in voices)

    def get_input_embeddings(self) -> Any:
        return self.backbone.model.shared

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> Memory:
        """z = Enc(x)."""
        states = self.backbone.model.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        keys_values = []
        for layer in self.backbone.model.decoder.layers:
            attention = layer.encoder_attn
            shape = (*states.shape[:2], attention.num_heads, attention.head_dim)
            keys, values = attention.k_proj(states), attention.v_proj(states)
            keys_values.append((keys.view(shape).transpose(1, 2), values.view(shape).transpose(1, 2)))
        return Memory(states, attention_mask, keys_values)

    @property
    def decoder_prompt(self) -> list[int]:
        """`</s><s>`, with which BART's decoder was pre-trained to start."""
        return [self.processor.tokenizer.eos_token_id, self.processor.tokenizer.bos_token_id]

    def _decode(self, memory: Memory, tokens: Tensor, causal: bool) -> Tensor:
        """States (rows, length, width) for `tokens` (rows, length), each read at the position before its token."""
        prompt = tokens.new_tensor(self.decoder_prompt).expand(len(tokens), -1)
        inputs = torch.cat([prompt, tokens[:, :-1] if causal else tokens], dim=1)
        states = self.backbone.model.decoder(
            input_ids=inputs,
            attention_mask=inputs != self.processor.tokenizer.pad_token_id,
            encoder_hidden_states=memory.states,
            encoder_attention_mask=memory.mask,
            cache=memory.new_cache(),
            use_cache=False,
            is_causal=causal,
        ).last_hidden_state
        return states[:, 1 : tokens.shape[1] + 1]

    def _logits(self, memory: Memory, tokens: Tensor, wanted: Tensor, causal: bool) -> Tensor:
        """(wanted tokens, vocabulary)"""
        return self.backbone.lm_head(self._decode(memory, tokens, causal)[wanted]) + self.backbone.final_logits_bias

    def use_style(self, style_index: int, strength: float = 1.0) -> None:
        """Make the decoder Dec^sty_s of Eq. 1, `strength` of the way from plain to the style."""
        self.voices.use({style_voice(0): 1 - strength, style_voice(style_index): strength if style_index else 1.0})

    def stylistic_logits(self, memory: Memory, templates: Tensor, style_index: int, strength: float = 1.0) -> Tensor:
        """P_sty(m | x) of Eq. 2, for every token of `templates` that is not padding."""
        self.use_style(style_index, strength)
        return self._logits(memory, templates, templates != self.processor.tokenizer.pad_token_id, causal=True)

    def log_likelihoods(self, memory: Memory, headlines: Tensor, style_index: int, strength: float = 1.0) -> Tensor:
        """(rows,) log P_sty of each whole headline."""
        written = headlines != self.processor.tokenizer.pad_token_id
        logits = self.stylistic_logits(memory, headlines, style_index, strength).float()
        losses = F.cross_entropy(logits, headlines[written], reduction="none")
        return -losses.new_zeros(headlines.shape).masked_scatter(written, losses).sum(1)

    def insertion_logits(self, memory: Memory, templates: Tensor) -> Tensor:
        """P_ins(y | m, x) of Eq. 2, for all blanks of `templates` at once, seeing both sides of each."""
        self.voices.use({INSERTION: 1.0})
        return self._logits(memory, templates, self.is_blank(templates), causal=False)

    def support_logits(self, memory: Memory, headlines: Tensor) -> Tensor:
        """(rows,) log-odds that the article supports each headline, which is as weak as its weakest token."""
        self.voices.use({SUPPORT: 1.0})
        faults = self.support_head(self._decode(memory, headlines, causal=False)).squeeze(-1).float()
        return -faults.masked_fill(headlines == self.processor.tokenizer.pad_token_id, -torch.inf).logsumexp(1)

    @torch.no_grad()
    def write(self, input_ids: Tensor, attention_mask: Tensor | None = None, **options: Any) -> list[list[Headline]]:
        """Each article's headlines, style by style and best first. `options` are the pipeline's."""
        request = Request.from_options(**options)
        if attention_mask is None:
            attention_mask = (input_ids != self.processor.tokenizer.pad_token_id).long()
        with ONE_VOICE_AT_A_TIME:
            return Writer(self, input_ids.to(self.device), attention_mask.to(self.device), request).write()

    def generate(  # type: ignore[override]
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **options: Any
    ) -> Tensor:
        """The headlines of `write` as padded token ids, (articles * styles * num_headlines, length)."""
        texts = [each.headline for article in self.write(input_ids, attention_mask, **options) for each in article]
        return self.processor.pad_targets(self.processor.pieces([" " + text for text in texts])).to(self.device)

    @classmethod
    def can_generate(cls) -> bool:
        return True

    def is_blank(self, token_ids: Tensor) -> Tensor:
        return token_ids >= self.processor.blank_ids[0]

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        labels: Tensor,
        templates: Tensor,
        insertion_templates: Tensor,
        style_ids: Tensor,
        source_rows: Tensor,
        denoising: Tensor,
    ) -> SSHGOutput:
        """The training objective. `SSHGCollator` builds these inputs.

        Args:
            input_ids, attention_mask: (sources, tokens), articles or noised style sentences.
            labels: (targets, length), whole headlines ending in `</s>`, then padding.
            templates: (targets, length), `labels` with blanks, which stage one must write.
            insertion_templates: (targets, length), `labels` with blanks, which stage two must fill.
            style_ids: (targets,), indices into `config.styles`.
            source_rows: (targets,), each target's source. Targets may share one.
            denoising: (targets,), true for the paper's Task_t and false for Task_y.
        """
        memory = self.encode(input_ids, attention_mask)
        written = labels != self.processor.tokenizer.pad_token_id
        task = denoising[:, None].expand_as(labels)

        def trimmed(tokens: Tensor, rows: Tensor) -> Tensor:
            return tokens[rows, : int(written[rows].sum(1).max())]

        # Eq. 4
        stylistic = torch.zeros_like(labels, dtype=torch.float32)
        for style_index in style_ids.unique().tolist():
            rows = style_ids == style_index
            scored = written & rows[:, None]
            logits = self.stylistic_logits(memory.select(source_rows[rows]), trimmed(templates, rows), style_index)
            stylistic[scored] = F.cross_entropy(logits.float(), templates[scored], reduction="none")

        # Eq. 5, on blanks only. Lambda = 1 gives it no weight, so it is not computed.
        weight = self.config.stylistic_weight
        insertion = torch.zeros_like(stylistic)
        blanks = self.is_blank(insertion_templates) & (weight < 1)
        if (rows := blanks.any(1)).any():
            logits = self.insertion_logits(memory.select(source_rows[rows]), trimmed(insertion_templates, rows))
            insertion[blanks] = F.cross_entropy(logits.float(), labels[blanks], reduction="none")

        # Eq. 6
        loss, terms = stylistic.new_zeros(()), {}
        for stage, losses, scored, share in (
            ("stylistic", stylistic, written, weight),
            ("insertion", insertion, blanks, 1 - weight),
        ):
            for name, chosen in (("pairs", scored & ~task), ("denoising", scored & task)):
                if chosen.any():
                    terms[f"{stage}_{name}"] = losses[chosen].mean()
                    loss = loss + share * terms[f"{stage}_{name}"]
        return SSHGOutput(loss=loss, **terms)
