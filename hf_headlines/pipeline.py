"""The `stylistic-headline` pipeline."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from types import GeneratorType
from typing import Any

from transformers import Pipeline

from .scoring import score_headline


@dataclass
class _Checked:
    ids: list[int]


class HeadlinePipeline(Pipeline):
    """Writes headlines for an article, or for each of several.

    `pipe(article, style="humor")` gives a list of dicts, best first. `docs/usage.md` lists the arguments and keys.
    """

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False
    _pipeline_calls_generate = False
    model: Any

    def __init__(self, model: Any, **kwargs: Any) -> None:
        if not hasattr(model, "write"):
            raise ValueError(f"{model.name_or_path} is a {model.config.model_type} model, not a headline checkpoint.")
        kwargs["processor"] = kwargs.get("processor") or model.processor
        super().__init__(model.eval(), **kwargs)
        self.tokenizer = model.processor.tokenizer  # Pipeline pads batches with it.

    @property
    def styles(self) -> list[str]:
        return list(self.model.config.styles)

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        # Pipeline streams a generator, and would take any other collection but a list for one article.
        if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | dict | GeneratorType):
            inputs = list(inputs)
            for place, article in enumerate(inputs):  # All are checked before any is written.
                try:
                    inputs[place] = _Checked(self.model.processor.checked_ids(article))
                except ValueError as error:
                    raise ValueError(f"Article {place + 1} of {len(inputs)}: {error}") from None
            if not inputs:
                return []
        return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        self.model.config.request(**options)
        return {}, options, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        processor = self.model.processor
        return dict(processor.pad([input_.ids if isinstance(input_, _Checked) else processor.checked_ids(input_)]))

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        return {"headlines": self.model.write(**input_tensors, **options)}

    def postprocess(self, model_outputs: Any, **_: Any) -> list[dict[str, Any]]:
        # In a batch, Pipeline hands over one article's list. Alone, it hands over the list of lists.
        headlines = model_outputs["headlines"]
        return [asdict(each) for each in (headlines[0] if isinstance(headlines[0], list) else headlines)]

    def try_each(self, articles: Iterable[str], **options: Any) -> list[list[dict[str, Any]] | ValueError]:
        """As a call on one batch, but an article with no headline gets the error in its place, and the rest go on."""
        processor, options = self.model.processor, {**self._forward_params, **options}
        outcomes: list[Any] = []
        for article in articles:
            try:
                outcomes.append(processor.checked_ids(article))
            except ValueError as error:
                outcomes.append(error)
        usable = [place for place, ids in enumerate(outcomes) if isinstance(ids, list)]
        if usable:
            written = self.model.try_write(**processor.pad([outcomes[place] for place in usable]), **options)
            for place, result in zip(usable, written, strict=True):
                outcomes[place] = result if isinstance(result, ValueError) else [asdict(each) for each in result]
        return outcomes

    def score(self, headline: str, article: str | None = None) -> dict[str, Any]:
        """The length, style and popularity of the caller's own headline, and whether `article` supports it."""
        return score_headline(self.model, headline, article)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the model alone: `Pipeline` would add this machine's paths and a demand for remote code."""
        self.model.save_pretrained(save_directory, **kwargs)

    def load_style(self, source: str | os.PathLike[str], name: str | None = None, **hub: Any) -> None:
        """Add the style that is saved by itself in a folder or on the Hub, under its own name or `name`."""
        self.model = self.model.with_style(source, name, **hub)
        self.processor = self.model.processor

    def push_to_hub(self, repo_id: str, **options: Any) -> str:  # type: ignore[override]
        """Takes the arguments of the model's `push_to_hub`."""
        return self.model.push_to_hub(repo_id, **options)
