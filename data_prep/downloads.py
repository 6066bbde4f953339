"""Outside files: read in place from `ICDBOOK_DATA`, or downloaded once into the cache."""

import hashlib
import os
import zipfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from data_prep.errors import UserError
from data_prep.storage import cache_folder


@dataclass(frozen=True)
class Download:
    """A file's place under the data folder, its address, and its SHA-256 where the bytes are fixed."""

    path: str
    url: str
    sha256: str | None = None

    def fetch(self) -> Path:
        local = os.environ.get("ICDBOOK_DATA")
        file = Path(local or cache_folder("downloads")) / self.path
        if local and not file.exists():
            raise UserError(f"ICDBOOK_DATA is set but holds no {self.path}. It comes from {self.url}")
        if self._is_whole(file):
            return file
        if not local:
            self._download(file)
        if not self._is_whole(file):
            raise UserError(
                f"{file} is damaged, or does not have its published checksum. It comes from {self.url}"
            )
        return file

    def _is_whole(self, file: Path) -> bool:
        if self.sha256 and file.exists():
            return hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256
        return zipfile.is_zipfile(file) if file.suffix == ".zip" else file.exists()

    def _download(self, file: Path) -> None:
        import pooch

        pooch.get_logger().setLevel("WARNING")
        # Zenodo has refused programs that do not say who they are.
        fetcher = pooch.HTTPDownloader(
            progressbar=True, headers={"User-Agent": f"icdbook/{version('icdbook')}"}
        )
        file.unlink(missing_ok=True)
        try:
            pooch.retrieve(self.url, self.sha256, fname=file.name, path=file.parent, downloader=fetcher)
        except ValueError as error:
            raise UserError(f"The file at {self.url} does not have its published checksum.") from error
        except OSError as error:
            answer = getattr(error, "response", None)
            cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code} {answer.reason}"
            raise UserError(
                f"Could not download {self.url} ({cause}). Check the connection, or save the file as {self.path} "
                "in a folder and set ICDBOOK_DATA to that folder."
            ) from error
