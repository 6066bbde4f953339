"""The intervals' coverage, by simulation."""

import numpy as np
import pytest

from data_prep.splits import GROUPS, patient_groups
from lib.metrics.report import Gold, full_report
from lib.study.intervals import leave_one_group_out, paired_interval


def replicates(scores):
    """(seeds, notes) per-note scores as the (seeds, 1 + groups) that an interval takes."""
    sums = scores.reshape(len(scores), GROUPS, -1).mean(axis=2)
    return np.column_stack([sums.mean(axis=1), (sums.sum(axis=1, keepdims=True) - sums) / (GROUPS - 1)])


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize(("by_note", "by_seed"), [(0.2, 0.0), (0.0, 0.02), (0.2, 0.015)])
def test_coverage_whether_notes_or_seeds_dominate(seeds, by_note, by_seed):
    generator, covered = np.random.default_rng(0), []
    for _ in range(600):
        hardness = generator.normal(0, 1, 200)
        models = [
            hardness
            + mean
            + generator.normal(0, by_note, 200)
            + generator.normal(0, by_seed, (seeds, 1))
            + generator.normal(0, 0.03, (seeds, 200))
            for mean in (0.01, 0)
        ]
        interval = paired_interval(*map(replicates, models))
        covered.append(interval.low <= 0.01 <= interval.high)
    assert 0.93 <= np.mean(covered) <= 0.985


@pytest.mark.slow
def test_coverage_of_the_real_metrics():
    """Two models that are equally good, but each better on its own notes and in its own seeds."""
    generator, metrics = np.random.default_rng(0), ["map", "micro_f1", "macro_f1_harmonic_all", "macro_auc"]
    groups, covered = patient_groups(list(map(str, range(100)))), []

    def runs(gold):
        own = generator.normal(0, 1, gold.present.shape)
        for _ in range(3):
            scores = gold.present * generator.normal(2, 0.1) + own + generator.normal(0, 0.3, own.shape)
            whole, parts = full_report(scores, gold, 1.5), leave_one_group_out(scores, gold, 1.5, groups)
            yield [[whole[name], *parts[name]] for name in metrics]

    for _ in range(100):
        present = generator.random((100, 15)) < 0.5 / np.arange(1, 16)
        gold = Gold([""] * 15, present, present.sum(axis=0))
        first, second = (np.array(list(runs(gold))).swapaxes(0, 1) for _ in range(2))
        covered.append(
            [interval.low <= 0 <= interval.high for interval in map(paired_interval, first, second)]
        )
    assert np.mean(covered, axis=0).min() >= 0.9 and np.mean(covered) < 0.995


def test_one_seed_gives_no_interval():
    interval = paired_interval(np.full((1, 21), 0.5), np.full((3, 21), 0.25))
    assert interval.difference == 0.25 and np.isnan(interval.low)


def test_a_patients_notes_share_a_group():
    groups = patient_groups([str(number // 2) for number in range(200)])
    assert (groups[::2] == groups[1::2]).all() and set(np.bincount(groups)) == {10}
