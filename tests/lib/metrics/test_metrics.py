import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from lib.metrics.counts import Counts
from lib.metrics.official import official_scores
from lib.metrics.ranking import gold_ranks
from lib.metrics.report import Gold, full_report, scaled_bands
from lib.metrics.thresholds import tune_threshold


@st.composite
def cases(draw, ties=True):
    """Scores and gold in which every note has a code, and lacks one."""
    generator = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = (draw(st.integers(2, 12)), draw(st.integers(3, 20)))
    gold = generator.random(shape) < draw(st.floats(0.05, 0.5))
    gold[:, :2] = [True, False]
    gold = generator.permuted(gold, axis=1)
    scores = generator.normal(gold, 1).astype(np.float32)
    return (scores.round() if ties and draw(st.booleans()) else scores), gold


def report_of(scores, gold, threshold=0.3):
    return full_report(scores, Gold(list(range(gold.shape[1])), gold, gold.sum(0)), threshold)


@given(cases())
def test_agrees_with_scikit_learn(case):
    scores, gold = case
    report, present = report_of(scores, gold), np.flatnonzero(gold.any(0))
    expected = {"micro_auc": sklearn.roc_auc_score(gold.ravel(), scores.ravel())}
    for names, average, labels in [
        (("micro_precision", "micro_recall", "micro_f1"), "micro", None),
        (("macro_precision_all", "macro_recall_all", "macro_f1_mean_all"), "macro", None),
        (("macro_precision_present", "macro_recall_present", "macro_f1_mean_present"), "macro", present),
    ]:
        values = sklearn.precision_recall_fscore_support(
            gold, scores >= 0.3, average=average, labels=labels, zero_division=0
        )
        expected |= dict(zip(names, values, strict=False))
    if areas := [
        sklearn.roc_auc_score(gold[:, code], scores[:, code]) for code in present if not gold[:, code].all()
    ]:
        expected["macro_auc"] = np.mean(areas)
    assert {name: report[name] for name in expected} == pytest.approx(expected)


@given(cases(ties=False))
def test_map_is_scikit_learns_label_ranking_average_precision(case):
    scores, gold = case
    assert report_of(scores, gold)["map"] == pytest.approx(
        sklearn.label_ranking_average_precision_score(gold, scores)
    )


@given(cases())
def test_ranks_are_those_of_a_stable_sort(case):
    for row, present, ranks in zip(*case, gold_ranks(*case), strict=True):
        assert list(ranks) == list(1 + np.flatnonzero(present[np.argsort(-row, kind="stable")]))


@given(cases())
def test_macro_conventions_are_related_as_the_book_says(case):
    report, share = report_of(*case), case[1].any(0).mean()
    assert report["macro_f1_harmonic_all"] >= report["macro_f1_mean_all"] - 1e-12
    for formula in ("harmonic", "mean"):
        assert report[f"macro_f1_{formula}_all"] == pytest.approx(
            share * report[f"macro_f1_{formula}_present"]
        )


@given(cases())
def test_no_threshold_beats_the_tuned_one(case):
    scores, gold = case
    best = max(Counts.of(scores >= threshold, gold).micro().f1 for threshold in np.unique(scores))
    assert report_of(scores, gold, tune_threshold(scores, gold))["micro_f1"] == pytest.approx(best)


def test_a_case_worked_by_hand():
    # Z is gold but no label. C is never gold. At 0, note one gets A and C, and note two gets A and B.
    gold = Gold.of([["A", "B"], ["B", "Z"]], ["A", "B", "C"], [20, 3, 3])
    report = full_report(np.array([[3.0, -1, 1], [1, 2, -3]]), gold, 0.0)
    expected = {
        "micro_precision": 2 / 4,
        "micro_recall": 2 / 4,
        "macro_precision_present": (1 / 2 + 1 + 0) / 3,
        "macro_recall_present": (1 + 1 / 2 + 0) / 3,
        "macro_f1_harmonic_present": 1 / 2,
        "macro_f1_mean_present": (2 / 3 + 2 / 3) / 3,
        "macro_f1_harmonic_shared": 3 / 4,
        "macro_f1_harmonic_all": 3 / 8,
        "macro_f1_mean_head": 2 / 3,  # A
        "macro_f1_mean_tail": (2 / 3 + 0) / 2,  # B and Z
        "map": ((1 + 2 / 3) / 2 + 1 / 2) / 2,
        "r_precision": 1 / 2,
        "precision_at_8": (2 / 8 + 1 / 8) / 2,
        "micro_recall_at_two_levels": 3 / 4,  # B is rare, and σ(-1) is above 0.08.
    }
    assert {name: report[name] for name in expected} == pytest.approx(expected)


def test_bands_are_the_papers_on_mimic():
    # MIMIC-III's labels: 237 unseen, 4,578 with at most five notes, 1,557 with at least fifty.
    mimic = np.repeat([0, 5, 6, 49, 50], [237, 4_341, 1_397, 1_397, 1_557])
    assert scaled_bands(mimic) == (5, 50) and scaled_bands(10 * mimic) == (5, 50)
    assert scaled_bands(np.repeat([1, 2, 4], [60, 20, 20])) == (1, 4)


def test_official_scores_worked_by_hand():
    gold = {"a": ["x1", "x2"], "b": ["x3"], "uncoded": []}
    ranked = {"a": ["X1", "x1", "junk", "x9", "x2"], "uncoded": ["x1"], "background": ["x1"]}
    assert official_scores(gold, ranked, valid=["x1", "x2", "x3", "x9"]) == pytest.approx(
        {"map": (1 + 2 / 3) / 2 / 2, "micro_precision": 2 / 3, "micro_recall": 2 / 3, "micro_f1": 2 / 3}
    )


def test_official_map_stops_at_1000_and_only_f1_drops_metastasis():
    assert official_scores({"a": ["late"]}, {"a": [*map(str, range(1000)), "late"]})["map"] == 0
    scores = official_scores({"a": ["8000/6", "8140/3"]}, {"a": ["8000/6"]})
    assert (scores["map"], scores["micro_f1"]) == (0.5, 0)
