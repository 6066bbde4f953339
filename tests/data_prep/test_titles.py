"""A user's own titles, and code systems that are not ICD."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.prepared import write_prepared
from data_prep.readers import titles as reader

TREE = """code,title,parent
root,All,
heart,Сердце,root
hf,Недостаточность,heart
hf,ХСН,
hf.left,Левая,hf
0100,Zero,
"""


def corpus_of(folder, cells, titles=None, **options):
    pd.DataFrame({"text": [f"Note {row}" for row in range(len(cells))], "codes": cells}).to_csv(
        folder / "notes.csv"
    )
    if titles is not None:
        (folder / "titles.csv").write_text(titles, encoding="utf-8")
    return load_corpus(folder / "notes.csv", titles=titles and folder / "titles.csv", **options)


def test_a_table_gives_titles_other_names_and_a_tree(tmp_path):
    corpus = corpus_of(tmp_path, ["HF.LEFT;heart", "0100", "new"], TREE, system="other")
    assert [note.codes for note in corpus.documents] == [("heart", "hf.left"), ("0100",), ("new",)]
    assert corpus.system.wordings("hf") == ["Недостаточность", "ХСН"]
    assert corpus.system.lineage("hf.left") == ["hf.left", "hf", "heart", "root"]
    assert corpus.system.lineage("heart") == ["heart", "root", "root", "root"]
    assert corpus.system.lineage("new") == ["new"] * 4
    assert "not in the titles, kept without one: 1, in row 4" in " ".join(corpus.notices)
    assert (
        load_corpus(write_prepared(corpus, tmp_path / "prepared").parent).system.edition()
        == corpus.system.edition()
    )


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("99213 0001F", ["0001F", "99213"]),
        ("Heart failure; type 2 diabetes", ["Heart failure", "type 2 diabetes"]),
        ("2C25.Z&XH1234/5A11|G33..", ["2C25.Z&XH1234/5A11", "G33.."]),
        ("['a b', 'c']", ["a b", "c"]),
        ("h33;H33", ["H33", "h33"]),
        ("NA", []),
    ],
)
def test_other_codes_stay_as_written(tmp_path, cell, codes):
    assert list(corpus_of(tmp_path, [cell, "x"], system="other").documents[0].codes) == codes


@given(st.lists(st.text("abAB01.+*/&-_:é", min_size=2, max_size=6).map("x{}".format), min_size=1, max_size=4))
def test_any_code_survives(tmp_path_factory, codes):
    corpus = corpus_of(tmp_path_factory.getbasetemp(), [";".join(codes)], system="other")
    assert set(corpus.documents[0].codes) == set(codes)


def test_whole_numbers_are_codes_of_another_system(tmp_path):
    pd.DataFrame({"text": ["a", "b"], "codes": [84114007, None]}).to_excel(tmp_path / "notes.xlsx")
    pd.DataFrame({"id": [84114007], "term": ["Heart failure"]}).to_parquet(tmp_path / "titles.parquet")
    options = {"titles": tmp_path / "titles.parquet", "columns": "code=id, title=Term"}
    corpus = load_corpus(tmp_path / "notes.xlsx", system="other", **options)
    assert corpus.documents[0].codes == ("84114007",) and corpus.system.title("84114007") == "Heart failure"


@pytest.mark.parametrize(
    ("cell", "titles", "message"),
    [
        ("ANX DEP", None, "Row 2: a cell could be one code with spaces in it, or several"),
        ("1.23457E+11", None, "Row 2: a code was made a rounded number"),
        ("100", TREE, "Row 2: a code has other leading zeros"),
        ("a", "code,name\na,A\n", "In the titles: .* needs a header"),
        ("a", "code,title\n", "no titles"),
    ],
)
def test_what_could_be_read_two_ways_is_refused(tmp_path, cell, titles, message):
    with pytest.raises(UserError, match=message):
        corpus_of(tmp_path, [cell], titles, system="other")


def test_one_message_names_every_cause(tmp_path):
    (tmp_path / "titles.csv").write_text(f"code,title,parent\na,A,b\nb,B,a\n,No code,\nc,{'long ' * 300},\n")
    (tmp_path / "notes.csv").write_text(
        "text,codes,split\n,a,train\n,a,train\nSECRET,a,later\nSECRET,1.2E+11,dev\n"
    )
    with pytest.raises(UserError) as error:
        load_corpus(tmp_path / "notes.csv", system="other", titles=tmp_path / "titles.csv")
    for cause in (
        "Row 2 has no text. Fill it in or delete the row. The same goes for row 3.",
        "Row 4: the split must be",
        "Row 5: a code was made a rounded number",
        "Row 2 of the titles puts a code under itself",
        "Row 4 of the titles has no code",
        "Row 5 of the titles is over the limit",
    ):
        assert cause in str(error.value)
    assert "SECRET" not in str(error.value)


def test_too_many_titles_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MOST_ROWS", 3)
    with pytest.raises(UserError, match="limit of 3 rows"):
        corpus_of(tmp_path, ["hf"], TREE, system="other")


def test_icd_keeps_its_tree_and_takes_the_titles(tmp_path):
    titles = (
        "Code;Title;Parent\nIX;Глава;\ni21.0;Передний;I10\nI210;ОИМ;\nJ00-J06;ОРВИ;\nS22.3;Перелом ребра;\n"
    )
    corpus = corpus_of(tmp_path, ["I21.0 I21.4", "J00-J06;S22.3.0"], titles)
    system = corpus.system
    assert system.wordings("I21.0") == ["Передний", "ОИМ"] and system.lineage("I21.0")[1:3] == [
        "I21",
        "I20-I25",
    ]
    assert (system.title("J00-J06"), system.title("S22.3.0")) == ("ОРВИ", "Перелом ребра")
    assert system.title("I21.4").startswith("Non-ST")  # Not its one listed sibling's.
    told = " ".join(corpus.notices)
    assert "not used: 1, in row 2" in told and "keep their English ones: 1, in row 2" in told
    assert load_corpus(write_prepared(corpus, tmp_path / "prepared")).key == corpus.key


def test_codes_that_are_not_icd_point_to_the_option(tmp_path):
    with pytest.raises(UserError, match="--system other"):
        corpus_of(tmp_path, ["84114007", "38341003"])
    with pytest.raises(UserError, match=r"Row 2 of the titles: .* looks like 038\.9"):
        corpus_of(tmp_path, ["038.9"], "code,title\n38.9,Sepsis\n")


def test_any_column_can_have_another_name(tmp_path):
    (tmp_path / "notes.csv").write_text("Visit,MRN,Set,text,codes\nv1,p1,train,a,I10\nv2,p1,test,b,I10\n")
    corpus = load_corpus(tmp_path / "notes.csv", columns="doc_id=visit,patient_id=MRN,split=set")
    assert [(note.doc_id, note.patient_id, note.split) for note in corpus.documents] == [
        ("v1", "p1", "train"),
        ("v2", "p1", "test"),
    ]
    for columns, message in {
        "patient=mrn": "Did you mean 'patient_id'",
        "patient_id=ssn": "ssn",
        "mrn": "pairs",
    }.items():
        with pytest.raises(UserError, match=message):
            load_corpus(tmp_path / "notes.csv", columns=columns)
