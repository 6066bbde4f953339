import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.errors import UserError
from data_prep.readers.rankings import read_code_list, read_rankings
from lib.evaluate import evaluate

GOLD = "007\tI10\n007\tE11.9\nB\tJ18.9\n"


def scored(tmp_path, *contents):
    paths = [tmp_path / name for name in ("gold.tsv", "run.out", "valid.csv")[: len(contents)]]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content, encoding="utf-8")
    return evaluate(*paths)


@pytest.mark.parametrize(
    "text",
    [
        "d1\t038.9\nd1\t250.00\n",
        "\ufeffd1;038.9\r\n;\r\nd1;250.00",
        "Run 1\n\nCode,File\n038.9,d1\n250.00,d1\n",
        "d1\t038.9\t0.9\nd1 \t250.00\t0.5\n",
        "d1,250.00,0.1\nd1,038.9,0.7\n",
        "d1,038.9,1\nd1,250.00,2\n",
        "doc_id,rank,code\nd1,2,250.00\nd1,1,038.9\n",
        "Note;ICD-9;Probability\nd1;250.00;0,25\nd1;038.9;0,5\n",
        "doc_id,text,codes\nd1,Sepsis,038.9;250.00\n",
    ],
)
def test_rankings_as_people_save_them(tmp_path, text):
    (tmp_path / "run.tsv").write_text(text, encoding="utf-8")
    assert read_rankings(tmp_path / "run.tsv") == {"d1": ["038.9", "250.00"]}


@pytest.mark.parametrize("text", ["d1\ta1\nd2\n", "d1\ta1 a2\n", "d1 a1\nd1 a2\n", "d1,I10,E11.9\n"])
def test_a_row_that_is_not_one_document_and_one_code_is_named(tmp_path, text):
    (tmp_path / "run.tsv").write_text(text)
    with pytest.raises(UserError, match=r"Row \d of run\.tsv"):
        read_rankings(tmp_path / "run.tsv")


@given(st.permutations(range(5)), st.sampled_from(",;\t|"))
def test_scores_decide_the_order_wherever_their_rows_are(tmp_path_factory, order, separator):
    path = tmp_path_factory.getbasetemp() / "scores.csv"
    rows = [("score", "code", "doc_id"), *((str(-place), f"A0{place}", "d") for place in order)]
    path.write_text("\n".join(map(separator.join, rows)))
    assert read_rankings(path) == {"d": ["A00", "A01", "A02", "A03", "A04"]}


@pytest.mark.parametrize(
    "contents",
    [
        (GOLD, "007\ti10x\n007\tE119\nB\tJ189\n"),
        (GOLD, "7\tI10\n7\tE11.9\nb.txt\tJ18.9\n"),
        ("doc_id\tdiagnosis\n" + GOLD, GOLD),
        ("Patient\tAnswer\n" + GOLD, GOLD),
        (GOLD, "B\tA00\n" + GOLD, "title,code\nHypertension,I10\nDiabetes,E119\nPneumonia,J18.9\n"),
        (GOLD, GOLD, "I10 Hypertension, essential\nE11.9 Diabetes\nJ18.9\n"),
        ("a\t38.93\na\t412\n", "a\t3893\na\t412\n"),
    ],
)
def test_the_same_codes_in_another_spelling_are_all_right(tmp_path, contents):
    assert set(scored(tmp_path, *contents)[0].values()) == {1}


def test_a_diagnosis_is_never_taken_for_a_procedure(tmp_path):
    assert scored(tmp_path, "a\t38.93\na\t412\n", "a\t389.3\na\t41.2\n")[0]["map"] == 0


def test_gold_documents_with_no_prediction_are_counted(tmp_path):
    scores, notices = scored(tmp_path, GOLD, "B\tJ18.9\n")
    assert scores["map"] == 0.5 and notices == ["Gold documents with no prediction, which score 0: 1."]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (("a\t38.93\nb\t389.3\n", "a\t3893\n"), r"could be 38\.93 or 389\.3"),
        (("a\t038.9\n", "a\t38.9\n"), r"has 38\.9 for 038\.9"),
        (("07\tI10\n007\tI10\n", "7\tI10\n"), "differ only in case or leading zeros"),
        ((GOLD, "007,I10,2\n007,A00,3\n007,E11.9,1\n"), "ranks or scores"),
        ((GOLD, "doc_id,code,score\nB,I10,nan\n"), "Row 2 .* no number"),
        ((GOLD, GOLD, "0DTJ4ZZ\n"), "No predicted code is in"),
        (("a,401.9,250.01\nb,486,428.1\n", "a,401.9\n"), "may hold more codes"),
        (("a,I10,E11.9\n", "a,I10\n"), "Row 1 of gold"),
    ],
)
def test_what_can_be_read_two_ways_is_refused(tmp_path, contents, message):
    with pytest.raises(UserError, match=message):
        scored(tmp_path, *contents)


def test_the_organisers_list_of_valid_codes_is_read_whole(outside_data):
    path = outside_data / "cantemist/valid-codes.tsv"
    assert read_code_list(path) == [line.split()[0].upper() for line in path.read_text().splitlines()]
