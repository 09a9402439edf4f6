"""Make the models and the task known to transformers."""

import inspect
from functools import update_wrapper
from types import FunctionType
from typing import Any

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor, pipelines

from .loading import SHIPPED_MODELS, checkpoint_path
from .modeling.modeling_porlhg import PORLHGForConditionalGeneration
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .pipeline import TASK, HeadlinePipeline, load_pipeline
from .processing.processor import HeadlineProcessor


def _route_the_task(factory: Any) -> None:
    """Send `transformers.pipeline`'s calls for our task to `load_pipeline`, and leave every other call as it is.

    The factory takes a model's name to the Hub before a task has any say, and hands `cache_dir` to no model. So
    `model="porl-hg"` and `cache_dir=` need a hook that it lacks. The function is changed in place, because programs
    often import it before they import this package.
    """
    stock = FunctionType(factory.__code__, factory.__globals__, None, factory.__defaults__, factory.__closure__)
    update_wrapper(stock, factory)
    del stock.__wrapped__  # type: ignore[attr-defined]

    def route(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(inspect.signature(stock).parameters, args, strict=False)) | kwargs
        task = given.pop("task", None)
        is_ours = task == TASK or (task is None and given.get("model") in SHIPPED_MODELS)
        return load_pipeline(**given) if is_ours else stock(*args, **kwargs)

    def forward(*args: Any, _route: Any, **kwargs: Any) -> Any:
        return _route(*args, **kwargs)

    factory.__code__, factory.__kwdefaults__, factory.__wrapped__ = forward.__code__, {"_route": route}, stock


def register() -> None:
    for model in (SSHGForConditionalGeneration, PORLHGForConditionalGeneration):
        AutoConfig.register(model.config_class.model_type, model.config_class)
        AutoModelForSeq2SeqLM.register(model.config_class, model)
        AutoProcessor.register(model.config_class, HeadlineProcessor)
    default = {"model": (checkpoint_path(), None)}
    pipelines.PIPELINE_REGISTRY.register_pipeline(TASK, HeadlinePipeline, AutoModelForSeq2SeqLM, default)
    _route_the_task(pipelines.pipeline)
