from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from data_prep.errors import UserError
from lib.analysis.in_use import in_use
from lib.predict import predict
from lib.recipes import settings_for
from lib.runs import cached_run
from lib.settings import Part


def trained(corpus, **changes):
    return cached_run(corpus, settings_for("evidence", "small", changes))


@pytest.mark.parametrize("leave_out", ["nothing", "spans"])
def test_it_beats_tfidf_and_points_at_the_planted_mentions(tiny, leave_out):
    run, baseline = trained(tiny, leave_out=leave_out), cached_run(tiny, settings_for("tfidf", "small"))
    assert run.metrics["dev"]["map"] > baseline.metrics["dev"]["map"] + 0.05
    assert in_use(run, tiny, "dev")["spans"]["of_right_codes"] > 0.4


def test_it_ranks_a_code_that_no_training_note_has(tiny):
    text = "Discharge Diagnosis:\nToxoplasmosis. Takayasu's disease."
    (found,) = predict(trained(tiny), {"new": text}, top=5)
    takayasu = next(each for each in found["codes"] if each["code"] == "446.7")
    assert "446.7" not in tiny.labels and "Takayasu" in text[slice(*takayasu["evidence"][0].values())]


def test_dev_and_test_teach_it_nothing(tiny):
    def swapped(document):
        return document if document.split == "train" else replace(document, codes=("401.9",), evidence=())

    other = trained(replace(tiny, documents=tuple(map(swapped, tiny.documents))))
    assert np.array_equal(other.scores("test"), trained(tiny).scores("test"))


def test_dev_notes_that_it_learned_from_are_scored_as_if_new(tiny):
    run = trained(tiny, learn_from_dev=True)
    gold = run.labels.gold(tiny.split("dev")).present
    known = run.coder.scores([each.text for each in tiny.split("dev")])
    assert run.labels.documents == len(tiny.documents) - len(tiny.split("test"))
    assert known[gold].mean() > run.scores("dev")[gold].mean() + 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "part", sorted(set(get_args(Part)) - {"nothing", "spans", "abbreviations", "unseen"})
)
def test_leaving_a_part_out_changes_the_scores(tiny, part):
    assert not np.array_equal(trained(tiny, leave_out=part).scores("dev"), trained(tiny).scores("dev"))


def test_odd_notes_get_a_clear_answer(tiny):
    notes = {"empty": "", "long": tiny.documents[0].text * 100, "other": "Varón que acude por fiebre y tos."}
    empty, long, other = predict(trained(tiny), notes)
    assert "no words" in empty["notice"] and "Only 10,000 tokens" in long["notice"] and long["codes"]
    assert "language" in other["notice"] and not any(code["assigned"] for code in other["codes"])


def test_notes_that_name_nothing_are_refused_with_a_reason(tiny):
    blank = replace(
        tiny, documents=tuple(replace(each, text="qq zz", evidence=()) for each in tiny.documents)
    )
    with pytest.raises(UserError, match="nothing to learn from"):
        trained(blank)
    with pytest.raises(UserError, match="only for the model evidence"):
        settings_for("caml", "small", {"learn_from_dev": True})
