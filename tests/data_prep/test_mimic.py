"""The MIMIC readers, on the real demo tables and split lists with simulated notes attached."""

import csv
import gzip
import shutil

import pandas as pd
import pytest

from data_prep.corpora import load_corpus
from data_prep.corpus import SPLITS
from data_prep.errors import UserError
from data_prep.readers import mimic


def text_table(path):
    return pd.read_csv(path, dtype=str)


@pytest.fixture(scope="module")
def download(outside_data, tiny, tmp_path_factory):
    """Both releases side by side, as a recursive download leaves them."""
    root = tmp_path_factory.mktemp("physionet")
    third, fourth, notes = (
        root / "physionet.org/files" / folder
        for folder in ("mimiciii/1.4", "mimiciv/2.2", "mimic-iv-note/2.2/note")
    )
    shutil.copytree(outside_data / "mimic4-demo", fourth, copy_function=shutil.copyfile)
    third.mkdir(parents=True)
    notes.mkdir(parents=True)

    def with_notes(path):
        stays = text_table(path)[["subject_id", "hadm_id"]]
        return stays.assign(text=[f'{tiny.documents[row % 60].text}"Bed" {row}' for row in range(len(stays))])

    with_notes(outside_data / "mimic4-demo/hosp/admissions.csv.gz").to_csv(
        notes / "discharge.csv.gz", index=False
    )
    summaries = with_notes(outside_data / "mimic3-demo/ADMISSIONS.csv").assign(category="Discharge summary")
    others = [
        summaries[:1].assign(text="An addendum."),
        summaries[:3].assign(category="Nursing", text="Not a summary."),
        summaries[:1].assign(hadm_id=None),
    ]
    tables = {
        name: text_table(outside_data / f"mimic3-demo/{name}.csv")
        for name in ("DIAGNOSES_ICD", "PROCEDURES_ICD")
    }
    tables["DIAGNOSES_ICD"] = pd.concat(
        [tables["DIAGNOSES_ICD"], tables["DIAGNOSES_ICD"][:1].assign(icd9_code=None)]
    )
    for name, table in (tables | {"NOTEEVENTS": pd.concat([summaries, *others])}).items():
        table.rename(columns=str.upper).to_csv(
            third / f"{name}.csv.gz", index=False, quoting=csv.QUOTE_NONNUMERIC
        )
    return root


def test_mimic3_keeps_every_code_as_text_and_joins_addenda(download):
    corpus = load_corpus("mimic3", download, "patient")
    assert len(corpus.documents) == 129 and len(corpus.labels) == 581 + 164
    assert {"038.9", "V58.61", "E879.8", "96.6"} <= set(corpus.labels) and any(
        code[:1] == "0" and code[2] == "." for code in corpus.labels
    )
    assert all(len(set(document.codes)) == len(document.codes) for document in corpus.documents)
    assert sum(document.text.endswith('"Bed" 0\n\nAn addendum.') for document in corpus.documents) == 1
    assert not any("Not a summary" in document.text for document in corpus.documents)
    patients = [{document.patient_id for document in corpus.split(name)} for name in SPLITS]
    assert list(map(len, patients)) == [70, 15, 15] and len(set.union(*patients)) == 100
    assert "Published: 47,719 / 1,631 / 3,372 documents, 8,929 codes. They DIFFER" in corpus.notices[0]
    assert "no admission id: 1." in corpus.notices[1]


@pytest.mark.parametrize(
    ("name", "sizes"), [("mimic3", [118, 0, 0]), ("mimic4-icd9", [89, 5, 45]), ("mimic4-icd10", [65, 2, 37])]
)
def test_published_lists_place_the_demo_admissions(download, monkeypatch, name, sizes):
    monkeypatch.setitem(mimic.SETTINGS, name, mimic.SETTINGS[name]._replace(fewest_uses=1))
    corpus = load_corpus(name, download)
    assert [len(corpus.split(split)) for split in SPLITS] == sizes and corpus.private


@pytest.mark.parametrize("name", mimic.SETTINGS)
def test_every_setting_has_its_published_lists_and_its_label_rule(download, name):
    setting = mimic.SETTINGS[name]
    listed = pd.Series(mimic.published_split(setting)).value_counts()
    # Four admissions in Mullenbach's training list have no code.
    assert (listed["train"] - 4 * (name == "mimic3"), listed["dev"], listed["test"]) == setting.documents
    corpus = load_corpus(name, download, "patient")
    uses = pd.Series([code for document in corpus.documents for code in document.codes]).value_counts()
    assert uses.min() >= setting.fewest_uses and all(map(corpus.system.title, corpus.labels))
    assert set(corpus.labels) <= (setting.only_codes or set(corpus.labels))


def test_matching_counts_are_called_so(download, monkeypatch):
    codes = len(load_corpus("mimic3", download).labels)
    monkeypatch.setitem(
        mimic.SETTINGS, "mimic3", mimic.SETTINGS["mimic3"]._replace(documents=(118, 0, 0), codes=codes)
    )
    assert load_corpus("mimic3", download).notices[0].endswith("They match.")


def test_unpacked_files_with_lower_case_headers_give_the_same_corpus(download, tmp_path):
    for packed in download.glob("**/1.4/*.gz"):
        text_table(packed).rename(columns=str.lower).to_csv(tmp_path / packed.stem.lower(), index=False)
    assert load_corpus("mimic3", tmp_path).fingerprint == load_corpus("mimic3", download).fingerprint


def test_what_is_missing_or_damaged_is_named(download, outside_data, tmp_path):
    with pytest.raises(UserError, match=r"No discharge\.csv\.gz.*MIMIC-IV-Note"):
        load_corpus("mimic4-icd9", outside_data / "mimic4-demo")
    with pytest.raises(UserError, match="The demos ship no notes"):
        load_corpus("mimic3", outside_data / "mimic3-demo")
    with pytest.raises(UserError, match="needs --data"):
        load_corpus("mimic3")
    shutil.copytree(download / "physionet.org/files/mimiciii", tmp_path / "one")
    notes = tmp_path / "one/1.4/NOTEEVENTS.csv.gz"
    whole = notes.read_bytes()
    for damaged in (whole[:-2000], gzip.compress(gzip.decompress(whole) + b"SECRET,row\n")):
        notes.write_bytes(damaged)
        with pytest.raises(UserError, match="cut short") as error:
            load_corpus("mimic3", tmp_path)
        assert "SECRET" not in str(error.value)
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    with pytest.raises(UserError, match="one version"):
        load_corpus("mimic3", tmp_path)
