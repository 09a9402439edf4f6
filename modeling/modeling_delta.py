"""A `PreTrainedModel` whose checkpoints hold only what it adds to a named backbone."""

import os
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file, extract_commit_hash

from ..atomic import staged
from .engine.merged import PartCache
from .storage.weights import migrate, read_weights, write_weights

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
_SAMPLE = 32  # values of each backbone weight, by which a change to it is noticed


def load_backbone(kind: Any, config: Any, dtype: Any = None, **hub: Any) -> Any:
    """The backbone that `config` names, which must be of the class `kind`."""
    hub["revision"] = config.backbone_revision or "main"
    found = PreTrainedConfig.get_config_dict(config.backbone, **hub)[0].get("model_type")
    if found != kind.config_class.model_type:
        raise ValueError(
            f"The backbone must be a {kind.config_class.model_type} model, but {config.backbone} is {found}."
        )
    dtype = torch.float32 if dtype in (None, "auto") else dtype  # How a delta is stored says nothing about computing.
    own = kind.config_class.from_pretrained(config.backbone, **hub)
    # bart-large-cnn has this for the stock `generate`, which we never call. It would print a warning at every start.
    vars(own).pop("force_bos_token_to_be_generated", None)
    return kind.from_pretrained(config.backbone, config=own, dtype=dtype, weights_only=True, **hub)


def pin_backbone(config: Any) -> None:
    """Replace a branch, or no revision, by its present commit. A folder has none."""
    file = cached_file(config.backbone, CONFIG_NAME, revision=config.backbone_revision)
    config.backbone_revision = (
        config.backbone_revision if Path(config.backbone).is_dir() else extract_commit_hash(file, None)
    )


def default_device() -> Any:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"


def _one_device(device_map: Any) -> Any:
    devices = {*device_map.values()} if isinstance(device_map, dict) else {device_map}
    if len(devices) > 1 or "disk" in devices:
        raise ValueError(f"The model runs on one device, so device_map cannot share it among {devices}.")
    if devices & {"auto", "balanced", "balanced_low_0", "sequential"}:
        return default_device()
    return devices.pop()


class DeltaModel(PreTrainedModel):
    """Subclasses set `backbone`, call `_freeze_backbone`, and then add their own weights."""

    accepts_loss_kwargs = False  # The loss is a mean, so Trainer must scale it for gradient accumulation.
    backbone: Any
    int8 = True  # Whether to write with 8-bit weights, on processors that have the instructions.

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.post_init()  # Before any module exists: it must not initialise the backbone's weights again.
        self.parts = PartCache()

    def _freeze_backbone(self, add_weights: Callable[[], None]) -> None:
        """Note which weights are the backbone's own, by the names that they have after `add_weights`."""
        original = {id(weight) for weight in self.backbone.requires_grad_(False).parameters()}
        add_weights()
        own = [(name, weight) for name, weight in self.named_parameters() if id(weight) in original]
        self.frozen = {name: weight.detach().flatten()[:_SAMPLE].float().clone() for name, weight in own}

    def _is_frozen(self, name: str, weight: Tensor) -> bool:
        """Whether a weight is still as the backbone's checkpoint has it. A merged PEFT adapter changes that unseen."""
        if weight.requires_grad or name not in self.frozen:
            return False
        sample, kinds = weight.flatten()[:_SAMPLE].float().cpu(), (torch.float32, torch.bfloat16, torch.float16)
        return any(self.frozen[name].to(kind).float().equal(sample) for kind in kinds)

    def delta_state_dict(self) -> dict[str, Tensor]:
        """What is saved: everything that is not the backbone's, and any of the backbone's weights that changed."""
        weights = dict(self.named_parameters())
        if any(".base_layer." in name for name in weights):
            raise ValueError("The model is inside a PEFT model. Use that one, or call its merge_and_unload first.")
        return {name: weight.detach() for name, weight in weights.items() if not self._is_frozen(name, weight)}

    def halve_backbone(self) -> None:
        """For bf16 training, where autocast would convert each frozen matrix again at every step."""
        for name, weight in self.named_parameters():
            if weight.ndim == 2 and self._may_halve(name) and self._is_frozen(name, weight):
                weight.data = weight.data.bfloat16()

    def _may_halve(self, name: str) -> bool:
        return True

    @classmethod
    def _build(cls, config: Any, folder_options: dict[str, Any], dtype: Any, **hub: Any) -> Self:
        """The untrained model of a checkpoint. `hub` reaches any repository, and `folder_options` the checkpoint's."""
        raise NotImplementedError

    def _save_own_files(self, folder: Path) -> None:
        self.config.save_pretrained(folder)

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> Any:
        """Accepts a delta, so that `Trainer` can resume from one. Only the backbone's weights may be absent."""
        result = super().load_state_dict(state_dict, strict=False, assign=assign)
        own = {name for name, _ in self.named_parameters()} - self.frozen.keys()
        result.missing_keys[:] = [name for name in result.missing_keys if name in own]
        if strict and (wrong := result.missing_keys + result.unexpected_keys):
            raise ValueError(f"The weights do not fit the config: {len(wrong)} are missing or extra, as {wrong[0]}.")
        self.frozen = {name: sample for name, sample in self.frozen.items() if name not in state_dict}
        return result

    def save_pretrained(  # type: ignore[override]
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        state_dict: dict[str, Tensor] | None = None,
        dtype: torch.dtype | None = None,
        max_shard_size: int | str | None = None,
        variant: None = None,
        eight_bits: Container[str] = (),
        share_with: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write the delta and its settings, without the backbone. An interrupted save leaves the earlier one whole.

        Args:
            save_directory: The folder.
            is_main_process, state_dict: As in transformers. The weights are one file whatever `max_shard_size` is.
            dtype: `torch.float16` halves the file. By default only the weights that lose nothing by that are halved.
            eight_bits: Names of LoRA matrices to round to 8 bits.
            share_with: Another checkpoint's folder. The weights that it also has are left out, and the two folders must
                then stay side by side.

        Example:
            >>> model.save_pretrained("mine")
        """
        if not is_main_process:
            return
        weights = {name: (state_dict or {}).get(name, weight) for name, weight in self.delta_state_dict().items()}
        for name, weight in weights.items():
            weights[name] = weight.to(dtype or (torch.float16 if (weight.half() == weight).all() else torch.float32))
        shared = read_weights(str(Path(share_with, SAFE_WEIGHTS_NAME))) if share_with else {}
        weights = {
            name: own for name, own in weights.items() if name not in shared or not shared[name].to(own).equal(own)
        }
        self.config.architectures = [type(self).__name__]
        self.config.shares_with = Path(share_with).name if share_with else None
        with staged(Path(save_directory)) as folder:
            write_weights(weights, folder / SAFE_WEIGHTS_NAME, eight_bits)
            self._save_own_files(folder)

    @classmethod
    @torch.inference_mode(False)  # Weights made under it could never be trained, or be seen to change.
    def from_pretrained(  # type: ignore[override]
        cls, pretrained_model_name_or_path: str | os.PathLike[str], config: Any = None, **kwargs: Any
    ) -> Self:
        """Load a delta, and the backbone that it names. No code from the checkpoint runs.

        Args:
            pretrained_model_name_or_path: A folder or a Hub id.
            config: Settings in place of the checkpoint's.
            **kwargs: `dtype`, which applies to the backbone; `device_map`, for one device; and the Hub's `revision`,
                `subfolder`, `cache_dir`, `local_files_only`, `force_download`, `proxies` and `token`.

        Returns:
            The model, in evaluation mode.

        Example:
            >>> model = SSHGForConditionalGeneration.from_pretrained(folder, dtype="bfloat16")
        """
        name = str(pretrained_model_name_or_path)
        if kwargs.get("quantization_config"):
            raise ValueError("quantization_config is not supported. On a CPU the model already writes in 8 bits.")
        device = None if kwargs.get("device_map") is None else _one_device(kwargs["device_map"])
        hub = {key: kwargs[key] for key in HUB_OPTIONS if kwargs.get(key) is not None}
        where = {**hub, **{key: kwargs[key] for key in ("revision", "subfolder") if kwargs.get(key)}}
        config = config or cls.config_class.from_pretrained(name, **{**kwargs, **where})  # type: ignore[union-attr]
        config.name_or_path, config.dtype = name, None
        weights = migrate(read_weights(str(cached_file(name, SAFE_WEIGHTS_NAME, **where))), config)
        model = cls._build(config, where, kwargs.get("dtype") or kwargs.get("torch_dtype"), **hub)
        if config.shares_with:
            shared = read_weights(str(Path(name).resolve().parent / Path(config.shares_with).name / SAFE_WEIGHTS_NAME))
            weights = {key: shared[key] for key, _ in model.named_parameters() if key in shared} | weights
        model.load_state_dict(weights)
        return model.to(device).eval()  # type: ignore[arg-type]

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing. transformers would copy this package's sources into every later save."""
