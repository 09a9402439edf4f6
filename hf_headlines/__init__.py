"""News headlines in a chosen style. Importing this package registers its models and its pipeline task."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from .training.add_style import add_style
    from .training.judge_trainer import JudgeTrainer
    from .training.learn_clicks import learn_clicks
    from .training.porlhg_trainer import PORLHGTrainer
    from .training.sshg_trainer import SSHGTrainer

__version__ = "0.4.0"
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
    "learn_clicks",
]
_TRAINING = {
    "JudgeTrainer": "judge_trainer",
    "PORLHGTrainer": "porlhg_trainer",
    "SSHGTrainer": "sshg_trainer",
    "add_style": "add_style",
    "learn_clicks": "learn_clicks",
}


def __getattr__(name: str) -> Any:
    """Training needs `datasets`, scikit-learn and `Trainer`, which take seconds to import, so it loads on first use."""
    if name not in _TRAINING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".training.{_TRAINING[name]}", __name__), name)


register()
