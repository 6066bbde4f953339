"""The shapes that exports have, and what is said about their codes."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.prepared import write_prepared
from data_prep.readers.text_files import decode

EXPECTED = [("Gout and HTN", ("I10", "M10.9")), ("Asthma", ("J45.909",))]


def read(tmp_path, content, name="notes.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_corpus(tmp_path / name, **options)


def notes_of(corpus):
    return [(document.text, document.codes) for document in corpus.documents]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("text,code\nGout and HTN,I10\nAsthma,J45.909\nGout and HTN,M10.9\n", {}),
        ("doc_id,text,codes\na,Gout and HTN,I10\na,,M10.9\nb,Asthma,J45.909\na,Gout and HTN,I10\n", {}),
        ("text,codes,Codes 2,codes.3\nGout and HTN,I10,,M10.9\nAsthma,J45.909,-,NA\n", {}),
        ("text,codes,codes\nGout and HTN,I10,M10.9\nAsthma,J45.909,\n", {}),
        ("code1,code2,text\nI10,M10.9,Gout and HTN\n,J45.909,Asthma\n", {}),
        ("text,codes,code\nGout and HTN,I10† (M10.9*),W4\nAsthma,J45.909,W5\n", {}),
        (
            "Note;DX1;DX2\nGout and HTN;I10;M10.9\nAsthma;J45.909;\n",
            {"text_column": "note", "codes_column": "dx"},
        ),
        ("text,Main,Others\nGout and HTN,I10,M10.9\nAsthma,J45.909,\n", {"codes_column": "Main,Others"}),
    ],
)
def test_every_shape_gives_the_same_notes(tmp_path, content, options):
    assert notes_of(read(tmp_path, content, **options)) == EXPECTED


@given(
    st.lists(st.sets(st.sampled_from(["I10", "E11.9", "J18.9"]), min_size=1), min_size=1, max_size=5),
    st.randoms(),
)
def test_a_row_for_each_code_in_any_order_loses_none(tmp_path_factory, lists, random):
    rows = [f"note {number},{code}\n" for number, codes in enumerate(lists) for code in sorted(codes)]
    random.shuffle(rows)
    found = dict(notes_of(read(tmp_path_factory.getbasetemp(), "text,codes\n" + "".join(rows))))
    assert found == {f"note {number}": tuple(sorted(codes)) for number, codes in enumerate(lists)}


def test_one_text_for_two_patients_or_with_two_lists_stays_two_notes(tmp_path):
    assert len(read(tmp_path, "patient_id,text,codes\n1,Same,I10\n2,Same,E11.9\n").documents) == 2
    corpus = read(tmp_path, "text,codes\nSame,I10;J18.9\nSame,E11.9\n")
    assert len(corpus.documents) == 2 and "kept as separate notes" in corpus.notices[0]


def test_json_arrays_and_gzipped_tables(tmp_path):
    records = json.dumps([{"text": text, "codes": codes} for text, codes in EXPECTED], indent=1).encode()
    assert notes_of(read(tmp_path, records, "notes.json")) == EXPECTED
    assert notes_of(read(tmp_path, gzip.compress(records), "notes.json.gz")) == EXPECTED
    with pytest.raises(UserError, match="cut short"):
        read(tmp_path, gzip.compress(records)[:-9], "notes.json.gz")


def test_a_sheet_without_a_header_is_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "notes.xlsx") as book:
        pd.DataFrame({"text": ["Gout"], "codes": ["M10.9"]}).to_excel(book, sheet_name="May", index=False)
        pd.DataFrame([["Asthma", "J45"]]).to_excel(book, sheet_name="June", index=False, header=False)
    with pytest.raises(UserError, match="more rows on the sheet 'June'"):
        load_corpus(tmp_path / "notes.xlsx")


def test_a_stray_byte_spoils_no_other_character():
    assert decode("Neumonía, ".encode() + "39°C, año".encode("cp1252")) == "Neumonía, 39°C, año"


def test_half_a_character_is_named_by_its_row(tmp_path):
    with pytest.raises(UserError, match=r"Row 2 .* half of a character"):
        read(tmp_path, '{"text": "a", "codes": "I10"}\n{"text": "b \\ud83d", "codes": "I10"}', "notes.jsonl")


def test_all_bad_codes_are_reported_at_once(tmp_path):
    with pytest.raises(UserError) as error:
        read(tmp_path, "text,codes\na,I10;SECRET\nb,I10\nc,J06-J00\nd,SECRET\n")
    heading, first, second = str(error.value).splitlines()
    assert "2 things to mend" in heading and "Row 4: code 1 of 1" in second and "SECRET" not in first
    assert "Row 2: code 2 of 2" in first and "again in row 5" in first


def test_codes_of_no_edition_of_the_other_system_and_of_unread_columns_are_told(tmp_path):
    told = " ".join(read(tmp_path, "text,codes,also,age\na,I10.99,J18.9,250\nb,V15.82;I10,,486\n").notices)
    assert "no known edition, kept without a title: 2, in rows 2, 3." in told
    assert "valid in ICD-9: 1, in row 3." in told and "were not read: also." in told


def test_a_prepared_corpus_keeps_its_codes_as_they_are(tmp_path, outside_data):
    corpus = load_corpus("codiesp-p")
    again = load_corpus(write_prepared(corpus, tmp_path / "prepared"))
    assert [document.codes for document in again.documents] == [
        document.codes for document in corpus.documents
    ]
