"""What users stored with an earlier release still opens. The files are simulated, and must never be rewritten."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from lib.analysis.audit.review import read_sheet
from lib.predict import predict
from lib.recipes import MODELS
from lib.runs import Run

FORMAT_1 = Path(__file__).parent / "format-1"
# What format 1's release predicted for the first dev note, with each run of `runs.tar.xz`.
PREDICTED = json.loads((FORMAT_1 / "predictions.json").read_text())


@pytest.fixture(scope="module")
def first_runs(tmp_path_factory):
    """A run of every model, and mixtures that only the settings of format 1 could make."""
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(FORMAT_1 / "runs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", PREDICTED)
def test_every_model_of_format_1_scores_and_predicts_as_it_did(first_runs, name):
    run, dev = Run(first_runs / name), load_corpus(FORMAT_1 / "documents.parquet").split("dev")
    scores = run.coder.scores([document.text for document in dev])
    np.testing.assert_allclose(scores, run.scores("dev"), atol=1e-4)
    (today,) = predict(run, {"note": dev[0].text}, top=3)
    for code, then in zip(today["codes"], PREDICTED[name][0]["codes"], strict=True):
        assert {key: code[key] for key in then} == then | {"score": pytest.approx(then["score"], abs=2e-4)}
    assert run.settings.model in MODELS


def test_a_prepared_corpus_a_run_and_a_review_sheet():
    corpus, run = load_corpus(FORMAT_1 / "documents.parquet"), Run(FORMAT_1 / "run")
    assert corpus.fingerprint == run.record["corpus"]["fingerprint"]
    np.testing.assert_allclose(
        run.coder.scores([document.text for document in corpus.split("dev")]), run.scores("dev"), atol=1e-4
    )
    assert list(read_sheet(corpus, FORMAT_1 / "review.csv").values()) == ["past"]


def test_a_run_of_format_1_shows_its_code_system():
    assert Run(FORMAT_1 / "run").system == "icd9"


@pytest.mark.parametrize(("name", "part"), [("labels.json", "titles"), ("vocabulary.json", "words")])
def test_a_file_that_does_not_fit_is_refused_even_without_checksums(tmp_path, name, part):
    folder = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    content = json.loads((folder / name).read_text())
    (folder / name).write_text(json.dumps(content | {part: content[part][:-1]}))
    with pytest.raises(UserError, match=f"{name} is not the file"):
        Run(folder).coder.scores(["CHF"])
