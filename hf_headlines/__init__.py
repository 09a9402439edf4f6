"""News headlines in a chosen style. Importing this package registers its models and its pipeline task."""

from pathlib import Path

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .modeling.configuration_sshg import SSHGConfig
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .pipeline import TASK, HeadlinePipeline
from .processing.processor import HeadlineProcessor
from .trainer import SSHGTrainer

__version__ = "0.1.0"
__all__ = [
    "HeadlinePipeline",
    "HeadlineProcessor",
    "SSHGConfig",
    "SSHGForConditionalGeneration",
    "SSHGTrainer",
    "checkpoint_path",
]

_CHECKPOINTS = ("s-shg",)


def checkpoint_path(name: str = "s-shg") -> str:
    """The folder of a checkpoint that ships with the package."""
    if name not in _CHECKPOINTS:
        raise ValueError(f"Unknown checkpoint {name!r}. Shipped: {', '.join(_CHECKPOINTS)}.")
    return str(Path(__file__).parent / "checkpoints" / name)


AutoConfig.register(SSHGConfig.model_type, SSHGConfig)
AutoModelForSeq2SeqLM.register(SSHGConfig, SSHGForConditionalGeneration)
AutoProcessor.register(SSHGConfig, HeadlineProcessor)
PIPELINE_REGISTRY.register_pipeline(
    TASK, HeadlinePipeline, pt_model=AutoModelForSeq2SeqLM, default={"model": (checkpoint_path(), None)}
)
