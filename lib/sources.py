"""Where our own files are, in a checkout or beside an installed wheel, and whether the models' have been edited.

After you change a model for good, `python -m lib.sources` records its file as ours again.
"""

import hashlib
import json
from importlib.metadata import distribution
from pathlib import Path

LIB = Path(__file__).resolve().parent
AS_SHIPPED = LIB / "as_shipped.json"


def model_checksums() -> dict[str, str]:
    """By module, for the models and the plain parts that they share."""
    checksums = {}
    for path in sorted([*LIB.glob("models/*.py"), *LIB.glob("nn/*.py")]):
        text = path.read_text(encoding="utf-8")  # As text, so that line endings make no difference.
        checksums[f"lib.{path.parent.name}.{path.stem}"] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return checksums


def _changed_on_disk() -> set[str]:
    return {module for module, _ in model_checksums().items() - json.loads(AS_SHIPPED.read_text()).items()}


_CHANGED_AT_START = _changed_on_disk()


def edited_modules() -> set[str]:
    """Those that are not as we shipped them, or were not when this process began to import them."""
    return _CHANGED_AT_START | _changed_on_disk()


def source_folder() -> Path:
    """The folder that holds `notebooks` and `book`."""
    checkout = Path(__file__).parents[1]
    if (checkout / "book" / "_toc.yml").exists():
        return checkout
    contents = next(file for file in distribution("icdbook").files or () if file.name == "_toc.yml")
    return Path(contents.locate()).resolve().parents[1]


def stored_result(name: str) -> Path:
    return source_folder() / "book" / "results" / name


def notebook_files() -> list[Path]:
    return sorted((source_folder() / "notebooks").glob("*.py"))


if __name__ == "__main__":
    AS_SHIPPED.write_text(json.dumps(model_checksums(), indent=1) + "\n")
