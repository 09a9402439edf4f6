"""News headlines in a chosen style. Importing this package registers its models and its pipeline task."""

from .loading import checkpoint_path
from .modeling.configuration_judge import JudgeConfig
from .modeling.configuration_porlhg import PORLHGConfig
from .modeling.configuration_sshg import SSHGConfig
from .modeling.modeling_judge import HeadlineJudge
from .modeling.modeling_porlhg import PORLHGForConditionalGeneration
from .modeling.modeling_sshg import SSHGForConditionalGeneration
from .pipeline import HeadlinePipeline
from .processing.processor import HeadlineProcessor
from .registration import register
from .training.add_style import add_style
from .training.judge_trainer import JudgeTrainer
from .training.porlhg_trainer import PORLHGTrainer
from .training.sshg_trainer import SSHGTrainer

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

register()
