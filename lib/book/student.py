"""The notebooks without their solutions: `python -m lib.book.student FOLDER`."""

import sys
from pathlib import Path

import jupytext
import nbformat

from lib.sources import notebook_files


def without_solutions(path: Path) -> nbformat.NotebookNode:
    notebook = jupytext.read(path)
    for cell in notebook.cells:
        if "solution" in cell.metadata.get("tags", ()):
            cell.source, cell.metadata = "# Your answer", nbformat.NotebookNode()
    return notebook


def write_student_edition(folder: Path) -> None:
    """A notebook that is already there may hold a student's answers, and is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in notebook_files():
        if not (target := folder / f"{path.stem}.ipynb").exists():
            nbformat.write(without_solutions(path), target)


if __name__ == "__main__":
    write_student_edition(Path(sys.argv[1]))
