from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from data_prep.errors import UserError
from lib.analysis.in_use import in_use
from lib.coders.evidence.features import Features
from lib.coders.evidence.rivals import code_features
from lib.coders.evidence.settings import Omission
from lib.predict import predict
from lib.recipes import settings_for
from lib.runs import Run, cached_run
from lib.training.criteria import dev_score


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
    takayasu = next(code for code in found["codes"] if code["code"] == "446.7")
    assert "446.7" not in tiny.labels and "Takayasu" in text[slice(*takayasu["evidence"][0].values())]


def test_dev_and_test_teach_it_nothing(tiny):
    def swapped(document):
        return document if document.split == "train" else replace(document, codes=("401.9",), evidence=())

    other = trained(replace(tiny, documents=tuple(map(swapped, tiny.documents))))
    assert np.array_equal(other.scores("test"), trained(tiny).scores("test"))


def test_dev_notes_that_it_learned_from_are_scored_as_if_new(tiny):
    run = trained(tiny, learn_from_dev=True)
    gold = run.labels.gold(tiny.split("dev")).present
    known = run.coder.scores([document.text for document in tiny.split("dev")])
    assert run.labels.documents == len(tiny.documents) - len(tiny.split("test"))
    assert known[gold].mean() > run.scores("dev")[gold].mean() + 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "part", sorted(set(get_args(Omission)) - {"nothing", "spans", "abbreviations", "unseen"})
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
        tiny, documents=tuple(replace(document, text="qq zz", evidence=()) for document in tiny.documents)
    )
    with pytest.raises(UserError, match="nothing to learn from"):
        trained(blank)
    with pytest.raises(UserError, match="setting of caml"):
        settings_for("caml", "small", {"learn_from_dev": True})


def test_features_can_come_and_go_without_stranding_a_run(tiny, monkeypatch):
    run, texts = trained(tiny), [document.text for document in tiny.split("dev")]

    def scores_with(change):
        def changed(*arguments):
            codes, features = code_features(*arguments)
            return codes, change(features)

        monkeypatch.setattr("lib.coders.evidence.judge.code_features", changed)
        return Run(run.folder).coder.scores(texts)

    added = scores_with(lambda features: Features.of({"new": -features["rank"]}) | features)
    np.testing.assert_allclose(added, run.scores("dev"), atol=1e-5)
    dropped = scores_with(lambda features: features.without("capitals"))
    assert not np.allclose(dropped, run.scores("dev"))
    new_map = dev_score("map", dropped, run.labels.gold(tiny.split("dev")))
    assert new_map == pytest.approx(run.metrics["dev"]["map"], abs=0.03)
