"""Running notebooks, several at once where the corpus is small."""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import joblib
import jupytext
import nbformat
import papermill
from ipykernel.kernelspec import write_kernel_spec
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from data_prep.corpus import Corpus
from data_prep.errors import UserError

MOST_JOBS = 4
MOST_SHARED_CHARACTERS = 20_000_000


def default_jobs(corpus: Corpus) -> int:
    """Small models gain little from more threads, but every notebook holds its own copy of the corpus."""
    if sum(len(document.text) for document in corpus.documents) > MOST_SHARED_CHARACTERS:
        return 1
    # One more than the cores, because a chapter often waits for a run that another is training.
    return min(joblib.cpu_count(only_physical_cores=True) + 1, MOST_JOBS)


def execute_all(
    notebooks: Sequence[Path], parameters: Mapping[str, Any], jobs: int
) -> Iterator[tuple[Path, nbformat.NotebookNode]]:
    """Each notebook as it finishes. The cores are shared out, and the first failure stops all."""
    with tempfile.TemporaryDirectory() as scratch:
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        yield from parallel(
            joblib.delayed(_execute)(path, parameters, Path(scratch, str(number)), jobs == 1)
            for number, path in enumerate(notebooks)
        )


def _execute(
    path: Path, parameters: Mapping[str, Any], folder: Path, alone: bool
) -> tuple[Path, nbformat.NotebookNode]:
    """Run a notebook in this Python: a user's own `python3` kernel may belong to another environment."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    quiet = ["--IPKernelApp.capture_fd_output=False", "--IPKernelApp.log_level=CRITICAL"]
    write_kernel_spec(folder / "kernels" / "python3", extra_arguments=quiet)
    environment = {"JUPYTER_PATH": str(folder), "ICDBOOK_BUILDING": "1"}
    if not alone:  # Their progress bars would write over one another.
        environment["TQDM_DISABLE"] = "1"
    # Sockets in a private folder, where there are such, so that no other user can listen.
    sockets = {"transport": "ipc", "ip": str(folder / "socket")} if os.name == "posix" else {}
    config = Config(
        KernelManager={**sockets, "connection_file": str(folder / "connection.json")},
        # A finished kernel has nothing left to save, and ZeroMQ can abort noisily while it winds down.
        NotebookClient={"shutdown_kernel": "immediate"},
    )
    try:
        # The kernel inherits these. With one job this is the caller's own process, so they are put back.
        with patch.dict(os.environ, environment):
            return path, papermill.execute_notebook(
                jupytext.read(path), None, dict(parameters), progress_bar=False, config=config
            )
    except papermill.PapermillExecutionError as error:
        first_line = error.source.strip().partition("\n")[0]
        raise UserError(
            f"{path.name} failed in the cell that starts `{first_line}`. {error.ename}: {error.evalue}"
        ) from None
    except DeadKernelError:
        raise UserError(
            f"{path.name} was killed, most likely for lack of memory. --jobs 1 needs the least."
        ) from None
