"""Compile and install gensim, which fits the word vectors: `python -m data_prep.install_gensim`.

gensim has no build for Python 3.14, and the C files in its source release were generated for older Pythons, so pip
alone fails on it. Without those files, its own set-up generates new ones.
"""

import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from data_prep.errors import UserError

RELEASE = "4.4.0"


def require_gensim() -> None:
    if not find_spec("gensim"):
        raise UserError(
            "This model's word vectors need the library gensim, which pip can't install by itself. "
            "Install it with: python -m data_prep.install_gensim"
        )


def pip(*arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments]).returncode:
        sys.exit(
            "Error: gensim was not installed. It needs a network, a C++ compiler and Python's header files."
        )


def install(folder: Path) -> None:
    pip("download", f"gensim=={RELEASE}", "--no-deps", "--no-binary=gensim", "--dest", folder)
    with tarfile.open(folder / f"gensim-{RELEASE}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    source = folder / f"gensim-{RELEASE}"
    for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
        generated.unlink()
    # The release lacks the source of this one module. gensim must be able to import it, but we never call it.
    (source / "gensim/similarities/fastss.pyx").write_text("FastSS = editdist = None\n")
    pip("install", source)


if __name__ == "__main__" and not find_spec("gensim"):
    print("Compiling gensim, which takes a minute or two.", flush=True)
    with TemporaryDirectory() as name:
        install(Path(name))
