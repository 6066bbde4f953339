import gzip
import json
import unicodedata

import numpy as np
import pytest
from bs4 import BeautifulSoup

from data_prep.errors import UserError
from data_prep.readers.new_notes import read_new_notes
from lib.book.predictions import as_page, as_text
from lib.coders.base import evidence_spans
from lib.predict import predict
from lib.recipes import MODELS
from lib.runs import cached_run
from tests.support import icdbook, quick_settings


@pytest.mark.parametrize("model", MODELS)
def test_every_model_gives_its_own_scores_best_first_with_evidence_in_the_note(tiny, model):
    run, text = cached_run(tiny, quick_settings(model)), tiny.split("dev")[0].text
    (found,) = predict(run, {"a": text}, top=4)
    logits = dict(zip(run.labels.codes, run.scores("dev")[0], strict=True))
    assert [1 / (1 + np.exp(-logit)) for logit in sorted(logits.values())[:-5:-1]] == pytest.approx(
        [code["score"] for code in found["codes"]], abs=1e-5
    )
    for code in found["codes"]:
        spans, weights = run.coder.explain(text, [code["code"]])
        assert code["title"] == tiny.system.title(code["code"])
        evidence = [(span["start"], span["end"]) for span in code["evidence"]]
        if model == "evidence":
            assert evidence[0][0] <= spans[weights[0, 0].argmax(), 0] < evidence[0][1]
        else:
            assert evidence == evidence_spans(spans, weights[0, 0])


@pytest.mark.parametrize(
    "model", ["tfidf", "discnet-re", "ontological", "jointlaat", "hypercore", "isd", "evidence"]
)
def test_a_note_is_explained_the_same_alone_and_among_others(tiny, model):
    coder = cached_run(tiny, quick_settings(model)).coder
    texts = [document.text[: 200 + 170 * place % 900] for place, document in enumerate(tiny.documents[:20])]
    codes = [tiny.labels[place : place + place % 4][::-1] for place in range(20)]
    for text, asked, together in zip(texts, codes, coder.explain_all(texts, codes), strict=True):
        assert together.weights.shape[1:] == (len(asked), len(together.spans))
        for row, code in enumerate(asked):
            alone = coder.explain(text, [code]).weights[:, 0]
            np.testing.assert_allclose(together.weights[:, row], alone, atol=1e-4)
    with pytest.raises(UserError, match="for each of them"):
        coder.explain_all(texts, codes[:1])


def test_evidence_joins_neighbours_and_puts_the_strongest_first():
    spans = np.array([[0, 2], [3, 5], [6, 8], [9, 11], [12, 14]])
    assert evidence_spans(spans, np.array([0.3, 0.05, 0.25, 0.2, 0])) == [(6, 11), (0, 2)]
    assert evidence_spans(spans, np.zeros(5)) == []


def test_odd_notes_get_a_clear_answer(tiny):
    run = cached_run(tiny, quick_settings("tfidf"))
    notes = {
        "empty": " \n. 12",
        "long": tiny.documents[0].text * 50,
        "other": "Varón que acude por fiebre y tos.",
    }
    empty, long, other = predict(run, notes)
    assert empty["codes"] == [] and "no words" in empty["notice"] and "Only 150 tokens" in long["notice"]
    assert "language" in other["notice"] and not any(code["assigned"] for code in other["codes"])


def test_a_note_stays_text_in_the_terminal_and_the_page(tiny):
    notes = {"<b>\x1b[2J": "Discharge Diagnosis:\n<script>CHF</script> pneumonia"}
    predictions = predict(cached_run(tiny, quick_settings("tfidf")), notes)
    assert "\x1b" not in as_text(predictions, notes)
    assert "<script" not in as_page(predictions, notes) and "<b>" not in as_page(predictions, notes)


def test_the_page_holds_a_note_once_and_marks_evidence_that_overlaps():
    text, spans = "Pain in the <left> knee.", {"R52": (0, 4), "M25.562": (0, 23), "Z96.652": (12, 23)}
    codes = [
        {
            "code": code,
            "kind": "diagnosis",
            "title": "",
            "score": 0.5,
            "assigned": True,
            "withheld": "",
            "billable": None,
            "evidence": [{"start": start, "end": end}],
        }
        for code, (start, end) in spans.items()
    ]
    page = as_page([{"doc_id": "a", "system": "icd10", "codes": codes, "notice": ""}], {"a": text})
    (note,) = BeautifulSoup(page, "html.parser").select("pre")
    assert note.text == text
    for place, span in enumerate(spans.values()):
        assert "".join(mark.text for mark in note.select(f".code-{place}")) == text[slice(*span)]


def test_the_command_reads_files_folders_tables_and_standard_input(tiny, tmp_path):
    (tmp_path / "ward").mkdir()
    (tmp_path / "ward/one.txt").write_bytes("Fièvre and CHF\r\n".encode("cp1252"))
    (tmp_path / "two.txt").write_text("")
    (tmp_path / "table.csv").write_text('Text\n"CHF, HTN"\n')
    paths = [tmp_path / name for name in ("ward", "two.txt", "table.csv")]
    run = cached_run(tiny, quick_settings("tfidf"))
    result = icdbook(
        "predict", run.folder, *paths, "-", "--json", "--top=2", "--html", tmp_path / "page.html", input="CHF"
    )
    assert {prediction["doc_id"]: len(prediction["codes"]) for prediction in json.loads(result.stdout)} == {
        "one": 2,
        "two": 0,
        "table-1": 2,
        "stdin": 2,
    }
    assert (
        "Fièvre" in (tmp_path / "page.html").read_text(encoding="utf-8")
        and (tmp_path / "page.html").stat().st_mode & 0o077 == 0
    )
    with pytest.raises(UserError, match="same name"):
        read_new_notes([paths[0], tmp_path / "ward/one.txt"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.json", b'[{"doc_id": "a", "text": "CHF"}, {"doc_id": "b", "text": "Gout\\r\\n"}]'),
        ("notes.txt", b'doc_id\ttext\na\tCHF\nb\t"Gout\r\n"\n'),
        ("notes.csv.gz", gzip.compress(b'doc_id,text,code\na,CHF,428.0\na,CHF,401.9\nb,"Gout\r\n",274.9\n')),
    ],
)
def test_a_table_gives_each_note_as_it_stands_in_its_cell(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_new_notes([tmp_path / name]) == {"a": "CHF", "b": "Gout\r\n"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("note.docx", b"PK"),
        ("note.txt", gzip.compress(b"Heart failure, treated at home.")),
        ("note.txt", "Heart failure".encode("utf-16-le")),
        ("note.txt", rb"{\rtf1 Heart failure}"),
        ("notes.txt", b'[{"text": "CHF"}, {"text": "Gout"}]'),
        ("notes.txt", b"id\tnote\n1\tCHF\n2\tGout\n"),
    ],
)
def test_what_is_not_one_plain_note_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=r"not plain text|looks like a table"):
        read_new_notes([tmp_path / name])


@pytest.mark.parametrize("model", ["tfidf", "discnet-re", "evidence"])
def test_line_ends_and_accents_change_no_score_and_spans_follow_them(tiny, model):
    clean = "Fièvre à Noël.\n\n" + tiny.split("dev")[0].text
    given = unicodedata.normalize("NFD", clean).replace("\n", "\r\n")
    run = cached_run(tiny, quick_settings(model))

    def quoted(text):
        return [
            (
                code["code"],
                code["score"],
                [text[span["start"] : span["end"]].split() for span in code["evidence"]],
            )
            for code in predict(run, {"a": text})[0]["codes"]
        ]

    assert unicodedata.normalize("NFC", str(quoted(given))) == str(quoted(clean))
    spans = run.coder.explain(given, ["401.9"]).spans
    assert given[slice(*spans[0])] == "Fie\u0300vre"


def test_a_prediction_names_its_system_and_kinds_and_counts_what_top_hides(tiny):
    run, notes = cached_run(tiny, quick_settings("tfidf", max_tokens=4500)), {"a": tiny.documents[0].text}
    (every,), (best,) = predict(run, notes, top=len(tiny.labels)), predict(run, notes, top=1)
    kinds = {code["code"]: code["kind"] for code in every["codes"]}
    assert (every["system"], kinds["401.9"], kinds["38.93"]) == ("icd9", "diagnosis", "procedure")
    hidden = sum(code["assigned"] for code in every["codes"]) - 1
    assert not every["notice"] and best["notice"].endswith(f"not among the 1 listed: {hidden}.")
