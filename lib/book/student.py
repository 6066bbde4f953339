"""The notebooks without their solutions: `python -m lib.book.student FOLDER`."""

import shutil
import sys
from pathlib import Path

import jupytext
import nbformat

from lib.book.editions import for_students
from lib.sources import notebook_files, source_folder


def write_student_edition(folder: Path) -> None:
    """The notebooks, and the pages that they link to. A file that is already there may hold a student's work."""
    (folder / "reference").mkdir(parents=True, exist_ok=True)
    for path in notebook_files():
        if not (target := folder / f"{path.stem}.ipynb").exists():
            nbformat.write(for_students(jupytext.read(path)), target)
    book = source_folder() / "book"
    for page in [*book.glob("*.md"), *book.glob("reference/*.md")]:
        if not (target := folder / page.relative_to(book)).exists():
            shutil.copyfile(page, target)


if __name__ == "__main__":
    write_student_edition(Path(sys.argv[1]))
