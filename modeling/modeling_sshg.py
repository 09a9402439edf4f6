"""S-SHG (Zhan et al. 2022): a shared encoder, a stylistic decoder per style and one insertion decoder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import ModelOutput

from .configuration_sshg import INSERTION, SSHGConfig
from .layers import BlankEmbedding, BlankHead, Memory
from .losses import means_over_processes
from .merged import Mix
from .reading import Reader
from .request import Headline, Request
from .styling import write_styles
from .voiced import VoicedModel

LOSS_TERMS = ("stylistic_pairs", "stylistic_denoising", "insertion_pairs", "insertion_denoising")


@dataclass
class SSHGOutput(ModelOutput):
    """The loss of Eq. 6 and its terms from Eqs. 4 and 5. A term that the batch has no tokens for is `None`."""

    loss: Tensor | None = None
    stylistic_pairs: Tensor | None = None
    stylistic_denoising: Tensor | None = None
    insertion_pairs: Tensor | None = None
    insertion_denoising: Tensor | None = None


class SSHGForConditionalGeneration(VoicedModel):
    """Writes a styled template with typed blanks, then fills the blanks in one pass.

    `SSHGForConditionalGeneration(SSHGConfig(backbone=...))` starts an untrained model on any BART
    checkpoint, and `from_pretrained` loads a trained one.
    """

    config_class = SSHGConfig
    config: SSHGConfig

    def add_layers(self) -> None:
        decoder, self.blank_ids = self.backbone.model.decoder, self.processor.blank_ids
        first, count = self.blank_ids[0], len(self.blank_ids)
        decoder.embed_tokens = BlankEmbedding(decoder.embed_tokens, first, count)
        self.backbone.lm_head = BlankHead(self.backbone.lm_head, first, count)
        self.backbone._resize_final_logits_bias(first + count)

    def attempt(self, rows: list[list[int]], request: Request) -> list[list[Headline] | ValueError]:
        return write_styles(Reader(self, rows, [*request.keywords, request.template or ""]), request)

    def _states(self, memory: Memory, tokens: Tensor, voices: Mix, causal: bool) -> Tensor:
        """(rows, length, width), each read at the place before its token."""
        return self.decode(memory, self.with_prompt(tokens, causal), voices, causal)[:, 1 : tokens.shape[1] + 1]

    def stylistic_states(self, memory: Memory, templates: Tensor, style_index: int) -> Tensor:
        """What P_sty(m | x) of Eq. 2 is read from, for every token of `templates` that is not padding."""
        states = self._states(memory, templates, self.style_mix(style_index), causal=True)
        return states[templates != self.processor.tokenizer.pad_token_id]

    def insertion_states(self, memory: Memory, templates: Tensor) -> Tensor:
        """The same for P_ins(y | m, x), for all blanks of `templates` at once, seeing both sides of each."""
        return self._states(memory, templates, {INSERTION: 1.0}, causal=False)[self.is_blank(templates)]

    def is_blank(self, token_ids: Tensor) -> Tensor:
        return token_ids >= self.blank_ids[0]

    @property
    def phases(self) -> dict[str, Callable[..., Any]]:
        return {"joint": self.joint_loss}

    def joint_loss(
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

        shortlist = self.training_shortlist(input_ids, labels)
        output_layer = self.output_rows(shortlist)

        def cross_entropy(states: Tensor, targets: Tensor) -> Tensor:
            logits = F.linear(states, *output_layer).float()
            return F.cross_entropy(logits, torch.searchsorted(shortlist, targets), reduction="none")

        # Eq. 4
        stylistic = torch.zeros_like(labels, dtype=torch.float32)
        for style_index in style_ids.unique().tolist():
            rows = style_ids == style_index
            scored = written & rows[:, None]
            states = self.stylistic_states(memory.select(source_rows[rows]), trimmed(templates, rows), style_index)
            stylistic[scored] = cross_entropy(states, templates[scored])

        # Eq. 5, on blanks only. Lambda = 1 gives it no weight, so it is not computed.
        weight = self.config.stylistic_weight
        insertion = torch.zeros_like(stylistic)
        blanks = self.is_blank(insertion_templates) & (weight < 1)
        if (rows := blanks.any(1)).any():
            states = self.insertion_states(memory.select(source_rows[rows]), trimmed(insertion_templates, rows))
            insertion[blanks] = cross_entropy(states, labels[blanks])

        # Eq. 6
        chosen = [
            losses[scored & rows]
            for losses, scored in ((stylistic, written), (insertion, blanks))
            for rows in (~task, task)
        ]
        means = means_over_processes(chosen)
        loss = weight * (means[0] + means[1]) + (1 - weight) * (means[2] + means[3])
        terms = {name: mean for name, mean, own in zip(LOSS_TERMS, means, chosen, strict=True) if len(own)}
        return SSHGOutput(loss=loss, **terms)
