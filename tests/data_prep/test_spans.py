"""Evidence from a column of spans, and from a folder in brat's format."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.prepared import write_prepared
from data_prep.readers.own_corpus import own_document
from data_prep.readers.spans import Mark, Placer
from data_prep.text.tidy import Tidied

TEXT = " Cafe\u0301.\r\nHigh blood pressure, and gout."
EXPECTED = [("I10", "High pressure"), ("M10.9", "gout")]
ANNOTATIONS = (
    "T1\tDisease 9 13;20 28\tHigh pressure\nN1\tReference T1 ICD10:I10\tHypertension\n#1\tAnnotatorNotes T1\tnot sure\n"
    "T2\tDisease 34 38\tgout\n#2\tAnnotatorNotes T2\tm109\nA1\tChronic T2\nT3\tPlace 1 6\tCafe\u0301\n"
)
OBJECTS = [
    {"code": "I10", "spans": [[9, 13], [20, 28]]},
    {"code": "M10.9", "start": 34, "end": 38, "text": "gout"},
]


def quoted(note):
    return [
        (mark.code, " ".join(note.text[start:end] for start, end in mark.spans)) for mark in note.evidence
    ]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


@pytest.mark.parametrize(
    "cell", ["I10 9 13 20 28; m10.9 34 38", "I10:9-13,20-28|M109:34-38", json.dumps(OBJECTS), str(OBJECTS)]
)
@pytest.mark.parametrize("columns", [{"codes": "I10 M10.9"}, {}])
def test_a_column_of_spans(tmp_path, cell, columns):
    pd.DataFrame({"text": [TEXT], "spans": cell, **columns}).to_csv(tmp_path / "notes.csv")
    corpus = load_corpus(tmp_path / "notes.csv")
    again = load_corpus(write_prepared(corpus, tmp_path / "prepared"))
    assert quoted(corpus.documents[0]) == EXPECTED and corpus.documents[0].codes == ("I10", "M10.9")
    assert again.key == corpus.key


@given(
    st.text("ab \r\n\xa0", max_size=8),
    st.sampled_from(["word", "e\u0301te\u0301", "a\r\nb"]),
    st.text("b \r\n", max_size=4),
)
def test_a_span_keeps_its_words_when_the_note_is_tidied(before, word, after):
    note = before + word + after
    ((start, end),) = Placer(note)(Mark("", ((len(before), len(before + word)),), word))
    assert own_document("", "", "", note).text[start:end] == Tidied(word).text


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("I10 SECRET", "Row 2: the spans can't be read"),
        ('[{"code": "I10", "start": 3}]', "Row 2: the spans can't be read"),
        ("I10 0 4; I10 30 99", "do not match their note's text: 1 of 2, at row 2, span 2"),
        ('[["I10", 0, 4, "SECRET"]]', "do not match"),
        ("I10 10 14", "1 of 1 spans start or end inside a word"),
        ("SECRET 0 4", "Row 2: code 1 of 1 is not an ICD-10"),
    ],
)
def test_bad_spans_are_named_and_never_quoted(tmp_path, cell, message):
    pd.DataFrame({"text": [TEXT], "codes": "I10", "spans": cell}).to_csv(tmp_path / "notes.csv")
    with pytest.raises(UserError, match=message) as error:
        load_corpus(tmp_path / "notes.csv")
    assert "SECRET" not in str(error.value)


def test_a_brat_folder_with_splits(tmp_path):
    files = {"train/a.txt": TEXT, "train/a.ann": ANNOTATIONS, "Dev set/b.txt": "Well.", "Dev set/b.ann": ""}
    corpus = load_corpus(write(tmp_path, files | {"README.txt": "About", "train/._a.ann": "\0"}))
    dev, train = corpus.documents
    assert (train.doc_id, train.split, dev.split, dev.codes) == ("a", "train", "dev", ())
    assert quoted(train) == EXPECTED
    told = " ".join(corpus.notices)
    assert "no .ann file, not read: 1." in told and "Mentions with no code, not used: 1." in told


def test_line_ends_that_changed_after_marking_do_no_harm(tmp_path):
    corpus = load_corpus(
        write(tmp_path, {"a.txt": TEXT.replace("\r", ""), "a.ann": ANNOTATIONS.replace("\n", "\r\n")})
    )
    assert quoted(corpus.documents[0]) == EXPECTED


def test_a_rare_mismatch_is_reported_and_its_code_kept(tmp_path):
    files = {
        f"{name}{ending}": text
        for name in "abcdef"
        for ending, text in {".txt": TEXT, ".ann": ANNOTATIONS}.items()
    }
    corpus = load_corpus(write(tmp_path, files | {"f.ann": ANNOTATIONS.replace("34 38", "30 34")}))
    assert quoted(corpus.documents[-1]) == EXPECTED[:1] and corpus.documents[-1].codes == ("I10", "M10.9")
    assert "do not match their note's text, left out though their codes are kept: 1." in corpus.notices[0]
    assert corpus.details == ("The spans that do not match are at f.ann, line 5.",)


def test_one_message_names_all_that_is_wrong_with_a_folder(tmp_path):
    bad = "T1\tDisease 0 4\tSECRET\nN1\tReference T1 ICD10:I10\n#1\tAnnotatorNotes T9\tQ1\nSECRET words\n"
    files = {
        "train/a.txt": TEXT,
        "train/a.ann": bad,
        "train/b.ann": "",
        "more/c.txt": "Well.",
        "more/c.ann": "",
    }
    with pytest.raises(UserError) as error:
        load_corpus(write(tmp_path, files))
    for cause in (
        "train/b.ann has no .txt",
        "'more' has notes that are not in train",
        "train/a.ann, line 4, is not in brat's format",
        "train/a.ann, line 3, gives a code to a mention",
        "train/a.ann, line 3: code 1 of 1 is not an ICD-10",
        "1 of 2, at train/a.ann, line 2",
    ):
        assert cause in str(error.value)
    assert "SECRET" not in str(error.value)


def test_normalisations_to_two_lists_need_a_choice(tmp_path):
    write(tmp_path, {"a.txt": TEXT, "a.ann": ANNOTATIONS + "N2\tReference T2 SCT:90560007\tGout\n"})
    with pytest.raises(UserError, match="are to: ICD10, SCT"):
        load_corpus(tmp_path)
    assert load_corpus(tmp_path, system="other", codes_column="sct").documents[0].codes == ("90560007",)


@pytest.mark.parametrize("name", ["codiesp-p", "cantemist"])
def test_a_prepared_corpus_is_whole(outside_data, tmp_path, name):
    corpus = load_corpus(name)
    again = load_corpus(write_prepared(corpus, tmp_path / "prepared"))
    assert again.background == corpus.background and again.system.edition() == corpus.system.edition()
    for first, second in zip(corpus.documents, again.documents, strict=True):
        assert [(code, Tidied(text).text.strip()) for code, text in quoted(first)] == [
            (code, text.strip()) for code, text in quoted(second)
        ]
