"""The dev scores that training can stop on."""

import numpy as np

from lib.metrics import ranking
from lib.metrics.counts import Counts
from lib.metrics.report import FEWEST_COMMON, Gold
from lib.models.settings import Criterion


def dev_score(criterion: Criterion, scores: np.ndarray, gold: Gold) -> float:
    scores = gold.widen(scores)
    if criterion == "micro_f1":
        return Counts.of(scores >= 0, gold.present).micro().f1
    if criterion == "macro_f1":
        counts = Counts.of(scores >= 0, gold.present)
        return counts.only(gold.training_counts >= FEWEST_COMMON).macro("harmonic").f1
    ranks = ranking.gold_ranks(scores, gold.present)
    if criterion == "map":
        return ranking.mean_average_precision(ranks)
    cut_offs = (8,) if criterion == "precision_at_8" else (8, 15)
    return float(np.mean([ranking.precision_at(ranks, k) for k in cut_offs]))
