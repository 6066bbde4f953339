import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.codes import CodeError, Icd9, Icd10, IcdO
from data_prep.codes.icd10 import CMS_LIST
from data_prep.codes.icd10_editions import who_edition
from data_prep.codes.retired_procedures import retired_titles
from data_prep.codes.system import cms_titles
from data_prep.readers.icd_codes import split_text

ICD9, ICD10 = Icd9(), Icd10()


@pytest.mark.parametrize(
    ("system", "written", "kind", "normal"),
    [
        (ICD9, "4280", "diagnosis", "428.0"),
        (ICD9, "4280", None, "428.0"),
        (ICD9, "0331", "procedure", "03.31"),
        (ICD9, "0331", "diagnosis", "033.1"),
        (ICD9, " v1582", None, "V15.82"),
        (ICD9, "e8788", None, "E878.8"),
        (ICD9, "486", None, "486"),
        (ICD9, "311.", None, "311"),
        (ICD9, "966", "procedure", "96.6"),
        (ICD10, "n390", None, "N39.0"),
        (ICD10, "s2249xa", None, "S22.49XA"),
        (ICD10, "H401110", None, "H40.1110"),
        (ICD10, "bw03zzz", None, "BW03ZZZ"),
        (ICD10, "B2111ZZ", None, "B2111ZZ"),
        (ICD10, "B200", "procedure", "B200"),
        (ICD10, "B201", "diagnosis", "B20.1"),
        (IcdO(), "8000/6/h", None, "8000/6/H"),
    ],
)
def test_normal_form(system, written, kind, normal):
    assert system.normalise(written, kind) == normal


def test_an_undotted_code_of_both_kinds_is_refused():
    with pytest.raises(CodeError, match=r"diagnosis 033\.1 or the procedure 03\.31"):
        ICD9.normalise("0331")


@pytest.mark.parametrize("system", [ICD9, ICD10, IcdO()])
@given(text=st.text("0123456789.VEBZ/٣ ", max_size=8))
def test_any_text_is_refused_or_becomes_a_code_with_a_place(system, text):
    try:
        code = system.normalise(text)
    except CodeError:
        return
    assert code.isascii() and code.replace(".", "") == text.strip().replace(".", "")
    assert all(node.id for node in system.ancestors(code))
    assert isinstance(system.title(code), str)


def test_no_billable_diagnosis_collides_with_a_procedure():
    codes = ICD9.billable()
    assert len(set(codes)) == len(codes) == 14_567 + 3_882


@pytest.mark.parametrize(
    ("system", "code", "ancestors"),
    [
        (ICD9, "425.11", ["425", "420-429", "390-459"]),
        (ICD9, "E878.8", ["E878", "E878-E879", "E000-E999"]),
        (ICD9, "36.15", ["36", "35-39", "00-99"]),
        (ICD10, "N39.0", ["N39", "N30-N39", "chapter 14"]),
        (ICD10, "B2111ZZ", ["PCS B21", "PCS B2", "PCS B"]),
        (ICD10, "U99.9", ["U99", "U99", "chapter 22"]),
        (ICD10, "I64", ["I64", "I60-I69", "chapter 9"]),
        (ICD10, "E14.9", ["E14", "E08-E13", "chapter 4"]),
        (ICD10, "B24", ["B24", "B20", "chapter 1"]),
        (ICD10, "F00.1", ["F00", "F01-F09", "chapter 5"]),
        (ICD10, "X60", ["X60", "X71-X83", "chapter 20"]),
        (ICD10, "X44", ["X44", "X40-X49", "chapter 20"]),
        (ICD10, "J00-J06", ["J00-J06", "J00-J06", "chapter 10"]),
        (ICD10, "J00-J99", ["J00-J99", "J00-J99", "chapter 10"]),
        (ICD10, "S22.3.0", ["S22", "S20-S29", "chapter 19"]),
        (IcdO(), "8041/3", ["8041", "804", "80"]),
    ],
)
def test_ancestors(system, code, ancestors):
    assert [node.id for node in system.ancestors(code)] == ancestors


def test_titles_of_whole_codes_and_of_their_beginnings():
    assert ICD9.title("428.0") == "Congestive heart failure, unspecified"
    assert ICD9.title("719.70") == ICD9.title("719.7") == "Difficulty in walking"
    assert ICD10.title("0TTB").startswith("Resection of Bladder")
    assert ICD10.title("U99.9") == ""


def test_icd9_agrees_with_the_government_tables(outside_data):
    table = pd.read_csv(outside_data / "icd9cm/categories.csv", dtype=str)
    places = [ICD9.ancestors(row.category + ".0") for row in table.itertuples()]
    blocks = [block.id if block.id[:2] != block.id[3:] else block.id[:2] for _, block, _ in places]
    differing = table[table.block != blocks]
    assert set(differing.system) == {"dx"} and len(differing) <= 64
    codes = pd.read_csv(outside_data / "icd9cm/codes.csv.gz", dtype=str)
    assert all(ICD9.title(code) for code in codes.code[codes.billable_first_fy.notna()])


def test_icd10_agrees_with_the_government_tables(outside_data):
    table = pd.read_csv(outside_data / "icd10/cm_categories.csv", dtype=str)
    agrees = [ICD10.ancestors(row.category)[1].id == row.block for row in table.itertuples()]
    assert sum(agrees) > 0.995 * len(table)
    for file, procedures in [("cm_codes.csv.gz", False), ("pcs_codes.csv.gz", True)]:
        codes = [
            code
            for code in pd.read_csv(outside_data / "icd10" / file, dtype=str).iloc[:, 0]
            if len(code) == 7
        ]
        assert {ICD10.kind(ICD10.normalise(code)) == "procedure" for code in codes} == {procedures}


@pytest.mark.parametrize(
    ("written", "normal"),
    {
        "qa00101": "QA0.0101",
        "A17.0†": "A17.0",
        "G01*": "G01",
        "I64.-": "I64",
        "J81–": "J81",
        "I10X": "I10",
        "J90.X": "J90",
        "C73X": "C73",
        "B24X": "B24",
        "M45X9": "M45.9",
        "J09X1": "J09.X1",
        "W19.XXX": "W19.XXX",
    }.items(),
)
def test_decorations_are_dropped_and_a_real_x_is_kept(written, normal):
    assert ICD10.normalise(written) == normal and ICD10.title(normal)


def test_a_retired_code_has_its_own_title_and_an_invented_one_has_none():
    assert ICD10.title("0BQS4ZZ") == "Repair Left Diaphragm, Percutaneous Endoscopic Approach"
    assert ICD10.title("I64").startswith("Stroke") and ICD10.title("T81.4XXA").endswith("initial encounter")
    assert not any(map(ICD10.title, ["I10.99", "M81.403", "V15.82", "0BQY4ZZ"])) and not ICD9.title("401.77")


def test_every_code_of_the_government_tables_is_known(outside_data):
    procedures = pd.read_csv(outside_data / "icd10/pcs_codes.csv.gz", dtype=str, index_col=0)["title"]
    living = cms_titles(CMS_LIST.format("pcs"))
    assert retired_titles(living) == {
        code: title for code, title in procedures.items() if len(code) == 7 and code not in living
    }
    diagnoses = pd.read_csv(outside_data / "icd10/cm_codes.csv.gz", dtype=str).iloc[:, 0]
    normal = [ICD10.normalise(code, "diagnosis") for code in diagnoses]
    assert all(map(ICD10.title, normal)) and [code.replace(".", "") for code in normal] == list(diagnoses)


@pytest.mark.parametrize(
    ("cell", "codes", "titles_start"),
    [
        ("j00–j06", ["J00-J06"], "Acute upper"),
        ("J00 - J06", ["J00-J06"], "Acute upper"),
        ("I10 - J45", ["I10", "J45"], "Essential"),
        ("S22.3.0", ["S22.3.0"], "Fracture of one rib"),
        ("R53.+0", ["R53.+0"], "Malaise"),
        ("A17.0+G01", ["A17.0", "G01"], "Tuberculous"),
        ("M17.1 R; M17.1R", ["M17.1R", "M17.1R"], "Unilateral"),
        ("M17.1 G L", ["M17.1GL"], "Unilateral"),
        ("I64.- V, I64V", ["I64.V", "I64.V"], "Stroke"),
        ("F32 A F32.A", ["F32.-A", "F32.A"], "Depressive episode"),
        ("К29.5", ["K29.5"], "Unspecified chronic gastritis"),  # With a Cyrillic letter.
    ],
)
def test_codes_of_other_editions(cell, codes, titles_start):
    assert [ICD10.normalise(text) for text in split_text(cell)] == codes
    assert ICD10.title(codes[0]).startswith(titles_start)
    assert all(ICD10.normalise(code) == code and ICD10.kind(code) == "diagnosis" for code in codes)


def test_every_code_of_the_who_has_a_title_and_a_chapter():
    codes = [
        ICD10.normalise(code, "diagnosis") for code in [*who_edition().titles, *who_edition().block_titles]
    ]
    assert len(codes) > 12_000 and all(map(ICD10.title, codes))
    assert all(ICD10.ancestors(code)[2].id.startswith("chapter") for code in codes)
