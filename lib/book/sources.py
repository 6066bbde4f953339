"""Where the notebooks and the book's sources are: in a checkout, or beside an installed wheel."""

from importlib.metadata import distribution
from pathlib import Path


def source_folder() -> Path:
    """The folder that holds `notebooks` and `book`."""
    checkout = Path(__file__).parents[2]
    if (checkout / "book" / "_toc.yml").exists():
        return checkout
    contents = next(file for file in distribution("icdbook").files or () if file.name == "_toc.yml")
    return Path(contents.locate()).resolve().parents[1]


def stored_result(name: str) -> Path:
    return source_folder() / "book" / "results" / name


def notebook_files() -> list[Path]:
    return sorted((source_folder() / "notebooks").glob("*.py"))
