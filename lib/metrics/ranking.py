"""Metrics of the order of codes, which need no threshold."""

from collections.abc import Sequence

import numpy as np


def best_first(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of the highest scores. A tie goes to the earlier one."""
    lowest = np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]
    high = np.flatnonzero(scores >= lowest)
    return high[np.argsort(-scores[high], kind="stable")[:count]]


def gold_ranks(scores: np.ndarray, gold: np.ndarray) -> list[np.ndarray]:
    """For each note, the sorted ranks of its gold codes, from 1.

    Args:
        scores: (notes, L). A tie goes to the earlier code, and a code at -inf is never ranked.
        gold: (notes, L) booleans.
    """
    if np.isnan(scores).any():
        raise ValueError("Some scores are NaN, so the codes have no order.")
    ranks = []
    for row, ordered, present in zip(scores, np.sort(scores, axis=1), gold, strict=True):
        codes = np.flatnonzero(present)
        below, through = (ordered.searchsorted(row[codes], side) for side in ("left", "right"))
        rank = len(row) - through + 1.0
        for tied in np.flatnonzero(through - below > 1):
            rank[tied] += np.count_nonzero(row[: codes[tied]] == row[codes[tied]])
        ranks.append(np.sort(np.where(np.isneginf(row[codes]), np.inf, rank)))
    return ranks


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else 0.0


def precision_at(ranks: Sequence[np.ndarray], k: int) -> float:
    """Gold codes among the best k, over k, even for a note with fewer than k gold codes."""
    return _mean([note.searchsorted(k, "right") / k for note in ranks])


def r_precision(ranks: Sequence[np.ndarray]) -> float:
    """Precision at each note's own number of gold codes, over the notes that have any."""
    return _mean([note.searchsorted(len(note), "right") / len(note) for note in ranks if len(note)])


def average_precision(ranks: np.ndarray) -> float:
    """The mean, over one note's gold codes, of the precision at each one's rank."""
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def mean_average_precision(ranks: Sequence[np.ndarray]) -> float:
    """MAP, over the notes that have a gold code."""
    return _mean([average_precision(note) for note in ranks if len(note)])


def _area(scores: np.ndarray, gold: np.ndarray) -> float:
    """The chance that a positive outscores a negative, a tie counting half."""
    positives, ordered = scores[gold], np.sort(scores)
    middle_ranks = (ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")) / 2
    count = len(positives)
    return float((middle_ranks.sum() - count**2 / 2) / (count * (len(scores) - count)))


def micro_auc(scores: np.ndarray, gold: np.ndarray) -> float:
    """The area under one ROC curve of all (note, code) pairs; 0.5 if only one class occurs."""
    return _area(scores.ravel(), gold.ravel()) if gold.any() and not gold.all() else 0.5


def macro_auc(scores: np.ndarray, gold: np.ndarray) -> float:
    """The mean ROC area of the codes that have both classes; 0.5 if none has."""
    defined = gold.any(axis=0) & ~gold.all(axis=0)
    return _mean(list(map(_area, scores.T[defined], gold.T[defined])) or [0.5])
