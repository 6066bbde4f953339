"""The notebooks as sources, and under plain papermill."""

import ast
import inspect
import re
import textwrap
import tomllib

import jupytext
import nbformat
import numpy as np
import pytest

from lib.book.editions import for_download
from lib.book.exercises import YOUR_TURN, judged, seal, solved_code, starting_code
from lib.book.student import write_student_edition
from lib.coders.evidence.coder import EvidenceCoder
from lib.models.caml import Caml
from lib.models.discnet import DiscNet, ReconciledEmbedding
from lib.models.ontological import OntologicalAttention
from lib.models.plm_icd import PlmIcd
from lib.sources import notebook_files
from tests.support import ROOT, papermill

HEADINGS = ["Method", "Experiment", "Findings", "Limits", "Exercises"]


@pytest.mark.parametrize("path", notebook_files(), ids=lambda path: path.stem)
def test_a_chapter_has_the_books_shape_and_a_solution_to_each_exercise(path):
    cells = jupytext.read(path).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert re.findall(r"^## (\w+)", prose, re.MULTILINE) == HEADINGS
    solutions = [cell for cell in cells if "solution" in cell.metadata.get("tags", ())]
    exercises = len(re.findall(r"^\*\*\d\.\*\*", prose, re.MULTILINE))
    assert exercises >= 3 and [cell.cell_type for cell in solutions] == ["code", "markdown"] * exercises
    assert all(len(YOUR_TURN.findall(cell.source)) == 1 for cell in solutions[::2])


def dead_links(notebook, folder):
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r"\{[\w:]+\}`|^:::|^```\{", prose, re.MULTILINE), (
        "JupyterLab would show this markup raw"
    )
    targets = (folder / target for target in re.findall(r"\]\((?!https:)([^)#]+)", prose))
    return [target for target in targets if not (target.exists() or target.with_suffix(".py").exists())]


@pytest.mark.parametrize("path", notebook_files(), ids=lambda path: path.stem)
def test_a_notebook_has_no_dead_link_in_a_checkout_or_when_downloaded_alone(path, tmp_path):
    assert not dead_links(jupytext.read(path), path.parent)
    assert not dead_links(for_download(jupytext.read(path)), tmp_path)
    assert "pip install" in jupytext.read(path).cells[1].source


def test_the_student_edition_has_no_solution_and_keeps_a_students_work(tmp_path):
    (tmp_path / "01_icd_coding.ipynb").write_text("mine")
    write_student_edition(tmp_path)
    assert (tmp_path / "01_icd_coding.ipynb").read_text() == "mine"
    for path in notebook_files()[1:]:
        student = nbformat.read(tmp_path / f"{path.stem}.ipynb", 4)
        text = "\n".join(cell.source for cell in student.cells)
        assert not dead_links(student, tmp_path)
        for cell in (
            cell for cell in jupytext.read(path).cells if "solution" in cell.metadata.get("tags", ())
        ):
            assert solved_code(cell.source) not in text
            if cell.cell_type == "code":
                assert starting_code(cell.source) in text and ast.parse(starting_code(cell.source))


def statements(function):
    return [ast.dump(statement) for statement in function.body[bool(ast.get_docstring(function)) :]]


@pytest.mark.parametrize(
    ("chapter", "method"),
    [
        ("06_label_attention", Caml.forward),
        ("07_ontological_attention", OntologicalAttention.logits),
        ("08_discnet", DiscNet.read_sentences),
        ("09_reconciled_embedding", ReconciledEmbedding.gates),
        ("09b_pretrained", PlmIcd.node_vectors),
        ("17_evidence_coder", EvidenceCoder.scores_from),
    ],
)
def test_the_code_that_a_student_edits_starts_as_the_models_own(chapter, method):
    cell = jupytext.read(ROOT / "notebooks" / f"{chapter}.py").cells[-2]
    (copy,) = ast.parse(starting_code(cell.source)).body[0].body
    (real,) = ast.parse(textwrap.dedent(inspect.getsource(method))).body
    assert copy.name == real.name and statements(copy) == statements(real)


@pytest.mark.parametrize(
    ("answer", "expected", "outcome"),
    [
        (..., seal(0.8), "open"),
        (..., lambda answer: 1 / 0, "open"),
        (0.80001, seal(0.8), "right"),
        (np.array([1.0, 2.0]), seal([1, 2]), "right"),
        (" History", seal("history"), "right"),
        (0.81, seal(0.8), "wrong"),
        (None, seal(0.8), "wrong"),
        ([2, 1], seal([1, 2]), "wrong"),
        ("text", lambda answer: answer > 1, "wrong"),
    ],
)
def test_a_check_tells_right_from_wrong_and_hints_unless_it_is_right(answer, expected, outcome):
    shown = judged(answer, expected, "A HINT")
    assert f"check-{outcome}" in shown and ("A HINT" in shown) == (outcome != "right")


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
