"""Turning logits into assigned codes. A code is assigned if its logit is at least the threshold."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

if TYPE_CHECKING:
    from lib.metrics.report import Gold


def tune_threshold(scores: np.ndarray, gold: "np.ndarray | Gold") -> float:
    """The one threshold with the highest micro-F1, exactly. Give it dev scores, never test scores.

    Args:
        scores: (notes, labels) logits.
        gold: (notes, codes) booleans, or a `Gold`. Codes past the last label count as missed.
    """
    gold = np.asarray(getattr(gold, "present", gold), bool)
    if len(gold) != len(scores) or gold.shape[1] < scores.shape[1]:
        raise ValueError(
            f"Scores of shape {scores.shape} need as many rows and columns of gold, not {gold.shape}."
        )
    # F1 can only peak just as a gold pair is let in.
    candidates = np.sort(scores[gold[:, : scores.shape[1]] & np.isfinite(scores)])
    if not len(candidates):
        return 0.0
    ordered = np.sort(scores, axis=None)
    excluded = ordered.searchsorted(candidates)
    right = len(candidates) - candidates.searchsorted(candidates)
    best = np.argmax(right / (len(ordered) - excluded + gold.sum()))
    lowest_in, highest_out = candidates[best], ordered[max(excluded[best] - 1, 0)]
    # Midway, so that rounding noise in a later scoring moves no dev pair across it.
    midway = lowest_in / 2 + highest_out / 2
    return float(midway if midway > highest_out else lowest_in)


def two_level_thresholds(training_counts: np.ndarray) -> np.ndarray:
    """(L,) thresholds by the rule in DiscNet's released code: 0.30, or 0.08 below ten training notes."""
    return np.where(training_counts >= 10, logit(0.30), logit(0.08))
