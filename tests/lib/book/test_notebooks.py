"""The notebooks as sources, and under plain papermill."""

import re
import tomllib

import jupytext
import nbformat
import pytest

from lib.book.student import write_student_edition
from lib.sources import notebook_files
from tests.support import ROOT, papermill

HEADINGS = ["Method", "Experiment", "Reading", "Limits", "Exercises"]


@pytest.mark.parametrize("path", notebook_files(), ids=lambda path: path.stem)
def test_a_chapter_has_the_books_shape_and_a_solution_to_each_exercise(path):
    cells = jupytext.read(path).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert re.findall(r"^## (\w+)", prose, re.MULTILINE) == HEADINGS
    solutions = sum("solution" in cell.metadata.get("tags", ()) for cell in cells)
    assert solutions == len(re.findall(r"^\*\*\d\.\*\*", prose, re.MULTILINE)) >= 3


def test_the_student_edition_has_no_solution_and_keeps_a_students_work(tmp_path):
    (tmp_path / "01_icd_coding.ipynb").write_text("mine")
    write_student_edition(tmp_path)
    assert (tmp_path / "01_icd_coding.ipynb").read_text() == "mine"
    for path in notebook_files()[1:]:
        pairs = zip(
            jupytext.read(path).cells, nbformat.read(tmp_path / f"{path.stem}.ipynb", 4).cells, strict=True
        )
        for whole, student in pairs:
            solution = "solution" in whole.metadata.get("tags", ())
            assert student.source == ("# Your answer" if solution else whole.source)


def test_the_wheel_is_told_of_every_file_that_the_book_reads():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["data-files"]
    packed = {path for patterns in listed.values() for pattern in patterns for path in ROOT.glob(pattern)}
    assert {path for path in (ROOT / "book").rglob("*") if path.is_file()} <= packed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (("-p", "corpsu", "cantemist"), "Unknown parameter 'corpsu'. Did you mean 'corpus'?"),
        (("-p", "corpus", "cantemits"), "Did you mean 'cantemist'?"),
        (("-p", "corpus", "simulated:admissions=30", "-p", "code", "250.00"), "use -r code"),
    ],
)
def test_a_wrong_parameter_stops_the_notebook_and_suggests_the_right_one(tmp_path, parameters, message):
    result, _ = papermill(jupytext.read(ROOT / "notebooks/14_attention.py"), tmp_path, *parameters)
    assert result.returncode and message in result.stderr


@pytest.mark.slow
def test_a_code_given_as_text_keeps_its_zeros(tmp_path):
    notebook = jupytext.read(ROOT / "notebooks/15_smoking.py")
    result, output = papermill(
        notebook, tmp_path, "-p", "corpus", "simulated:admissions=300", "-r", "code", "250.00"
    )
    assert result.returncode == 0 and "250.00 Diabetes" in output
