"""Notebooks side by side."""

import os
from dataclasses import replace

import jupytext
import nbformat
import psutil
import pytest

from data_prep.errors import UserError
from lib.book.execution import MOST_SHARED_CHARACTERS, default_jobs, execute_all
from tests.support import wait_for

SIGN_IN = "Path(folder, f'{os.getpid()}.pid').touch()"
WAIT = "while not list(Path(folder).glob('*.pid')): time.sleep(0.05)"


def notebook(folder, name, *cells):
    parameters = nbformat.v4.new_code_cell(
        "import os, time; from pathlib import Path", metadata={"tags": ["parameters"]}
    )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    content = nbformat.v4.new_notebook(
        cells=[parameters, *map(nbformat.v4.new_code_cell, cells)], metadata=kernel
    )
    jupytext.write(content, folder / name, fmt="py:percent")
    return folder / name


def is_running(process):
    """A container may have nothing that reaps a killed process."""
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_only_a_small_corpus_is_held_by_several_notebooks(tiny):
    large = replace(tiny, documents=(replace(tiny.documents[0], text="a" * (MOST_SHARED_CHARACTERS + 1)),))
    assert default_jobs(tiny) > 1 == default_jobs(large)


@pytest.mark.slow
def test_one_failure_is_named_and_stops_the_notebook_beside_it(tmp_path):
    notebooks = [
        notebook(tmp_path, "endless.py", SIGN_IN, "time.sleep(600)"),
        notebook(tmp_path, "broken.py", WAIT, "ratio = 1 / 0"),
    ]
    with pytest.raises(UserError, match=r"broken\.py failed in the cell that starts `ratio = 1 / 0`"):
        list(execute_all(notebooks, {"folder": str(tmp_path)}, jobs=2))
    wait_for(lambda: not is_running(int(next(tmp_path.glob("*.pid")).stem)), seconds=20)


@pytest.mark.slow
def test_a_build_leaves_its_callers_environment_as_it_was(tmp_path):
    before = dict(os.environ)
    shows = notebook(tmp_path, "shows.py", "import os; print(os.environ['ICDBOOK_BUILDING'])")
    ((_, executed),) = execute_all([shows], {"folder": str(tmp_path)}, jobs=1)
    assert executed.cells[-1].outputs[0].text == "1\n" and dict(os.environ) == before
