"""`generate` and `write`: the doors from a model to `generation/`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import RLock
from typing import Any

import torch
from torch import Tensor
from transformers.utils import ModelOutput

from ..processing.processor import IGNORED, HeadlineProcessor
from .engine.bart import Engine
from .engine.pages import release_pages
from .generation.decoding import article_batches
from .generation.generator import Result
from .generation.judging import JudgeSession
from .generation.options import HeadlineOptions
from .modeling_judge import HeadlineJudge, load_judge
from .storage.styles import is_style_adapter

MANY_STORIES = 8
GENERATION_LOCK = RLock()  # The tokenizer and the engine's parts are state that two threads would fight over.


@dataclass
class GenerateHeadlineOutput(ModelOutput):
    """The `sequences`, the `sequences_scores` that ranked them, and the pipeline's dict for each in `results`."""

    sequences: Tensor | None = None
    sequences_scores: Tensor | None = None
    results: list[dict[str, Any]] | None = None


class HeadlineGenerationMixin:
    """Subclasses write in `_write`."""

    output_modalities = ("text",)
    backbone: Any
    config: Any
    device: Any
    generation_config: Any
    processor: HeadlineProcessor
    download_options: dict[str, Any]
    find_predictor: Any
    get_input_embeddings: Any
    int8: bool
    parts: Any

    def engine(self) -> Engine:
        """The fast path, with the weights as they are now."""
        self.parts.refresh(self, self.int8)
        return Engine(self.backbone, self.processor, self.parts, self.int8, self.config.seals_prompt)

    def _judge(self) -> HeadlineJudge | None:
        return self.config.judge and load_judge(self.config.judge, self.device, self.int8, **self.download_options)

    def judge_session(self, premises: Iterable[str] = ()) -> JudgeSession | None:
        """The judge, ready for one batch. It loads at its first use."""
        return JudgeSession(judge, premises) if (judge := self._judge()) else None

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

    def _release_embeddings(self) -> None:
        """A long job would otherwise come to hold every word's."""
        release_pages(self.get_input_embeddings().weight)
        if judge := self._judge():
            release_pages(judge.backbone.get_input_embeddings().weight)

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
        options = self.check_options(**arguments)
        with GENERATION_LOCK, torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            results = [each for run in article_batches(self, stories) for each in self._write(stories[run], options)]
            if len(stories) >= MANY_STORIES:
                self._release_embeddings()
        if any(map(is_style_adapter, getattr(self, "peft_config", {}).values())):
            refusal = ValueError(
                "The story is grave, and a style that PEFT loaded cannot give way to plain. Use load_style."
            )
            return [refusal if isinstance(each, list) and each[0]["sober"] else each for each in results]
        return results

    def generate(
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
        options, processor = self.check_options(**arguments), self.processor
        results: list[dict[str, Any]] = []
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
