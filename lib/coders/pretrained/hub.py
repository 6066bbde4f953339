"""Finding an encoder's files. This is the only part that uses the network, and only for files that are not here."""

import re
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tqdm import TqdmWarning

from data_prep.errors import UserError
from data_prep.storage import checksum, digest

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_LANGUAGES = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Settings, vocabularies and weights. A repository's Python files are never fetched, nor run.
ABOUT, WEIGHTS, OLDER_WEIGHTS = ["*.json", "*.txt", "*.model"], "*.safetensors", "pytorch_model*.bin"


class Files(NamedTuple):
    """An encoder's hub name or whole path, its revision, and the folder that holds that revision."""

    name: str
    revision: str
    folder: Path


def default_encoder(language: str) -> str:
    """On Spanish cases, too, the English one did better on dev."""
    return ENGLISH if language in ("en", "es") else OTHER_LANGUAGES


def find_encoder(name: str, revision: str = "") -> Files:
    """Without a revision, the one that was last downloaded, or else the hub's newest."""
    if not find_spec("transformers"):
        raise UserError(
            "A pretrained encoder needs the library transformers. "
            'In a checkout of icdbook, install it with: pip install ".[pretrained]"'
        )
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _in_folder(folder.resolve(), revision)
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise UserError(f"The encoder {name} can't be had: there is no such folder.")
    folder = _snapshot(name, revision, WEIGHTS)
    if not any(folder.glob(WEIGHTS)):
        folder = _snapshot(name, folder.name, OLDER_WEIGHTS)
    return Files(name, folder.name, folder)


def _in_folder(folder: Path, revision: str) -> Files:
    files = sorted(path for pattern in (*ABOUT, WEIGHTS, OLDER_WEIGHTS) for path in folder.glob(pattern))
    found = digest({path.name: checksum(path) for path in files})
    if revision and found != revision:
        raise UserError(
            f"The encoder {folder} can't be had at revision {revision}: its files have changed. "
            "Put the old ones back, or train again."
        )
    return Files(str(folder), found, folder)


def _snapshot(name: str, revision: str, weights: str) -> Path:
    # In a notebook, this import warns that its progress bar would look better with widgets.
    with warnings.catch_warnings(action="ignore", category=TqdmWarning):
        from huggingface_hub import snapshot_download

    def fetch(offline: bool) -> Path:
        folder = snapshot_download(
            name,
            revision=revision or None,
            allow_patterns=[*ABOUT, weights],
            ignore_patterns="*/*",
            local_files_only=offline,
        )
        return Path(folder)

    try:
        try:
            return fetch(offline=True)
        except FileNotFoundError:
            return fetch(offline=False)
    except Exception as error:  # The hub, its HTTP client and the disk each have errors of their own.
        wanted = f"{name} at revision {revision}" if revision else name
        raise UserError(
            f"The encoder {wanted} can't be had. It is not a folder, it is not on this machine, and the Hugging Face "
            f"hub did not give it ({type(error).__name__}). Check the name and the connection."
        ) from error
