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
from .delta import BUNDLED_BACKBONE
from .style_files import save_style

if TYPE_CHECKING:
    from .voiced import VoicedModel


def _bundle_backbone(backbone: Path, folder: Path) -> None:
    """A backbone that is a folder on this machine is of no use to others by its path, so it goes along."""
    if not (backbone / SAFE_WEIGHTS_NAME).is_file():
        raise ValueError(f"The backbone in {backbone} is not one {SAFE_WEIGHTS_NAME}. Push it, and name it by its id.")
    (folder / BUNDLED_BACKBONE).mkdir()
    copyfile(backbone / SAFE_WEIGHTS_NAME, folder / BUNDLED_BACKBONE / SAFE_WEIGHTS_NAME)
    for source, target, changes in (
        (backbone, folder / BUNDLED_BACKBONE, {"_name_or_path": ""}),
        (folder, folder, {"backbone": BUNDLED_BACKBONE}),
    ):
        settings = json.loads((source / CONFIG_NAME).read_bytes())
        (target / CONFIG_NAME).write_text(json.dumps({**settings, **changes}, indent=2))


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
            if Path(model.config.backbone).is_dir():
                _bundle_backbone(Path(model.config.backbone), folder)

        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        with suppress(RepositoryNotFoundError):
            if private and api.model_info(repo_id).private is False:
                raise ValueError(f"{repo_id} exists and is public. To publish there, pass --public or private=False.")
        model_card(model.config, repo_id, style).save(folder / "README.md")
        return str(api.upload_folder(repo_id=repo_id, folder_path=folder, **commit))
