"""Upload a checkpoint or a style: weights, settings and a card, and nothing else."""

import json
from contextlib import suppress
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME

from .cards import model_card
from .configuration import SHIPPED
from .style_files import save_style

if TYPE_CHECKING:
    from .voiced import VoicedModel

BUNDLED_BACKBONE, BUNDLED_JUDGE = "bundled-backbone", "bundled-judge"  # Folders of the checkpoint itself.


def _update_config(folder: Path, **changes: str) -> None:
    settings = json.loads((folder / CONFIG_NAME).read_bytes())
    (folder / CONFIG_NAME).write_text(json.dumps({**settings, **changes}, indent=2))


def _bundle(part: str, source: Path, folder: Path, name: str) -> None:
    """A backbone or judge that is a folder on this machine is of no use to others by its path, so it goes along."""
    if not (source / SAFE_WEIGHTS_NAME).is_file():
        raise ValueError(f"The {part} in {source} is not one {SAFE_WEIGHTS_NAME}. Push it, and name it by its id.")
    (folder / name).mkdir()
    for file in (SAFE_WEIGHTS_NAME, CONFIG_NAME):
        copyfile(source / file, folder / name / file)
    _update_config(folder / name, _name_or_path="")
    _update_config(folder, **{part: name})


def push(
    model: "VoicedModel", repo_id: str, private: bool, style: str | None, token: str | bool | None, **commit: Any
) -> str:
    """Returns the commit's address."""
    api = HfApi(token=token)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if style:
            save_style(model, style, folder)
        else:
            model.save_pretrained(folder)
            for part, name in (("backbone", BUNDLED_BACKBONE), ("judge", BUNDLED_JUDGE)):
                if (source := getattr(model.config, part)) not in (None, SHIPPED) and Path(source).is_dir():
                    _bundle(part, Path(source), folder, name)

        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        with suppress(RepositoryNotFoundError):
            if private and api.model_info(repo_id).private is False:
                raise ValueError(f"{repo_id} exists and is public. To publish there, pass --public or private=False.")
        model_card(model.config, repo_id, style).save(folder / "README.md")
        return str(api.upload_folder(repo_id=repo_id, folder_path=folder, **commit))
