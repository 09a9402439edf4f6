"""S-SHG (Zhan et al. 2022): a shared encoder, a stylistic decoder per style and one insertion decoder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import ModelOutput

from .configuration_sshg import INSERTION, SSHGConfig
from .layers import BlankEmbedding, BlankHead
from .losses import means_over_processes
from .request import Headline, Request
from .styling import write_styles
from .voiced import Target, VoicedModel, unpadded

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
        return write_styles(self, self.processor.batch_decode(rows), request)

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
        limit_ids: Tensor,
        cue_lengths: Tensor,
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
            limit_ids: (targets,), the length limit that each target was written for.
            cue_lengths: (targets,), how many of its first tokens are a phrase that is given, and not learnt.
        """
        written, weight = labels != self.processor.tokenizer.pad_token_id, self.config.stylistic_weight
        # Lambda = 1 gives Eq. 5 no weight, and 0 gives Eq. 4 none. Neither is then computed.
        blanks = self.is_blank(insertion_templates) & (weight < 1)
        task, filled = denoising[:, None].expand_as(labels), blanks.any(1)
        styled = written & (weight > 0 or not filled.any())
        learnt = styled & (torch.arange(labels.shape[1], device=labels.device) >= cue_lengths[:, None])

        # P_sty(m | x) of Eq. 2 reads left to right. P_ins(y | m, x) sees both sides of each blank.
        rows = zip(
            source_rows.tolist(), unpadded(templates, styled), style_ids.tolist(), limit_ids.tolist(), strict=True
        )
        targets = [Target(row, ids, self.style_mix(style), limit_id=limit) for row, ids, style, limit in rows if ids]
        gapped = zip(source_rows[filled].tolist(), unpadded(insertion_templates[filled], written[filled]), strict=True)
        targets += [Target(row, tokens, {INSERTION: 1.0}, causal=False) for row, tokens in gapped]
        states = torch.cat(self.decode(self.encode(input_ids, attention_mask), targets))

        # Eq. 4, and Eq. 5 on blanks only
        shortlist = self.training_shortlist(input_ids, labels)
        scored = torch.cat([learnt[styled], blanks[filled][written[filled]]])
        wanted = torch.searchsorted(shortlist, torch.cat([templates[learnt], labels[blanks]]))
        logits = F.linear(states[scored], *self.output_rows(shortlist)).float()
        stylistic, insertion = F.cross_entropy(logits, wanted, reduction="none").split([learnt.sum(), blanks.sum()])

        # Eq. 6
        chosen = [
            losses[rows[counted]]
            for losses, counted in ((stylistic, learnt), (insertion, blanks))
            for rows in (~task, task)
        ]
        means = means_over_processes(chosen)
        loss = weight * (means[0] + means[1]) + (1 - weight) * (means[2] + means[3])
        terms = {name: mean for name, mean, own in zip(LOSS_TERMS, means, chosen, strict=True) if len(own)}
        return SSHGOutput(loss=loss, **terms)
