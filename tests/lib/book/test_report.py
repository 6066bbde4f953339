"""`icdbook report`, and the other commands on a corpus with its own codes."""

import json
import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from lib.analysis.audit.command import smoking_report
from lib.analysis.by_code import Answers
from lib.book.report import report_page
from lib.evaluate import evaluate
from lib.predict import predict
from lib.runs import cached_run
from lib.study.compare import compare
from tests.support import icdbook, in_cyrillic, quick_settings, write_own_system

HOSTILE = "<script>SECRET</script>"


@pytest.fixture(scope="module")
def files(tiny, tmp_path_factory):
    return write_own_system(
        tiny, tmp_path_factory.mktemp("own"), lambda text: in_cyrillic(text) + HOSTILE, "SECRET"
    )


@pytest.fixture(scope="module")
def own(files):
    return load_corpus(files[0], titles=files[1], system="other", language="ru")


def test_the_tables_agree_with_a_count_by_hand(tiny):
    run, notes = cached_run(tiny, quick_settings("caml")), tiny.split("dev")
    answers = Answers(run, tiny, "dev")
    given = [
        {code for code, logit in zip(run.labels.codes, row, strict=True) if logit >= run.threshold}
        for row in run.scores("dev")
    ]
    pairs = [(set(note.codes), own) for note, own in zip(notes, given, strict=True)]
    table = answers.by_code().set_index("Code")
    assert set(table.index) == set().union(*(gold | own for gold, own in pairs))
    for code, row in table.iterrows():
        right = sum(code in gold & own for gold, own in pairs)
        assert row["F1"] == pytest.approx(
            2 * right / sum((code in gold) + (code in own) for gold, own in pairs)
        )
    for missed, wrong, count, _ in answers.confusions(5).itertuples(index=False):
        assert count == sum(
            missed.split()[0] in gold - own and wrong.split()[0] in own - gold for gold, own in pairs
        )
    worst = answers.worst_notes(len(notes))
    assert sum(note.average_precision for note in worst) / len(worst) == pytest.approx(
        run.metrics["dev"]["map"]
    )
    assert worst[0].average_precision < worst[-1].average_precision


def test_a_report_stands_alone_and_shows_dev_unless_asked(tiny):
    run = cached_run(tiny, quick_settings("caml"))
    for split, page in {"dev": report_page(run, tiny), "test": report_page(run, tiny, "test")}.items():
        soup = BeautifulSoup(page, "html.parser")
        rows = [[cell.text for cell in row.find_all("td")[:2]] for row in soup.tbody]
        assert rows[0] == ["CAML (this run)", f"{run.metrics[split]['map']:.3f}"]
        assert [name for name, _ in rows[1:]] == ["Frequency", "TF-IDF"]
        assert soup.img["src"].startswith("data:") and not re.search("<script|<link|href=", page)
        assert len(soup.find_all("details")) == len(tiny.split(split))


def test_a_private_report_holds_no_text_or_id_and_quoted_text_stays_text(own, tiny):
    run = cached_run(own, quick_settings("tfidf"))
    assert "SECRET" not in report_page(run, own)
    soup = BeautifulSoup(report_page(run, own, show_text=True), "html.parser")
    assert soup.pre.text.endswith(HOSTILE) and not soup.script
    with pytest.raises(UserError, match="not those of this corpus"):
        report_page(run, tiny)


def test_the_commands_take_the_options(files, tmp_path):
    options = (files[0], "--titles", files[1], "--system", "other", "--language", "ru")
    assert icdbook("train", "tfidf", *options, "--out", tmp_path / "run").returncode == 0
    arguments = ("report", tmp_path / "run", *options, "--html", tmp_path / "report.html")
    assert icdbook(*arguments).returncode == 0 and (tmp_path / "report.html").stat().st_mode & 0o077 == 0
    assert "already exists" in icdbook(*arguments).stderr


def test_own_codes_are_predicted_compared_and_evaluated_as_written(own, files, tmp_path):
    run, notes = cached_run(own, quick_settings("evidence")), own.split("dev")
    assert (
        run.metrics["dev"]["map"] > cached_run(own, quick_settings("frequency")).metrics["dev"]["map"] + 0.1
    )
    found = predict(run, {note.doc_id: note.text for note in notes}, top=len(run.labels.codes))
    assert (found[0]["system"], found[0]["codes"][0]["kind"]) == ("other", "other")
    rows = [(note["doc_id"], code["code"], code["score"]) for note in found for code in note["codes"]]
    pd.DataFrame(rows, columns=["doc_id", "code", "score"]).to_csv(tmp_path / "scores.csv", index=False)
    assert compare(own, [run, tmp_path / "scores.csv"], split="dev").rows["difference"].abs().max() < 0.02
    scores, _ = evaluate(files[0], files[0], system="other")
    assert scores["micro_f1"] == 1


def test_notes_with_no_codes_are_audited_for_what_they_state(tmp_path):
    (tmp_path / "notes.csv").write_text("text\nSmokes daily.\nNever smoked.\nWell.\n")
    with pytest.raises(UserError, match="needs a header"):
        load_corpus(tmp_path / "notes.csv")
    content = json.loads(icdbook("audit", tmp_path / "notes.csv", "--json").stdout)
    assert (
        content["stated"] == {"current": 1, "past": 0, "never": 1, "unmentioned": 1}
        and "shares" not in content
    )
    with pytest.raises(UserError, match="no cases to review"):
        smoking_report(load_corpus(tmp_path / "notes.csv", needs_codes=False), tmp_path / "sheet.csv")
