"""Files and folders that appear whole or not at all, for their owner's eyes only."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock
from platformdirs import user_cache_dir

from data_prep.errors import UserError

DRAFT, SEAL = ".draft-", ".checksum"


def cache_folder(name: str) -> Path:
    """A folder under `ICDBOOK_CACHE`, or under the user's cache when that is not set."""
    folder = Path(os.environ.get("ICDBOOK_CACHE") or user_cache_dir("icdbook")).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    keep_private(folder)
    return folder


def keep_private(folder: Path) -> None:
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")


def digest(*parts: object) -> str:
    """A short, stable name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def write_whole(path: Path, content: bytes, private: bool = True) -> None:
    """Write or replace a file. If that fails, the path is left as it was."""
    draft = path.with_name(f"{DRAFT}{uuid4().hex}")
    try:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    write_whole(path, (json.dumps(content, ensure_ascii=False, indent=1, allow_nan=False) + "\n").encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def check_new_file(path: Path) -> None:
    """Say before the work is done that its file could not be written."""
    if path.exists():
        raise UserError(f"{path} already exists. Remove it or choose another name.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent} to write {path.name} in.")


def _contents(folder: Path) -> list[Path]:
    """All but the drafts that a killed process left."""
    return [path for path in folder.iterdir() if not path.name.startswith(DRAFT)]


def check_vacant(target: Path) -> None:
    if target.exists() and (not target.is_dir() or _contents(target)):
        raise UserError(f"{target} already exists and is not an empty folder. Remove it or choose another.")


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Yield a draft folder whose files appear in `target` only if the block finishes."""
    check_vacant(target)
    target = target.resolve()
    # An empty folder that is already there stays: it may be the working folder, or where a disk is mounted.
    home = target if target.exists() else target.parent
    home.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{DRAFT}{target.name}-", dir=home))
    try:
        keep_private(draft)
        yield draft
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    for path in (draft, *draft.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    if not target.exists():
        draft.rename(target)
    elif not target.is_dir() or _contents(target):
        raise UserError(f"Something else was put in {target} meanwhile. The finished work is in {draft}.")
    else:
        if target.stat().st_uid == draft.stat().st_uid:  # Only a folder's owner may change who reads it.
            target.chmod(0o700)
        for path in list(draft.iterdir()):
            path.rename(target / path.name)
        draft.rmdir()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def checksums(folder: Path) -> dict[str, str]:
    """For each of a folder's files that is not hidden."""
    return {path.name: checksum(path) for path in sorted(folder.iterdir()) if not path.name.startswith(".")}


def _is_as_written(folder: Path) -> bool:
    try:
        return (folder / SEAL).read_bytes() == digest(checksums(folder)).encode()
    except OSError:
        return False


def cached(
    kind: str, key: str, write: Callable[[Path], object], is_whole: Callable[[Path], bool] | None = None
) -> Path:
    """The cache folder for a key. `write` fills it once, however many processes ask, and again if it is damaged.

    Args:
        is_whole: For a folder that has checksums of its own, says whether it is there and can be used.
    """
    target = cache_folder(kind) / key
    with FileLock(target.parent / f".{key}.lock"):
        if not (is_whole or _is_as_written)(target):
            for unusable in (target, *target.parent.glob(f"{DRAFT}{key}-*")):
                shutil.rmtree(unusable, ignore_errors=True)
            with new_folder(target) as draft:
                write(draft)
                if not is_whole:
                    (draft / SEAL).write_text(digest(checksums(draft)))
    return target
