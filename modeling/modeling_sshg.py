"""S-SHG (Zhan et al. 2022): a shared encoder, a stylistic decoder per style and one insertion decoder."""

import os
import re
from collections.abc import Sequence
from itertools import count, groupby
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import can_return_tuple

from ..processing.processor import IGNORED
from .configuration import PLAIN
from .configuration_sshg import INSERTION, SSHGConfig
from .generation.generator import Result, as_result, find_headlines
from .generation.options import HeadlineOptions
from .layers.adapters import SHARED, add_adapters, style_adapter, style_weights
from .layers.bart import Decoder, EncoderOutputs, Line
from .layers.heads import BlankEmbedding, BlankHead
from .layers.losses import means_over_processes
from .layers.past import Past
from .modeling_base import HeadlinePreTrainedModel
from .modeling_forward import HeadlineOutput, Target
from .modeling_generate import GENERATION_LOCK
from .storage import styles as style_files

LOSS_TERMS = ("stylistic_pairs", "stylistic_denoising", "insertion_pairs", "insertion_denoising")


class SSHGForConditionalGeneration(HeadlinePreTrainedModel):
    """Writes a styled template with typed blanks, then fills the blanks in one pass.

    Args:
        config: An `SSHGConfig`, which starts an untrained model on any BART checkpoint. `from_pretrained` loads a
            trained one.

    Example:
        >>> model = SSHGForConditionalGeneration.from_pretrained(folder)
        >>> headlines = model.processor.batch_decode(model.generate(**model.processor(article), style="humor"))
    """

    config_class = SSHGConfig
    config: SSHGConfig

    def _add_layers(self) -> None:
        super()._add_layers()
        bart, first, count = self.backbone, self.processor.blank_ids[0], len(self.processor.blank_ids)
        bart.model.decoder.embed_tokens = BlankEmbedding(bart.model.decoder.embed_tokens, first, count)
        bart.lm_head = BlankHead(bart.lm_head, first, count)
        bart.final_logits_bias = F.pad(bart.final_logits_bias, (0, first + count - bart.final_logits_bias.shape[1]))

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        style_ids: Tensor | None = None,
        limit_ids: Tensor | None = None,
        templates: Tensor | None = None,
        insertion_templates: Tensor | None = None,
        denoising: Tensor | None = None,
        **kwargs: Any,
    ) -> HeadlineOutput:
        """The seq2seq cross-entropy, or with the templates that `SSHGTrainer` adds, the paper's Eq. 6.

        Args:
            input_ids, attention_mask: (rows, tokens), articles or noised style sentences. Long ones are cut.
            labels: (rows, length), headlines ending in `</s>`. -100 is not learnt.
            decoder_input_ids: (rows, length). By default `templates`, or else `labels`, shifted right.
            style_ids: (rows,), indices into `config.styles`. By default plain.
            limit_ids: (rows,), the length limit that each headline was written for. By default none.
            templates: (rows, length), `labels` with blanks, which stage one must write.
            insertion_templates: (rows, length), `labels` with blanks, which stage two must fill.
            denoising: (rows,), true for the paper's Task_t and false for Task_y.

        Returns:
            The `loss`, stage one's `logits` over the whole vocabulary, and the `terms` of Eqs. 4 and 5.

        Example:
            >>> output = model(**processor(article, text_target="Bank cuts its rates"))
            >>> output.logits.shape[-1] == len(processor.tokenizer)
            True
        """
        # P_sty(m | x) of Eq. 2 reads left to right. P_ins(y | m, x) sees both sides of each blank.
        written, rows, weight = labels if templates is None else templates, len(input_ids), self.config.stylistic_weight
        targets = self._causal_targets(rows, written, decoder_input_ids, style_ids, limit_ids)
        first_blank, prompt = self.processor.blank_ids[0], self.processor.decoder_prompt
        for row, tokens in enumerate(
            [] if insertion_templates is None or weight == 1 else insertion_templates.tolist()
        ):
            if max(tokens) >= first_blank:
                line = Line(row, [*prompt, *(token for token in tokens if token != IGNORED)], causal=False)
                targets.append(Target(line, {SHARED: 1.0, INSERTION: 1.0}))
        states = self._decode(input_ids, attention_mask, targets, **kwargs)[1]
        packed = self._logits(torch.cat(states[:rows]))
        logits, filled = self._padded(packed, states[:rows], written)
        if labels is None or written is None:
            return HeadlineOutput(logits=logits)

        # Eq. 4
        learnt, task = labels != IGNORED, (torch.zeros_like(labels[:, 0]) if denoising is None else denoising).bool()
        stylistic = F.cross_entropy(packed, written[filled], reduction="none")[learnt[filled]]
        if insertion_templates is None:
            return HeadlineOutput(means_over_processes([stylistic])[0], logits)

        # Eq. 5, on blanks only
        blanks = (insertion_templates >= first_blank) & (weight < 1)
        gaps = [
            own[blanks[each.line.article].nonzero()[:, 0]] for each, own in [*zip(targets, states, strict=True)][rows:]
        ]
        insertion = F.cross_entropy(self._logits(torch.cat([states[0][:0], *gaps])), labels[blanks], reduction="none")

        # Eq. 6
        chosen = [
            losses[side[:, None].expand_as(labels)[counted]]
            for losses, counted in ((stylistic, learnt), (insertion, blanks))
            for side in (~task, task)
        ]
        means = means_over_processes(chosen)
        loss = weight * (means[0] + means[1]) + (1 - weight) * (means[2] + means[3])
        terms = {name: mean for name, mean, own in zip(LOSS_TERMS, means, chosen, strict=True) if len(own)}
        return HeadlineOutput(loss, logits, terms)

    @torch.no_grad()
    def sample(
        self, input_ids: Tensor, attention_mask: Tensor, style_ids: Tensor, limit_ids: Tensor, cues: list[list[int]]
    ) -> tuple[list[list[int]], list[EncoderOutputs]]:
        """For training on rewards: one headline a row, drawn after its cue from the live weights, and the rows' z.

        It has no constraint and no blank, and lacks `</s>` only if it ran past the processor's limit.
        """
        processor, end, rows = self.processor, self.processor.tokenizer.eos_token_id, range(len(input_ids))
        encoded, limits = self._encode(input_ids, attention_mask), self.length_embedding(limit_ids.tolist())
        shares, past = [style_weights(self.config, style) for style in style_ids.tolist()], Past()
        lines, alive, parents = [processor.decoder_prompt + cue for cue in cues], list(rows), list(rows)
        starts = [len(line) for line in lines]
        for place in count():
            weights = self._live([shares[row] for row in alive], [1] * len(alive), input_ids.device)
            groups = [[*own] for _, own in groupby((encoded[row] for row in alive), id)]
            articles, tokens = [own[0] for own in groups], [lines[row][place] for row in alive]
            decoder = Decoder(self.backbone.model.decoder, weights, self.config.seals_prompt)
            states = decoder.step(articles, [*map(len, groups)], tokens, parents, past, limits[alive])
            probs = self._logits(states)[:, : processor.blank_ids[0]].softmax(1).cumsum(1)
            drawn = torch.searchsorted(probs, torch.rand_like(probs[:, :1]) * probs[:, -1:]).flatten().tolist()
            for row, token in zip(alive, drawn, strict=True):
                lines[row] += [token] * (place + 1 == len(lines[row]))
            ended = [
                lines[row][-1] == end or len(lines[row]) - starts[row] >= processor.max_headline_tokens for row in alive
            ]
            parents = [at for at, done in enumerate(ended) if not done]
            if not (alive := [alive[at] for at in parents]):
                break
        return [line[start:] for line, start in zip(lines, starts, strict=True)], encoded

    def _write(self, stories: Sequence[str], options: HeadlineOptions) -> list[Result]:
        results: list[Result] = []
        for story, found in zip(stories, find_headlines(self, stories, options), strict=True):
            fewest, pairs = min(map(len, found.by_style.values())), found.by_style.items()
            headlines = [
                as_result(self, each, style, story, found.taste, options) | {"template": each.template}
                for style, own in pairs
                for each in own
            ]
            results.append(headlines if fewest == options.num_headlines else options.unmet(story, fewest))
        return results

    def check_style_name(self, name: Any) -> None:
        """Raise `ValueError` unless a new style may be called `name`."""
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]{0,39}", name) or name != name.strip():
            raise ValueError(f"A style's name is up to 40 letters, digits, spaces and hyphens, not {name!r}.")
        if name.casefold() in map(str.casefold, self.config.styles):
            raise ValueError(f"The name {name!r} is taken. This model writes: {', '.join(self.config.styles)}.")

    @torch.inference_mode(False)
    def add_untrained_style(self, name: str, has_adapter: bool = True) -> None:
        """Add a style that writes as plain does until it is trained."""
        self.check_style_name(name)
        plain = style_files.weights_of(self.delta_state_dict(), style_adapter(0))
        self.config.styles.append(name)
        self.config.adapter_styles += [name] * has_adapter
        add_adapters(self.backbone, self.config)
        self.load_state_dict(style_files.as_adapter(plain, style_adapter(len(self.config.styles) - 1)), strict=False)

    def save_style(self, name: str, folder: str | os.PathLike[str]) -> None:
        """Write one style by itself, for `load_style`. The folder is also a PEFT adapter over this model.

        Args:
            name: Any style but plain.
            folder: Where to write it.

        Example:
            >>> model.save_style("humor", "humor-style")
        """
        if name == PLAIN:
            raise ValueError("Plain is part of the base weights, so it cannot be saved by itself.")
        words = self.processor.style_words.get(name, [])
        norms = {key: weight.detach().float() for key, weight in self.named_parameters() if "norm.base." in key}
        style_files.write_style(self.delta_state_dict(), norms, self.config, name, words, Path(folder))

    def load_style(self, source: str | os.PathLike[str], name: str | None = None, **hub: Any) -> None:
        """Add a style that was saved by itself to this model.

        Args:
            source: Its folder or Hub id.
            name: A name in place of its own.
            **hub: The Hub's `revision`, `token` and so on.

        Example:
            >>> model.save_style("humor", "humor-style")
            >>> model.load_style("humor-style", name="jokes")
            >>> model.config.styles[-1]
            'jokes'
        """
        hub = {**self.download_options, **hub}
        settings, weights = style_files.read_style(str(source), self.delta_state_dict(), self.config, **hub)
        config, name = self.config, name or settings["name"]
        with GENERATION_LOCK:
            self.add_untrained_style(name, settings["has_adapter"])
            self.load_state_dict(style_files.as_adapter(weights, style_adapter(len(config.styles) - 1)), strict=False)
            config.style_strengths[name] = float(settings["strength"])
            config.phrase_styles += [name] * bool(settings.get("uses_phrases"))
            config.style_settings[name] = settings.get("settings", {})
            config.provenance += [{**entry, "style": name} for entry in settings["provenance"]]
            self.processor.style_words[name] = list(settings["words"])
