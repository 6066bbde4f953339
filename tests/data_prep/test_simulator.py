from collections import Counter

import numpy as np
import pytest

from data_prep.codes import Icd9
from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.simulator.admissions import admissions
from data_prep.simulator.catalogue import SMOKING_CODES, SPLIT_FROM, catalogue
from data_prep.simulator.dials import Dials
from data_prep.simulator.files import read_truth, write_mimic_files
from data_prep.text.headings import find_sections


def verbatim_share(corpus):
    common = {code for code, _ in corpus.training_counts.most_common(50)}
    mentions = [
        (item.code, document.text[slice(*item.spans[0])])
        for document in corpus.documents
        for item in document.evidence
    ]
    return np.mean(
        [
            " ".join(words.lower().split()) == corpus.system.title(code).lower()
            for code, words in mentions
            if code in common and code not in SMOKING_CODES.values()
        ]
    )


def test_notes_look_like_discharge_summaries(simulated):
    texts = [document.text for document in simulated.documents]
    assert all("[**" in text and len(find_sections(text)) > 12 for text in texts)
    assert max(len(line) for text in texts for line in text.split("\n")) <= 70
    for wording in ("HOSPITAL COURSE:  ", "Brief Hospital Course:\n", "no evidence of", "Addendum:", "HTN"):
        assert any(wording in text for text in texts)
    assert {document.split for document in simulated.documents} == {
        "train",
        "dev",
        "test",
    } and not simulated.notices


def test_codes_are_real():
    codes = [condition.code for condition in catalogue(Dials(rare_codes=8_823))]
    assert len(set(codes)) == 8_929 - len(SMOKING_CODES) and set(codes) <= set(Icd9().billable())


def test_the_abbreviations_dial(simulated):
    assert 0.1 < verbatim_share(simulated) <= 0.3
    assert verbatim_share(load_corpus("simulated:admissions=100,abbreviations=0")) == 1


def test_the_history_dial():
    assert not any(admission.past for admission in admissions(Dials(history=0, admissions=100)))
    stays = list(admissions(Dials(admissions=300)))
    assert np.mean([len(admission.past) for admission in stays]) > 3
    assert not any(illness.code in admission.codes for admission in stays for illness in admission.past)


def test_the_heading_dial(simulated):
    def headings(corpus):
        return {section.heading for document in corpus.documents for section in find_sections(document.text)}

    assert (
        len(headings(load_corpus("simulated:admissions=100,heading_variants=0")))
        < 20
        < 100
        < len(headings(simulated))
    )


def test_the_tail_and_sibling_dials(simulated):
    assert sum(count <= 10 for count in simulated.training_counts.values()) > 100
    assert len(catalogue(Dials(rare_codes=0))) == 104
    for siblings, shared in [(0, False), (1, True)]:
        parents = Counter(
            condition.code.partition(".")[0] for condition in catalogue(Dials(siblings=siblings))
        )
        assert (max(parents.values()) > 1) == shared


@pytest.mark.parametrize(("errors", "omissions"), [(0, 0), (0.1, 0.3)])
def test_smoking_codes_are_wrong_at_the_planted_rate(errors, omissions):
    stays = admissions(
        Dials(admissions=4000, rare_codes=0, smoking_errors=errors, smoking_omissions=omissions)
    )
    coded = {code: status for status, code in SMOKING_CODES.items()}
    pairs = [
        (admission.smoking, coded.get(admission.codes[-1]))
        for admission in stays
        if admission.smoking != "unmentioned"
    ]
    assert np.mean([code not in (None, status) for status, code in pairs]) == pytest.approx(errors, rel=0.15)
    missing = [code is None for status, code in pairs if status != "never" and code in (None, status)]
    assert np.mean(missing) == pytest.approx(omissions, rel=0.15)


def test_each_edition_uses_its_own_codes(simulated):
    truth = read_truth(Dials())
    for old, absent in [(True, set(SPLIT_FROM)), (False, set(SPLIT_FROM.values()))]:
        used = {
            code
            for document in simulated.documents
            if truth[document.doc_id]["old_edition"] == old
            for code in document.codes
        }
        assert not used & absent and used & (set(SPLIT_FROM) | set(SPLIT_FROM.values()))


def test_the_files_give_back_the_coders_codes(tiny, tmp_path):
    dials = Dials.parse(tiny.name.partition(":")[2])
    assert [document.codes for document in tiny.documents] == [
        tuple(sorted(set(admission.codes))) for admission in admissions(dials)
    ]
    written = []
    for _ in range(2):
        write_mimic_files(dials, tmp_path)
        written.append((tmp_path / "NOTEEVENTS.csv").read_bytes())
    assert written[0] == written[1]


@pytest.mark.parametrize(
    ("text", "message"), [("histry=0", "Did you mean 'history'"), ("history=2", "from 0 to 1")]
)
def test_a_wrong_dial_is_named(text, message):
    with pytest.raises(UserError, match=message):
        Dials.parse(text)
