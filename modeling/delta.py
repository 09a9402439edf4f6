"""A `PreTrainedModel` whose checkpoints hold only what it adds to a named backbone."""

import os
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, Self

import torch
from transformers import PreTrainedModel
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from .migration import migrate
from .saving import read_weights, staged, write_weights

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
_BACKBONE_OPTIONS = ("attn_implementation", "dtype")


class DeltaModel(PreTrainedModel):
    backbone: Any
    # Names of the parameters that are still as the backbone's own checkpoint has them.
    pristine: set[str]
    int8 = True  # Whether to run with 8-bit weights, on processors that have the instructions.

    @classmethod
    def build(cls, name: str, config: Any, hub: dict[str, Any], where: dict[str, Any], **options: Any) -> Self:
        """The untrained model of the checkpoint `name`. `hub` reaches any repository, and `where` this one."""
        raise NotImplementedError

    def delta(self) -> dict[str, torch.Tensor]:
        """Everything that is not the backbone's, and any of the backbone's weights that were unfrozen."""
        return {
            name: weight.detach()
            for name, weight in self.named_parameters()
            if weight.requires_grad or name not in self.pristine
        }

    def halve_backbone(self) -> None:
        """For bf16 training, where autocast would convert each frozen matrix again at every step. None is saved."""
        for name, weight in self.named_parameters():
            if name in self.pristine and weight.ndim == 2 and not weight.requires_grad and self.may_halve(name):
                weight.data = weight.data.bfloat16()

    def may_halve(self, name: str) -> bool:
        return True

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
        eight_bits: Container[str] = (),
    ) -> None:
        """Write the delta, as one file whatever `max_shard_size` is.

        `dtype=torch.float16` halves it. By default only the weights that lose nothing by that are halved. The LoRA
        matrices that `eight_bits` names are rounded to a quarter.
        """
        if not is_main_process:
            return
        weights = {name: (state_dict or {}).get(name, weight) for name, weight in self.delta().items()}
        for name, weight in weights.items():
            weights[name] = weight.to(dtype or (torch.float16 if (weight.half() == weight).all() else torch.float32))
        self.config.architectures = [type(self).__name__]
        with staged(Path(save_directory)) as folder:
            write_weights(weights, folder / SAFE_WEIGHTS_NAME, eight_bits)
            self.config.save_pretrained(folder)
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

        weights = migrate(read_weights(find(SAFE_WEIGHTS_NAME)), config)
        model = cls.build(name, config, hub, where, **{key: kwargs[key] for key in _BACKBONE_OPTIONS if key in kwargs})
        model.load_state_dict(weights)
        model.load_own_files(find)
        model.name_or_path = name
        return model.eval()
