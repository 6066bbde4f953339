import numpy as np
import pandas as pd
import pytest

from lib.recipes import TRIALS
from lib.study import trials
from lib.study.intervals import Interval, interval_over_notes
from lib.study.verdicts import Claim, control_passes, verdict

GAIN, NO_GAIN = Claim("", "", "a/b"), Claim("", "", "a/b", no_gain=True)


@pytest.mark.parametrize(
    ("claim", "bounds", "expected"),
    [
        (GAIN, [(0.001, 0.1)], "supported"),
        (GAIN, [(0, 0.1)], "inconclusive"),
        (GAIN, [(-0.1, -0.05)], "contradicted"),
        (GAIN, [(np.nan, np.nan)], "inconclusive"),
        (GAIN, [(0.1, 0.2), (-0.1, 0.1)], "inconclusive"),
        (GAIN, [(0.1, 0.2), (-0.1, -0.001)], "inconclusive"),
        (GAIN, [(0.1, 0.2), (-0.1, -0.05)], "contradicted"),
        (NO_GAIN, [(-0.05, 0.009)], "supported"),
        (NO_GAIN, [(-0.05, 0.011)], "inconclusive"),
        (NO_GAIN, [(0.001, 0.009)], "contradicted"),
        (Claim("", "", "a/b", ["a/c", "a/ISD-style"]), [(0.1, 0.2)] * 2, "not judged"),
        (Claim("", ""), [], "needs MIMIC"),
    ],
)
def test_the_rule(claim, bounds, expected):
    wider = 0.01 * (len(bounds) - 1)
    intervals, widened = (
        [Interval(0, low - margin, high + margin) for low, high in bounds] for margin in (0, wider)
    )
    assert verdict(claim, intervals, widened) == expected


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
