import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from data_prep.codes import Icd9
from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus, Document
from data_prep.errors import UserError
from data_prep.simulator.dials import Dials
from data_prep.simulator.files import read_truth
from data_prep.storage import digest
from lib.analysis.audit import estimates, queue, review
from lib.analysis.audit.command import smoking_report
from tests.support import icdbook


def corpus_of(*rows):
    documents = (
        Document(f"={place}", patient, "train", text, codes)
        for place, (patient, text, codes) in enumerate(rows)
    )
    return Corpus("own notes", "own", "en", Icd9(), tuple(documents))


@pytest.mark.parametrize(
    ("codes", "status"),
    [
        (["305.1"], "current"),
        (["F17.210", "Z87.891"], "current"),
        (["Z72.0"], "current"),
        (["V15.82"], "past"),
        (["F17.211"], "past"),
        (["305.00", "Z77.22"], "none"),
    ],
)
def test_coded_status(codes, status):
    assert estimates.coded_status(codes) == status


def test_shares_worked_by_hand():
    corpus = corpus_of(
        ("a", "Smokes 1 ppd.", ("V15.82",)),  # Wrong, twice for one patient.
        ("a", "Never smoked.", ("305.1",)),
        ("b", "History of tobacco use.", ("305.1",)),  # Wrong, but a matter of judgement.
        ("c", "Ex-smoker.", ()),  # Missing.
        ("d", "Denies tobacco.", ()),
        ("e", "No mention.", ("305.1",)),  # Counted apart.
    )
    content, _ = smoking_report(corpus, None)
    assert [(estimate["cases"], estimate["of"]) for estimate in content["shares"].values()] == [
        (2, 4),
        (1, 4),
        (1, 3),
        (1, 3),
    ]
    assert content["coded_without_mention"] == 1
    assert estimates.wilson(6, 60)[2:] == pytest.approx((0.1, 0.0466, 0.2015), abs=1e-4)


@pytest.fixture(scope="module")
def notes(simulated):
    return estimates.audit(simulated)


@pytest.fixture(scope="module")
def planted(notes):
    truth = read_truth(Dials())
    return notes.assign(stated=[truth[doc_id]["smoking"] for doc_id in notes["doc_id"]])


def test_the_audit_finds_the_planted_rates_to_within_five_points(notes, planted):
    for name in estimates.PUBLISHED:
        assert estimates.shares(notes)[name].share == pytest.approx(
            estimates.shares(planted)[name].share, abs=0.05
        )


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_filled_sheet_corrects_the_estimates(simulated, notes, planted, tmp_path, suffix):
    path = tmp_path / f"sheet{suffix}"
    assert "Wrote 60 cases" in smoking_report(simulated, path)[1] and path.stat().st_mode & 0o077 == 0
    written = path.read_bytes()
    assert "No true_status" in smoking_report(simulated, path)[1] and path.read_bytes() == written
    sheet = (pd.read_csv if suffix == ".csv" else pd.read_excel)(path, skiprows=1, dtype=str)
    assert set(sheet.groupby(["stated", "coded"]).size()) == {10}

    def corrected(answers):
        filled = sheet.assign(true_status=answers)[::-1]
        filled.to_csv(path, sep=";", index=False) if suffix == ".csv" else filled.to_excel(path, index=False)
        return smoking_report(simulated, path)[0]["corrected_shares"]

    agreed = corrected(sheet["stated"].str.title())
    by_truth = corrected(planted.set_index("doc_id")["stated"][sheet["doc_id"]].to_numpy())
    for name in estimates.PUBLISHED:
        assert agreed[name]["share"] == pytest.approx(estimates.shares(notes)[name].share)
        assert by_truth[name]["low"] < estimates.shares(planted)[name].share < by_truth[name]["high"]
    assert corrected(sheet["coded"].replace("none", "never"))["Wrongly coded"]["share"] == 0
    with pytest.raises(UserError, match=r"Row 2 of sheet.*must be one of"):
        corrected("yes")
    with pytest.raises(UserError, match="not a case of this corpus"):
        review.read_sheet(corpus_of(("a", "Other notes.", ())), path)


def test_a_note_is_never_a_formula_in_a_sheet(tmp_path):
    corpus = corpus_of(("a", "=SUM(A1) smokes \x07 daily", ()), ("b", "+tob", ("401.9",)))
    for name in ("sheet.csv", "sheet.xlsx"):
        smoking_report(corpus, tmp_path / name)
    cells = pd.read_csv(tmp_path / "sheet.csv", skiprows=1)[["doc_id", "evidence"]].to_numpy().ravel()
    assert sorted(cells) == ["'+tob", "'=0", "'=1", "'=SUM(A1) smokes daily"]
    filled = [
        cell
        for row in load_workbook(tmp_path / "sheet.xlsx").active.iter_rows()
        for cell in row
        if cell.value
    ]
    assert {cell.data_type for cell in filled} == {"s"} and "=SUM(A1) smokes daily" in [
        cell.value for cell in filled
    ]


def test_the_queue_finds_planted_errors_and_learns_nothing_from_test_notes(simulated):
    found = queue.planted_precision(simulated, "428.0")
    assert found["Precision"] > 5 * found["By chance"]
    coded, held_out = (
        queue.has_code(simulated, "428.0"),
        np.array([document.split == "test" for document in simulated.documents]),
    )
    altered = replace(
        simulated,
        documents=tuple(
            replace(document, text="zebra") if document.split == "test" else document
            for document in simulated.documents
        ),
    )
    before, after = (
        queue.out_of_fold_chances(simulated, coded),
        queue.out_of_fold_chances(altered, coded ^ held_out),
    )
    np.testing.assert_array_equal(before[~held_out], after[~held_out])
    with pytest.raises(UserError, match="needs 10"):
        queue.review_queue(simulated, queue.has_code(simulated, "999.99"))


def test_the_command_writes_only_json(tmp_path):
    (tmp_path / "notes.csv").write_text("doc_id,text,codes\na,Exfumador.,F17.210\nb,Tos.,R05\n")
    result = icdbook("audit", tmp_path / "notes.csv", "--language", "es", "--json")
    documents = json.loads(result.stdout)["documents"]
    assert [(document["doc_id"], document["stated"], document["coded"]) for document in documents] == [
        ("a", "past", "current"),
        ("b", "unmentioned", "none"),
    ]


def test_spans_index_the_users_cell_and_an_older_sheet_still_fits(tmp_path):
    cells = [
        "  Visto hoy.\r\n\r\nHa\u0301bito taba\u0301quico activo.",
        "ANTECEDENTES FAMILIARES: Madre con asma HÁBITOS TÓXICOS: Fuma",
    ]
    pd.DataFrame({"text": cells, "codes": "I10"}).to_csv(tmp_path / "notes.csv", index=False)
    corpus = load_corpus(tmp_path / "notes.csv", language="es")
    notes = estimates.audit(corpus)
    assert list(notes["stated"]) == ["current", "current"]
    quoted = [cell[slice(*spans[0])] for cell, spans in zip(cells, notes["evidence"], strict=True)]
    assert quoted == ["Ha\u0301bito taba\u0301quico activo.", "HÁBITOS TÓXICOS: Fuma"]
    name = digest("1", "Visto hoy.\n\nHa\u0301bito taba\u0301quico activo.")
    (tmp_path / "sheet.csv").write_text(f"case,true_status\ncase-{name},past\n")
    assert review.read_sheet(corpus, tmp_path / "sheet.csv") == {0: "past"}
