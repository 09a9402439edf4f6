"""A `PreTrainedModel` whose checkpoints hold only what it adds to a named backbone."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import save_file
from transformers import BartForConditionalGeneration, GenerationConfig, PreTrainedModel
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

from ..processing.processor import HeadlineProcessor
from .migration import migrate
from .saving import read_weights, staged

BUNDLED_BACKBONE = "bundled-backbone"  # A folder of the checkpoint itself.
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
_BACKBONE_OPTIONS = ("attn_implementation", "dtype")


def load_backbone(config: Any, **options: Any) -> BartForConditionalGeneration:
    if options.get("dtype") in (None, "auto"):
        options["dtype"] = torch.float32  # How a delta is stored says nothing about how to compute.
    # On a CPU, the fused kernel's gradient is five times slower.
    options["attn_implementation"] = options.get("attn_implementation") or "eager"
    dropout = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), config.dropout)
    return BartForConditionalGeneration.from_pretrained(
        config.backbone, revision=config.backbone_revision or "main", weights_only=True, **dropout, **options
    )


class DeltaModel(PreTrainedModel):
    """Saves and loads the trained weights, the generation settings and the processor together.

    Subclasses take `(config, backbone, processor)`.
    """

    backbone: Any
    processor: HeadlineProcessor
    # Names of the parameters that are still as the backbone's own checkpoint has them.
    pristine: set[str]

    def delta(self) -> dict[str, torch.Tensor]:
        """Everything that is not the backbone's, and any of the backbone's weights that were unfrozen."""
        return {
            name: weight.detach()
            for name, weight in self.named_parameters()
            if weight.requires_grad or name not in self.pristine
        }

    def save_own_files(self, folder: Path) -> None:
        """For what a subclass keeps beside its weights."""

    def load_own_files(self, find: Callable[[str], str]) -> None:
        """`find` gives the local path of one of the checkpoint's files."""

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> Any:
        """Accepts a delta, so that `Trainer` can resume from one. Only the backbone's weights may be absent."""
        result = super().load_state_dict(state_dict, strict=False, assign=assign)
        own = {name for name, _ in self.named_parameters()} - self.pristine
        result.missing_keys[:] = [name for name in result.missing_keys if name in own]
        if strict and (wrong := result.missing_keys + result.unexpected_keys):
            raise ValueError(f"The weights do not fit the config: {len(wrong)} are missing or extra, as {wrong[0]}.")
        self.pristine -= set(state_dict)
        return result

    def save_pretrained(  # type: ignore[override]
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        state_dict: dict[str, torch.Tensor] | None = None,
        dtype: torch.dtype | None = None,
        max_shard_size: int | str | None = None,
        variant: None = None,
    ) -> None:
        """Write the delta, as one file whatever `max_shard_size` is.

        `dtype=torch.float16` halves it. By default only the weights that lose nothing by that are halved.
        """
        if not is_main_process:
            return
        weights = {name: (state_dict or {}).get(name, weight) for name, weight in self.delta().items()}
        for name, weight in weights.items():
            weights[name] = weight.to(dtype or (torch.float16 if (weight.half() == weight).all() else torch.float32))
        self.config.architectures = [type(self).__name__]
        with staged(Path(save_directory)) as folder:
            save_file(weights, folder / SAFE_WEIGHTS_NAME, metadata={"format": "pt"})
            self.config.save_pretrained(folder)
            self.generation_config.save_pretrained(folder)
            self.processor.save_pretrained(folder)
            self.save_own_files(folder)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, pretrained_model_name_or_path: str | os.PathLike[str], config: Any = None, **kwargs: Any
    ) -> Self:
        """Load a delta from a folder or the Hub, and the backbone that it names."""
        name = str(pretrained_model_name_or_path)
        if kwargs.get("device_map") or kwargs.get("quantization_config"):
            raise ValueError("device_map and quantization are not supported. Use device= or model.to(device).")
        hub = {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        where = {**hub, **{key: kwargs[key] for key in ("revision", "subfolder") if kwargs.get(key)}}
        config = config or cls.config_class.from_pretrained(name, **{**kwargs, **where})  # type: ignore[union-attr]

        def find(file: str) -> str:
            return str(cached_file(name, file, **where))

        weights = read_weights(find(SAFE_WEIGHTS_NAME))
        if config.backbone == BUNDLED_BACKBONE:
            files = [find(f"{BUNDLED_BACKBONE}/{file}") for file in (CONFIG_NAME, SAFE_WEIGHTS_NAME)]
            config.backbone = str(Path(files[0]).parent)
        try:
            processor = HeadlineProcessor.from_pretrained(name, trust_remote_code=False, **where)
        except ValueError as error:
            raise ValueError(f"The processor's files in {name} are damaged: {error}") from error
        backbone = load_backbone(config, **hub, **{key: kwargs[key] for key in _BACKBONE_OPTIONS if key in kwargs})
        model = cls(config, backbone, processor)
        model.load_state_dict(migrate(weights, config))
        model.generation_config = GenerationConfig.from_pretrained(name, **where)
        model.load_own_files(find)
        model.name_or_path = name
        return model.eval()
