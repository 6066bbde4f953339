"""Intervals for a difference between two models that cover both sources of chance: notes and seeds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from data_prep.corpus import Document
from data_prep.splits import patient_groups
from lib.metrics.report import Gold, full_report


class Interval(NamedTuple):
    difference: float
    low: float
    high: float


def as_text(interval: Iterable[float]) -> str:
    """Such as "+0.012 (+0.003 to +0.021)". A count, or a difference of single runs, stands alone."""
    difference, low, high = interval
    if abs(difference) > 99:
        return f"{difference:+,.0f}"
    return f"{difference:+.3f}" + ("" if np.isnan(low) else f" ({low:+.3f} to {high:+.3f})")


def whole_and_without_each_group(documents: Sequence[Document]) -> list[np.ndarray]:
    """The rows that a run's replicates are scored on: all of them, and then all but each group of patients."""
    groups = patient_groups([document.patient_id for document in documents])
    return [np.arange(len(groups)), *(np.flatnonzero(groups != group) for group in np.unique(groups))]


def leave_one_group_out(
    scores: np.ndarray, gold: Gold, threshold: float, groups: np.ndarray
) -> dict[str, list[float]]:
    """Every metric, once without each group of notes."""
    kept = (groups != group for group in np.unique(groups))
    reports = [
        full_report(scores[rows], gold._replace(present=gold.present[rows]), threshold)
        for rows in kept
        if rows.any()
    ]
    return {name: [report[name] for report in reports] for name in (reports[0] if reports else ())}


def at_least_twice(replicates: np.ndarray) -> np.ndarray:
    """(seeds, 1 + groups) replicates. A single run is given twice, which says that it has no spread over seeds."""
    return np.tile(replicates, (2, 1)) if len(replicates) == 1 else replicates


def interval_over_notes(replicates: np.ndarray) -> Interval:
    """For one run, or one pair's difference, from its (1 + groups,) replicates. It leaves out the seed's chance."""
    twice = at_least_twice(replicates[None])
    return paired_interval(twice, 0 * twice)


def interval_over_seeds(values: Sequence[float]) -> Interval:
    """For the mean of something that is measured once in each run, such as a correlation."""
    runs = np.column_stack([values] * 3)
    return paired_interval(runs, 0 * runs)


def paired_interval(first: np.ndarray, second: np.ndarray, level: float = 0.95) -> Interval:
    """An interval for the first model's mean less the second's.

    The variance from notes is a jackknife over groups of the difference, so what makes a note hard for
    both models cancels. Each model's variance over seeds is added. Student's t then allows for how few
    groups and seeds there are, with Satterthwaite's degrees of freedom.

    Args:
        first: (seeds, 1 + groups): each run's score on all notes, and then without each group.
        second: The same for the other model, with the same groups. It may have other seeds.
    """
    gap = first.mean(axis=0) - second.mean(axis=0)
    difference, groups = float(gap[0]), len(gap) - 1
    freedoms = np.array([groups, len(first), len(second)]) - 1
    if freedoms.min() < 1:
        return Interval(difference, np.nan, np.nan)
    variances = np.array(
        [(groups - 1) * gap[1:].var(), *(runs[:, 0].var(ddof=1) / len(runs) for runs in (first, second))]
    )
    if not variances.any():
        return Interval(difference, difference, difference)
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    margin = float(stats.t.ppf((1 + level) / 2, freedom) * np.sqrt(variances.sum()))
    return Interval(difference, difference - margin, difference + margin)
