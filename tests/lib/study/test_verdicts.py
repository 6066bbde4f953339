import numpy as np
import pandas as pd
import pytest

from lib.recipes import BARE, SAME_TOKENS, TRIALS
from lib.study import scorecard, trials
from lib.study.intervals import Interval, interval_over_notes, paired_interval
from lib.study.questions import QUESTIONS
from lib.study.stored import planned_row
from lib.study.summaries import Summary, replicates_of
from lib.study.verdicts import control_passes, verdict


@pytest.mark.parametrize(
    ("low", "high", "published", "expected"),
    [
        (0.001, 0.03, 0.02, "confirmed"),
        (0.03, 0.05, 0.02, "confirmed"),
        (0.001, 0.019, 0.02, "smaller than published"),
        (-0.01, 0.019, 0.02, "smaller than published"),
        (-0.02, -0.001, 0.02, "reversed"),
        (0, 0.02, 0.02, "too small to see"),
        (0.001, 0.002, None, "confirmed"),
        (-0.001, 0.002, None, "too small to see"),
    ],
)
def test_the_rule(low, high, published, expected):
    assert verdict(Interval((low + high) / 2, low, high), published) == expected


def test_the_smallest_visible_gain_is_seen_four_times_in_five(monkeypatch):
    generator, claim, rows = np.random.default_rng(0), QUESTIONS["titles"], {}
    monkeypatch.setattr(scorecard, "stored_runs", lambda folder, row: rows[row])
    monkeypatch.setattr(scorecard, "replicates_of", lambda runs, measure: np.column_stack([runs] * 3))

    def answer_with(gain):
        rows[claim.first], rows[claim.others[0]] = generator.normal([[gain], [0]], 0.01, (2, 10))
        return scorecard.answer(claim)

    visible = np.mean([answer_with(0).visible for _ in range(30)])
    assert np.mean([answer_with(visible).gain.low > 0 for _ in range(200)]) == pytest.approx(0.8, abs=0.08)


def test_folds_are_paired_one_for_one():
    from scipy import stats

    def row(scores):
        records = (
            {
                "settings": {"seed": fold},
                "corpus": {"name": f"x:fold={fold}"},
                "metrics": {"test": {"map": score}},
            }
            for fold, score in enumerate(scores)
        )
        return replicates_of(list(map(Summary, records)), "map")

    first, second = np.random.default_rng(0).normal(size=(2, 10)) + np.arange(10)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert paired_interval(row(first), row(second))[1:] == pytest.approx(tuple(expected))


def test_no_two_questions_share_a_comparison_and_each_changes_one_thing():
    assert len({(claim.first, *claim.others) for claim in QUESTIONS.values()}) == len(QUESTIONS)
    for key, claim in QUESTIONS.items():
        first, *others = (
            part.settings(row, 0).as_dict()
            for part, row in (planned_row(claim.folder, name) for name in (claim.first, *claim.others))
        )
        for other in others:
            differing = {name for name in first.keys() & other.keys() if first[name] != other[name]} - {
                "model"
            }
            if claim.where.endswith(
                "Table 2"
            ):  # Whole models differ in their layers, but not in their treatment.
                assert differing.isdisjoint(
                    {*SAME_TOKENS, *BARE, "sampled_labels", "stop_on", "vector_width"}
                ), key
            else:
                assert len(differing) == 1 + (key == "two-heads"), key


def test_a_control_needs_a_sure_gain_that_shrinks_at_zero():
    sure, unsure, small = Interval(0.1, 0.05, 0.15), Interval(0.1, -0.01, 0.2), Interval(0.01, 0, 0.02)
    assert (
        control_passes(sure, small) and not control_passes(unsure, small) and not control_passes(sure, sure)
    )


def test_the_family_shares_the_trial_with_the_best_mean():
    first, second, *_ = TRIALS
    scores = pd.DataFrame({"MAP": {row.label: 0.1 for row in trials.TRIALS_TABLE.rows}})
    scores.loc[[f"bigru: {first}", f"discnet: {second}", f"discnet-re: {second}", f"caml: {second}"]] = 0.2
    chosen = trials.winners(scores)
    assert [chosen[model] for model in (*trials.FAMILY, "caml", "laat")] == [second] * 4 + [first]


def test_one_runs_interval_is_students_t_for_a_mean():
    from scipy import stats

    values = np.random.default_rng(0).normal(size=20)
    replicates = np.array([values.mean(), *(np.delete(values, place).mean() for place in range(20))])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval_over_notes(replicates)[1:] == pytest.approx(tuple(expected))
