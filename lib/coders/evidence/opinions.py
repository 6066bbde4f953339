"""Setting what a note's hits say of its codes beside what counting its words says."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lib.coders.evidence.companions import Companions
from lib.coders.evidence.features import Features
from lib.coders.evidence.rivals import NONE
from lib.metrics.ranking import best_first

CANDIDATES = 100
HAS_A_HIT = "has a hit"  # The first of the features that are added here.
FLOOR = 0.003  # Keeps the logarithm of a small score finite.
TRUST_IN_HITS = 0.7


class Opinion(NamedTuple):
    """What is known of a note's codes without its hits.

    Attributes:
        counted: (L,) scores from counting words, 0 for a label that no training note has.
        priors: (L,) log-odds before any word is read.
    """

    counted: np.ndarray
    priors: np.ndarray
    companions: Companions


def _log(scores: np.ndarray) -> np.ndarray:
    return np.log(scores.clip(min=0) + FLOOR)


def with_opinion(
    codes: np.ndarray, features: Features, opinion: Opinion, ancestors: np.ndarray
) -> tuple[np.ndarray, Features]:
    """The codes that have hits and those that counting favours, each with what both say of it.

    Args:
        codes: (K,) sorted label columns, whose hits gave the `features`.
        ancestors: (2, L) numbers of each label's parent and grandparent.
    """
    favoured = best_first(opinion.counted, CANDIDATES)
    favoured = favoured[: max(1, np.count_nonzero(opinion.counted[favoured] > 0))]
    joined = np.union1d(codes, favoured)
    has_hit, logits = np.isin(joined, codes), np.full(len(joined), NONE)
    values = np.zeros((len(joined), len(features.names)), np.float32)
    values[has_hit], logits[has_hit] = features.values, features["best logit"]
    counted, highest = opinion.counted[joined], opinion.counted[favoured]
    siblings, cousins = (
        np.bincount(nodes[favoured], highest, len(nodes))[nodes[joined]] for nodes in ancestors
    )
    added = {
        HAS_A_HIT: has_hit,
        "counted": counted,
        "log counted": _log(counted),
        "counted's rank": np.log1p(np.searchsorted(-highest, -counted)),
        "counted's lead": counted - np.where(counted >= highest[0], highest[:2][-1], highest[0]),
        "counted in all": np.full(len(joined), highest.sum()),
        "siblings counted": _log(siblings - counted),
        "cousins counted": _log(cousins - siblings),
        "lead of best logit": logits - logits.max(),
        "label's prior": opinion.priors[joined],
        **opinion.companions.features(joined, np.maximum(TRUST_IN_HITS * expit(logits), counted.clip(0, 1))),
    }
    return joined, Features(features.names, values) | Features.of(added)
