"""Upload a checkpoint or a style: weights, settings and a card, and no training text or local path."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, ModelCard
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HTTPError
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

from ..configuration import SHIPPED
from .card import model_card, updated_card

_BUNDLED = {"backbone": "bundled-backbone", "judge": "bundled-judge"}  # Folders of the checkpoint itself.
_LOADER = "load_hf_headlines"


def write_loader(config: Any, folder: Path) -> None:
    """For `trust_remote_code=True` where hf_headlines is installed but not imported. No other route runs the file."""
    names = {"AutoConfig": type(config).__name__, "AutoModelForSeq2SeqLM": config.architectures[0]}
    config.auto_map = {auto: f"{_LOADER}.{name}" for auto, name in names.items()}
    # Under the task's own name, transformers would demand trust even after the import.
    config.custom_pipelines = {"headlines": {"impl": f"{_LOADER}.HeadlinePipeline", "pt": ["AutoModelForSeq2SeqLM"]}}
    imports = ", ".join(sorted([*names.values(), "HeadlinePipeline"]))
    (folder / f"{_LOADER}.py").write_text(f"from hf_headlines import {imports}  # noqa: F401\n")


def _update_config(folder: Path, **changes: str) -> None:
    settings = json.loads((folder / CONFIG_NAME).read_bytes())
    (folder / CONFIG_NAME).write_text(json.dumps({**settings, **changes}, indent=2))


def _bundle(config: Any, folder: Path) -> None:
    """A backbone or judge that is a folder on this machine is of no use to others by its path, so it goes along."""
    for part, name in _BUNDLED.items():
        if (source := getattr(config, part)) in (None, SHIPPED) or not Path(source).is_dir():
            continue
        if not Path(source, SAFE_WEIGHTS_NAME).is_file():
            raise ValueError(f"The {part} in {source} is not one {SAFE_WEIGHTS_NAME}. Push it, and name it by its id.")
        (folder / name).mkdir()
        for file in (SAFE_WEIGHTS_NAME, CONFIG_NAME):
            copyfile(Path(source, file), folder / name / file)
        _update_config(folder / name, _name_or_path="")
        _update_config(folder, **{part: name})


def find_bundled(config: Any, **where: Any) -> None:
    """Point `config` at the local copies of the parts that came with its checkpoint."""
    for part, name in _BUNDLED.items():
        if getattr(config, part) == name:
            files = [
                cached_file(config.name_or_path, f"{name}/{file}", **where) for file in (CONFIG_NAME, SAFE_WEIGHTS_NAME)
            ]
            setattr(config, part, str(Path(str(files[0])).parent))


@contextmanager
def _one_line_errors(api: HfApi) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        advice = "Is the token right, and may it write? Log in with: hf auth login" if status in (401, 403) else ""
        raise OSError(
            f"The Hub refused the push with status {status}. {advice or error.server_message or ''}"
        ) from None
    except HTTPError as error:
        raise ConnectionError(f"The Hub at {api.endpoint} is out of reach: {error}") from None


def create_repo(repo_id: str, private: bool, token: str | bool | None) -> str:
    """Make sure that a push will be taken, and return the repository's full id."""
    with _one_line_errors(api := HfApi(token=token)):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if private and api.model_info(repo_id).private is False:
            raise ValueError(f"{repo_id} exists and is public. To publish there, ask for a public push.")
    return repo_id


def push(
    save: Callable[[Path], None],
    config: Any,
    repo_id: str,
    private: bool,
    style: str | None,
    token: str | bool | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    tags: list[str] | str | None = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    max_shard_size: int | str | None = None,  # The weights are always one file.
) -> str:
    """Upload what `save` writes, and return the commit's address."""
    with TemporaryDirectory() as temporary, _one_line_errors(api := HfApi(token=token)):
        save(folder := Path(temporary))
        if not style:
            _bundle(config, folder)
        repo_id = create_repo(repo_id, private, token)
        if revision and not revision.startswith("refs/pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        try:
            existing = ModelCard.load(
                api.hf_hub_download(repo_id, "README.md", revision=revision), ignore_metadata_errors=True
            )
        except EntryNotFoundError:
            existing = None
        card = updated_card(
            existing, model_card(config, repo_id, style), [tags] if isinstance(tags, str) else tags or []
        )
        card.save(folder / "README.md")
        commit = {"commit_message": commit_message, "commit_description": commit_description, "create_pr": create_pr}
        return str(api.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, **commit))  # type: ignore[call-overload]
