"""News headlines in a chosen style. Importing this package registers its models and its pipeline task."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .judge_trainer import JudgeTrainer
from .loading import TASK, checkpoint_path
from .modeling.configuration_judge import JudgeConfig
from .modeling.configuration_porlhg import PORLHGConfig
from .modeling.configuration_sshg import SSHGConfig
from .modeling.modeling_judge import HeadlineJudge
from .modeling.modeling_porlhg import PORLHGForConditionalGeneration
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .pipeline import HeadlinePipeline
from .porlhg_trainer import PORLHGTrainer
from .processing.processor import HeadlineProcessor
from .teaching import add_style
from .trainer import SSHGTrainer

__version__ = "0.3.0"
__all__ = [
    "HeadlineJudge",
    "HeadlinePipeline",
    "HeadlineProcessor",
    "JudgeConfig",
    "JudgeTrainer",
    "PORLHGConfig",
    "PORLHGForConditionalGeneration",
    "PORLHGTrainer",
    "SSHGConfig",
    "SSHGForConditionalGeneration",
    "SSHGTrainer",
    "add_style",
    "checkpoint_path",
]

for _model in (SSHGForConditionalGeneration, PORLHGForConditionalGeneration):
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModelForSeq2SeqLM.register(_model.config_class, _model)
    AutoProcessor.register(_model.config_class, HeadlineProcessor)
PIPELINE_REGISTRY.register_pipeline(
    TASK, HeadlinePipeline, pt_model=AutoModelForSeq2SeqLM, default={"model": (checkpoint_path(), None)}
)
