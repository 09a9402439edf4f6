"""Run a command. Its result goes to standard output, and everything else to standard error."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout
from importlib import import_module
from typing import Any

import transformers
from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars

from ..loading import available_device
from . import commands


def _command(name: str) -> Any:
    return getattr(commands, name, None) or getattr(import_module(".training_commands", __package__), name)


def run(args: Namespace) -> int:
    shows_downloads = not are_progress_bars_disabled()
    transformers.logging.disable_progress_bar()  # It also hides the backbone's download.
    if shows_downloads:
        enable_progress_bars()
    try:
        with redirect_stdout(sys.stderr):  # Trainer prints its logs.
            args.device = getattr(args, "device", None) and available_device(args.device)
            result = _command(args.command.replace("-", "_"))(args)
    except (ValueError, OSError) as error:
        print("hf-headlines:", " ".join(str(error).split()), file=sys.stderr)
        return 1
    output, status = result if isinstance(result, tuple) else (result, 0)
    if output is not None:
        print(output)
    return status
