"""Compiling the executed notebooks into the book."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import nbformat

from data_prep.errors import UserError, check_choice
from data_prep.storage import check_vacant, new_folder
from lib.book.editions import for_download, for_publication
from lib.book.execution import execute_all
from lib.book.parameters import SIZES
from lib.book.student import write_student_edition
from lib.sources import notebook_files, source_folder

MARKER = ".icdbook"


def build_book(
    parameters: Mapping[str, Any], out: Path, private: bool, tell: Callable[[str], None], jobs: int = 1
) -> Path:
    """Build into `out`, and return its first page. An earlier book there is replaced only on success.

    Args:
        private: The book quotes private notes, so only its owner may read it.
        jobs: How many notebooks run at once.
    """
    check_choice(parameters["size"], SIZES, "size")
    out = out.resolve()
    if not (out / MARKER).exists():
        check_vacant(out)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(
            shutil.copytree(source_folder() / "book", Path(scratch, "book"), copy_function=shutil.copyfile)
        )
        stage.chmod(0o700)
        notebooks = notebook_files()
        tell(f"Running {len(notebooks)} notebooks, {jobs} at a time")
        for done, (path, executed) in enumerate(execute_all(notebooks, parameters, jobs), start=1):
            nbformat.write(for_publication(executed), stage / f"{path.stem}.ipynb")
            tell(f"[{done}/{len(notebooks)}] {path.stem}")
        write_student_edition(Path(scratch, "student"))
        shutil.make_archive(str(stage / "student-notebooks"), "zip", Path(scratch, "student"))
        tell("Compiling the pages")
        pages = _compile(stage)
        for path in pages.glob("_sources/*.ipynb"):  # What a page's download button gives.
            nbformat.write(for_download(nbformat.read(path, 4)), path)
        _install(pages, out, private)
    return out / "index.html"


def _compile(stage: Path) -> Path:
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(stage)]
    result = subprocess.run(
        [*command, "--warningiserror", "--nitpick", "--keep-going", "--quiet"], capture_output=True, text=True
    )
    if result.returncode:
        problems = (
            result.stderr.partition("Traceback")[0].replace(f"{stage}{os.sep}", "").strip() or result.stderr
        )
        raise UserError(f"The book did not compile:\n{problems}")
    return stage / "_build" / "html"


def _install(pages: Path, out: Path, private: bool) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out.parent) as beside:
        fresh = Path(beside, "new")
        (pages / MARKER).touch()
        if private:
            with new_folder(fresh) as draft:
                shutil.copytree(pages, draft, dirs_exist_ok=True)
        else:
            shutil.copytree(pages, fresh)
        if out.exists():
            out.rename(Path(beside, "old"))
        fresh.rename(out)
