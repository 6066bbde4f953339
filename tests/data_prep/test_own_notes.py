import csv
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpora import load_corpus
from data_prep.corpus import SPLITS, Document
from data_prep.errors import UserError
from data_prep.prepared import write_prepared
from data_prep.readers import icd_codes
from data_prep.readers.text_files import decode
from data_prep.splits import leak_notices, split_by_patient

NOTES = pd.DataFrame(
    {
        "doc_id": ["007", "b", "c", "d"],
        "patient_id": ["1", "1", "2", "3"],
        "split": ["train", "train", "dev", "test"],
        "text": ['Fièvre; "sepsis", at 38°C\nSecond line', "Año\tdos | tres", "NA", "Plain – note"],
        "codes": ["038.9;250.00", "V15.82;38.93", "486", "E878.8;428.0"],
    }
)
EXPECTED = [
    (row.doc_id, row.patient_id, row.split, row.text, tuple(sorted(row.codes.split(";"))))
    for row in NOTES.itertuples()
]


def content(path, **options):
    return [
        (document.doc_id, document.patient_id, document.split, document.text, document.codes)
        for document in load_corpus(path, **options).documents
    ]


def as_csv(table=NOTES, **options):
    return table.to_csv(index=False, **options)


def recoded(change):
    return as_csv(NOTES.assign(codes=NOTES.codes.map(change))).encode()


SAVED = {
    "clean": as_csv().encode(),
    "byte-order mark": as_csv().encode("utf-8-sig"),
    "windows": as_csv().replace("\n", "\r\n").encode("cp1252"),
    "old mac": as_csv().replace("\n", "\r").encode(),
    "unicode text": as_csv(sep="\t").encode("utf-16"),
    "semicolons": as_csv(sep=";").encode(),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL).encode(),
    "header": as_csv(header=["Doc ID", " PATIENT-ID", "Split ", "Text", " Codes "]).encode(),
    "empty rows": ("\n,,,,\n" + as_csv().replace("\nc,", "\n\n,,,,\nc,") + "\n\n").encode(),
    "title": ("Coded notes, ward 4; export\n\n" + as_csv(sep=";")).encode(),
    "index column": NOTES.to_csv().encode(),
    "split names": as_csv(NOTES.assign(split=["Train", "training", "Validation ", "TEST"])).encode(),
    "lower case": recoded(str.lower),
    "commas": recoded(lambda cell: cell.replace(";", ", ")),
    "bars": recoded(lambda cell: cell.replace(";", "|") + "|"),
    "spaces": recoded(lambda cell: cell.replace(";", " ")),
    "python lists": recoded(lambda cell: str(cell.split(";"))),
    "undotted": recoded(
        lambda cell: cell.replace("250.00", "25000").replace("V15.", "V15").replace("E878.", "E878")
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_file_as_people_save_it(tmp_path, form):
    (tmp_path / "notes.CSV").write_bytes(SAVED[form])
    assert content(tmp_path / "notes.CSV") == EXPECTED


@given(text=st.text())
def test_utf8_is_never_taken_for_another_encoding(text):
    assert decode(f"Note {text}".encode()) == f"Note {text}"


def test_the_other_formats(tmp_path):
    listed = NOTES.assign(codes=NOTES.codes.str.split(";"), patient_id=NOTES.patient_id.astype(float))
    listed.to_parquet(tmp_path / "notes.parquet")
    listed.to_json(tmp_path / "notes.jsonl", orient="records", lines=True)
    with pd.ExcelWriter(tmp_path / "notes.xlsx") as book:
        pd.DataFrame(["About this export"]).to_excel(book, sheet_name="About")
        NOTES.to_excel(book, sheet_name="Notes", startrow=2, startcol=1, index=False)
    prepared = write_prepared(load_corpus(tmp_path / "notes.xlsx"), tmp_path / "prepared")
    for path in [*tmp_path.glob("notes.*"), prepared]:
        assert content(path) == EXPECTED


@given(
    texts=st.lists(st.text('ab é,;"|\t\n', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "property.csv"
    pd.DataFrame({"text": texts, "codes": "I10"}).to_csv(path, sep=separator, index=False)
    assert [document.text for document in load_corpus(path).documents] == texts


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "SECRET,401.9\nSECRET,0331",
            r"Row 3: code 1 of 1 could be the diagnosis 033\.1 or the procedure 03\.31",
        ),
        ("SECRET,401.9\nSECRET,38.9", r"Row 3: .* looks like 038\.9 after a spreadsheet"),
        ("SECRET,401.9\nSECRET,428", r"Row 3: .* looks like 428\.0 after a spreadsheet"),
        ("SECRET,4280\nSECRET,331", r"Row 3: .* looks like 0331"),
        ("SECRET,4280;412", r"code 2 of 2 could be the diagnosis 412 or the procedure 41\.2"),
        ("SECRET,250.0", r"Row 2: .* looks like 250\.00"),
        ("SECRET,401.9\nSECRET,401.9 SECRET", "Row 3: code 2 of 2 is not an ICD-9-CM code"),
        ("SECRET,401.9\n,401.9", "Row 3 has no text"),
        ("SECRET, unquoted,401.9", "Row 2 has more cells"),
        ("SECRET\nsecond line,401.9", "Row 2 ends before its codes"),
        ('SECRET,401.9\n"SECRET,401.9\nlost,428.0', "Row 3 has a quote"),
        ("SECRET,401.9\nSECRET,I10", "both ICD-9 and ICD-10"),
        ("SECRET,V15.82", "do not show which system"),
        ("", "no notes"),
        ("SECRET" * 200_000 + ",401.9", "Row 2: the note is over the limit"),
        ("SECRET," + "401.9 " * 1001, "Row 2 is over the limit"),
    ],
    ids=range(16),
)
def test_a_doubtful_row_is_named_and_never_quoted(tmp_path, rows, message):
    (tmp_path / "notes.csv").write_text(f"text,codes\n{rows}\n")
    with pytest.raises(UserError, match=message) as error:
        load_corpus(tmp_path / "notes.csv")
    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"codes": [401.9, "486", "486", "486"]}, "Row 2: a code is stored as a number"),
        ({"doc_id": ["a", "b", "a", "d"]}, "Rows 2 and 4 have the same doc_id"),
        ({"patient_id": ["1", None, "2", "3"]}, "Row 3 has no patient_id"),
        ({"split": ["train", "train", "holdout", "test"]}, "Row 4: the split must be"),
        ({"text": ["x" * 32_767, "b", "c", "d"]}, "Row 2: .* probably cut"),
    ],
)
def test_doubtful_cells_in_a_workbook(tmp_path, change, message):
    NOTES.assign(**change).to_excel(tmp_path / "notes.xlsx", index=False)
    with pytest.raises(UserError, match=message):
        load_corpus(tmp_path / "notes.xlsx")


@pytest.mark.parametrize("name", ["notes.csv", "notes.xlsx", "notes.parquet", "notes.jsonl", "notes.doc"])
def test_a_file_that_is_no_table(tmp_path, name):
    (tmp_path / name).write_text("SECRET history of the patient")
    with pytest.raises(UserError) as error:
        load_corpus(tmp_path / name)
    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("cells", "system", "last"),
    [
        (["401.9", "412"], None, "412"),  # In a dotted file a procedure would have its dot.
        (["428;401", "250"], None, "250"),  # Only categories.
        (["780.6;401.9", "780.6"], None, "780.6"),  # The same code survived as text elsewhere.
        (["038.9", "780.6"], None, "780.6"),  # A zero survived, so no spreadsheet was at work.
        (["401.9", "780.6;"], None, "780.6"),
        (["4280", "4019"], "icd9-dx", "401.9"),
    ],
)
def test_the_rest_of_the_file_can_settle_a_doubtful_code(tmp_path, cells, system, last):
    pd.DataFrame({"text": ["a", "b"], "codes": cells}).to_csv(tmp_path / "notes.csv", index=False)
    assert load_corpus(tmp_path / "notes.csv", system=system).documents[-1].codes == (last,)


def test_too_many_labels_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(icd_codes, "MOST_LABELS", 6)
    (tmp_path / "notes.csv").write_text(as_csv())
    with pytest.raises(UserError, match="limit of 6 distinct codes"):
        load_corpus(tmp_path / "notes.csv")


def test_uncoded_notes_are_kept_and_leaks_are_reported(tmp_path):
    rows = [("1", "train", "Same  note", "I10"), ("1", "dev", "Other", ""), ("2", "test", "same note", "i10")]
    path = tmp_path / "notes.jsonl"
    path.write_text(
        "\n".join(
            json.dumps(dict(zip(["patient_id", "split", "text", "codes"], row, strict=True))) for row in rows
        )
    )
    corpus = load_corpus(path)
    assert [document.codes for document in corpus.documents] == [("I10",), (), ("I10",)]
    told = " ".join(corpus.notices)
    assert (
        "none: 1." in told
        and "Patients in more than one split: 1." in told
        and "texts in more than one split: 1." in told
    )
    assert not leak_notices(load_corpus(path, split="patient").documents)


@given(pairs=st.lists(st.tuples(st.integers(0, 20), st.integers(0, 60)), min_size=1, max_size=40))
def test_a_patient_split_never_leaks_and_ignores_order(pairs):
    documents = [
        Document(str(row), str(patient), "", f"note {text}", ()) for row, (patient, text) in enumerate(pairs)
    ]
    split = split_by_patient(documents)
    assert not leak_notices(split) and {document.split for document in split} <= set(SPLITS)
    assert split == split_by_patient(documents[::-1])[::-1]
