"""What users stored with an earlier release still opens. The files are simulated, and must never be rewritten."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from lib.audit.review import read_sheet
from lib.runs import Run

FORMAT_1 = Path(__file__).parent / "format-1"


def test_a_prepared_corpus_a_run_and_a_review_sheet():
    corpus, run = load_corpus(FORMAT_1 / "documents.parquet"), Run(FORMAT_1 / "run")
    assert corpus.fingerprint == run.record["corpus"]["fingerprint"]
    np.testing.assert_allclose(
        run.coder.scores([each.text for each in corpus.split("dev")]), run.scores("dev"), atol=1e-4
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
