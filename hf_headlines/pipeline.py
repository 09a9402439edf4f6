"""The `stylistic-headline` pipeline."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from types import GeneratorType
from typing import Any

from transformers import AutoProcessor, Pipeline

from .loading import load_model
from .modeling.modeling_delta import HUB_OPTIONS
from .processing.cleaning import MAX_CHARACTERS, clean_article
from .scoring import score_headline

TASK = "stylistic-headline"
BATCH = 32
_FOR_THE_MODEL = (*HUB_OPTIONS, "revision", "config", "dtype", "torch_dtype", "device_map")


@dataclass
class _Cleaned:
    story: str


class HeadlinePipeline(Pipeline):
    """Writes headlines for an article, or for each of several. Make one with `pipeline("stylistic-headline")`.

    Args:
        style: A name from `styles`, or a list of names. Results come style by style. By default `"plain"`.
        num_headlines: Headlines per style, up to 20, on different angles where the story has them.
        max_chars: A hard limit, which the model plans for.
        keywords: Words or phrases that every headline contains.
        strength: 0 is plain, 1 is the trained style, and up to 2 exaggerates it.
        template: Your own wording, such as `"Why [noun] matters"`.
        sober: `"auto"` gives a grave story a plain headline. `True` or `False` overrides.
        case: `"sentence"`, or `"title"` for AP's Title Case. By default a taught style's own.
        avoid: Words or phrases that no headline contains, in any letter case or with a regular ending.
        min_chars: The least length.
        popularity: From 0 to 10, how much predicted clicks count in choosing among true candidates.
        truncation: `False` refuses an article that is longer than the writer reads. `True` also cuts one that is past
            the limit of 2,000,000 characters.
        generate_kwargs: Arguments of transformers' `generate`, which may also be given by themselves.

    Returns:
        For each article a list of dicts, best first, with `headline`, `style`, `score`, `fallback`, `sober`,
        `faithfulness`, and the keywords that are `unsupported` by the article. S-SHG adds `template`, and PORL-HG
        `sentence` and `popularity`.

    Example:
        >>> [result["style"] for result in pipe(article, style=["plain", "humor"], max_chars=60)]
        ['plain', 'humor']
    """

    _load_processor: Any = False  # The model brings its own.
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False
    model: Any

    def __init__(self, model: Any, processor: Any = None, **kwargs: Any) -> None:
        if not hasattr(model, "write"):
            raise ValueError(f"{model.name_or_path} is a {model.config.model_type} model, not a headline checkpoint.")
        if processor is not None:
            model.processor = AutoProcessor.from_pretrained(processor) if isinstance(processor, str) else processor
        kwargs = {name: value for name, value in kwargs.items() if name not in HUB_OPTIONS}
        super().__init__(model.eval(), **{**kwargs, "processor": model.processor, "task": TASK})

    @property
    def styles(self) -> list[str]:
        """The names that `style` takes."""
        return list(self.model.config.styles)

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Write for an article or for several. The class's docstring has the arguments."""
        # Pipeline streams a generator, and would take any other collection but a list for one article.
        if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | dict | GeneratorType):
            inputs, cleaning = list(inputs), self._cleaning(kwargs)
            for place, article in enumerate(inputs):  # All are checked before any is written.
                try:
                    inputs[place] = _Cleaned(self._clean(article, **cleaning))
                except ValueError as error:
                    raise ValueError(f"Article {place + 1} of {len(inputs)}: {error}") from None
            if not inputs:
                return []
            kwargs["batch_size"] = kwargs.get("batch_size") or self._batch_size or BATCH  # It changes no headline.
        return super().__call__(inputs, **kwargs)

    def _cleaning(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {**self._preprocess_params, **{name: arguments[name] for name in {"truncation"} & arguments.keys()}}

    def _clean(self, article: Any, truncation: bool | None = None) -> str:
        processor = self.model.processor
        story = clean_article(
            article[:MAX_CHARACTERS] if truncation and isinstance(article, str) else article, processor.lexicon
        )
        if truncation is False and len(processor.token_ids([story])[0]) + 2 > processor.max_article_tokens:
            raise ValueError(f"The article has over {processor.max_article_tokens} tokens, and truncation is False.")
        return story

    def _sanitize_parameters(
        self, truncation: bool | None = None, generate_kwargs: dict[str, Any] | None = None, **options: Any
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        self.model.check_options(**(options := {**(generate_kwargs or {}), **options}))
        return {} if truncation is None else {"truncation": truncation}, options, {}

    def preprocess(self, input_: Any, **cleaning: Any) -> Any:
        """Clean and check one article."""
        return {"stories": input_.story if isinstance(input_, _Cleaned) else self._clean(input_, **cleaning)}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        stories = input_tensors["stories"]
        results = self.model.write([stories] if isinstance(stories, str) else stories, **options)
        if errors := [each for each in results if isinstance(each, ValueError)]:
            raise errors[0]
        return {"results": results}

    def postprocess(self, model_outputs: Any, **_: Any) -> list[dict[str, Any]]:
        """In a batch, Pipeline hands over one article's list. Alone, it hands over the list of lists."""
        results = model_outputs["results"]
        return results[0] if isinstance(results[0], list) else results

    def try_each(self, articles: Iterable[str], **options: Any) -> list[list[dict[str, Any]] | ValueError]:
        """Write for one batch, in which a bad article does not stop the rest.

        Args:
            articles: The batch.
            **options: Those of a call.

        Returns:
            For each article its list of dicts, or the `ValueError` that says why it has none.

        Example:
            >>> pipe.try_each([article, " "])[1]
            ValueError('The article is empty.')
        """
        cleaning, options = self._cleaning(options), {**self._forward_params, **self._sanitize_parameters(**options)[1]}
        stories: list[Any] = []
        for article in articles:
            try:
                stories.append(self._clean(article, **cleaning))
            except ValueError as error:
                stories.append(error)
        written = iter(self.model.write([each for each in stories if isinstance(each, str)], **options))
        return [next(written) if isinstance(each, str) else each for each in stories]

    def score(self, headline: str, article: str | None = None) -> dict[str, Any]:
        """Check your own headline.

        Args:
            headline: In any letter case.
            article: What it must be true to.

        Returns:
            Its `characters`, likeliest `style` and `popularity`. With an article, also the names and numbers that are
            `unsupported`, its `faithfulness`, and whether it is `doubtful`.

        Example:
            >>> pipe.score("Bank cuts rates to 9%", article)["unsupported"]
            ['9%']
        """
        return score_headline(self.model, headline, article)

    def load_style(self, source: str | os.PathLike[str], name: str | None = None, **hub: Any) -> None:
        """Add a style that was saved by itself.

        Args:
            source: Its folder or Hub id.
            name: A name in place of its own.
            **hub: The Hub's `revision`, `token` and so on.

        Example:
            >>> pipe.model.save_style("humor", "humor-style")
            >>> pipe.load_style("humor-style", name="jokes")
            >>> pipe.styles[-1]
            'jokes'
        """
        if not hasattr(self.model, "load_style"):
            raise ValueError("Only S-SHG has styles. PORL-HG writes in one.")
        self.model.load_style(source, name, **hub)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the model alone: `Pipeline` would add this machine's paths and a demand for remote code.

        Args:
            save_directory: The folder.
            **kwargs: Those of the model's `save_pretrained`.

        Example:
            >>> pipe.save_pretrained("mine")
        """
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:  # type: ignore[override]
        """Upload the model, privately unless `private=False`.

        Args:
            repo_id: Such as `"your-name/house-headlines"`.
            **options: Those of the model's `push_to_hub`.

        Returns:
            The commit's address.

        Example:
            >>> address = pipe.push_to_hub("your-name/house-headlines")
        """
        return self.model.push_to_hub(repo_id, **options)


def load_pipeline(model: Any = None, model_kwargs: Any = None, pipeline_class: Any = None, **options: Any) -> Any:
    """What `transformers.pipeline` does for this task. No code from the checkpoint runs, even if it is trusted."""
    options = {name: value for name, value in options.items() if name not in ("trust_remote_code", "use_fast")}
    loading = {name: options.pop(name) for name in _FOR_THE_MODEL if name in options} | (model_kwargs or {})
    if model is None or isinstance(model, str | os.PathLike):
        model = load_model(model or "s-shg", **loading)
    if loading.get("device_map") is not None and options.get("device") is None:
        options["device"] = model.device
    return (pipeline_class or HeadlinePipeline)(model, **options)
