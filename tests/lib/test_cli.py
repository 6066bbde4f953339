import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from lib.cli import app
from lib.runs import Run
from tests.support import ROOT, icdbook


def test_prepare_then_train_on_what_was_prepared(tiny, tmp_path):
    assert icdbook("prepare", tiny.name, "--out", tmp_path / "corpus").returncode == 0
    table = pd.read_parquet(tmp_path / "corpus/documents.parquet")
    assert list(table.columns) == ["doc_id", "patient_id", "split", "text", "codes", "spans"]
    assert list(map(tuple, table.codes)) == [document.codes for document in tiny.documents]
    changes = ["--set", "epochs=1", "--set", "max_tokens=50", "--set", "kernels=3,5", "--seed", 3]
    result = icdbook(
        "train", "caml", tmp_path / "corpus/documents.parquet", "--out", tmp_path / "run", *changes
    )
    assert result.returncode == 0, result.stderr
    assert "60 of 60 notes were cut at 50 tokens" in result.stderr and "map" in result.stdout
    settings = Run(tmp_path / "run").settings
    assert (settings.seed, settings.kernels, settings.recipe) == (3, (3, 5), "sized")


def test_evaluate_writes_only_json(tmp_path):
    (tmp_path / "gold.tsv").write_text("file\tcode\nd1\ta1\nd1\ta2\n")
    (tmp_path / "run.tsv").write_text("d1\tA1\nd1\tb1\nd1\ta2\nd2\ta1\n")
    result = icdbook("evaluate", tmp_path / "gold.tsv", tmp_path / "run.tsv", "--json")
    assert json.loads(result.stdout) == pytest.approx(
        {"map": 5 / 6, "micro_precision": 2 / 3, "micro_recall": 1, "micro_f1": 0.8}
    )


def test_what_a_command_writes_is_private_or_holds_no_word_of_a_note(tmp_path, monkeypatch):
    marker, out = "zqxjkvwf", tmp_path / "out"
    text = "{0}SMITH, JOHN: seen.\n\nSpoke with Mary {0} about it:\nNever smoked {0}. Diabetes, case w{1}."
    rows = [
        (f"{marker}{row}", text.format(marker.upper(), row), "F17.210" if row % 2 else "E11.9")
        for row in range(30)
    ]
    pd.DataFrame(rows, columns=["doc_id", "Note", "ICD10"]).to_csv(tmp_path / "notes.csv", index=False)
    (out / "study").mkdir(parents=True)
    monkeypatch.setenv("ICDBOOK_CACHE", str(out / "cache"))
    notes = [str(tmp_path / "notes.csv"), "--text-column=Note"]
    corpus = [*notes, "--codes-column=ICD10"]
    for command in (
        ["prepare", *corpus, f"--out={out}/prepared"],
        ["train", "tfidf", *corpus, f"--out={out}/run"],
        ["study", *corpus, "--table=benchmark", "--model=tfidf", "--seeds=1", f"--out={out}/study"],
        ["predict", f"{out}/run", *notes, f"--html={out}/page.html"],
        ["audit", *corpus, f"--review={out}/sheet.csv"],
    ):
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    files = {path.relative_to(out): path for path in out.rglob("*") if path.is_file() and path.name[0] != "."}
    assert all(path.stat().st_mode & 0o077 == 0 for path in files.values())
    quoting = {name for name, path in files.items() if marker.encode() in path.read_bytes().lower()}
    assert {name.parts[0] for name in quoting} == {"cache", "prepared", "run", "page.html", "sheet.csv"}
    assert [name.name for name in quoting if name.parts[0] == "run"] == ["vocabulary.json"]
    assert len(list(out.glob("study/runs/*.json"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prepare", "codiesp", "--out", "new"], "Did you mean 'codiesp-p'"),
        (["prepare", "notes.csv", "--out", "new"], "There is no file notes.csv"),
        (["prepare", "simulated", "--out", "."], "already exists"),
        (["train", "discnetre", "simulated:admissions=10", "--out", "new"], "Did you mean 'discnet-re'"),
        (["train", "caml", "simulated", "--out", "new", "--set", "epochs"], "KEY=VALUE"),
        (["evaluate", "gold.tsv", "run.tsv"], "No such file or directory: gold.tsv"),
    ],
)
def test_a_mistake_gives_one_message(tmp_path, arguments, message):
    (tmp_path / "mine.txt").write_text("kept")
    result = icdbook(*arguments, cwd=tmp_path)
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("command", [["prepare"], ["train", "frequency"], ["study"], ["build"]])
def test_private_notes_never_reach_the_stored_results(command):
    result = icdbook(
        *command, ROOT / "tests/released/format-1/documents.parquet", "--out", ROOT / "book/results/mine"
    )
    assert "is written to book/results" in result.stderr and not (ROOT / "book/results/mine").exists()
