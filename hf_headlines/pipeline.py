"""The `stylistic-headline` pipeline."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from types import GeneratorType
from typing import Any

from transformers import Pipeline

from .modeling.request import Request
from .scoring import score_headline

TASK = "stylistic-headline"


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
            for place, article in enumerate(inputs):
                try:
                    self.model.processor([article])
                except ValueError as error:
                    raise ValueError(f"Article {place + 1} of {len(inputs)}: {error}") from None
            if not inputs:
                return []
        return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        for style in Request.from_options(**options).styles:
            self.model.config.style_index(style)
        return {}, options, {}

    def preprocess(self, input_: Any, **_: Any) -> Any:
        return dict(self.model.processor([input_]))

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        return {"headlines": self.model.write(**input_tensors, **options)}

    def postprocess(self, model_outputs: Any, **_: Any) -> list[dict[str, Any]]:
        # In a batch, Pipeline hands over one article's list. Alone, it hands over the list of lists.
        headlines = model_outputs["headlines"]
        return [asdict(each) for each in (headlines[0] if isinstance(headlines[0], list) else headlines)]

    def score(self, headline: str, article: str | None = None) -> dict[str, Any]:
        """The length and style of the caller's own headline, and the names and numbers that `article` lacks."""
        return score_headline(self.model, headline, article)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the model alone: `Pipeline` would add this machine's paths and a demand for remote code."""
        self.model.save_pretrained(save_directory, **kwargs)
