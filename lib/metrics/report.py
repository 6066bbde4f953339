"""Every metric for one split, under names that say which convention each follows."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lib.metrics import ranking
from lib.metrics.counts import Counts
from lib.metrics.thresholds import two_level_thresholds

PAPER_BANDS = (5, 50)
# The few that a table shows, by their names there.
SUMMARY = {
    "MAP": "map",
    "P@8": "precision_at_8",
    "Micro-F1": "micro_f1",
    "Macro-F1": "macro_f1_harmonic_present",
}
FEWEST_COMMON = 6  # Falis weighs a code up, and stops on it, only if it has this many training notes.


class Gold(NamedTuple):
    """A split's gold codes. The model's labels come first; after them come gold codes that it cannot give.

    Attributes:
        codes: The L columns.
        present: (notes, L) booleans.
        training_counts: (L,) training notes with each code.
    """

    codes: list[str]
    present: np.ndarray
    training_counts: np.ndarray

    @classmethod
    def of(cls, notes: Sequence[Collection[str]], labels: Sequence[str], counts: Sequence[int]) -> "Gold":
        codes = [*labels, *sorted({code for note in notes for code in note} - set(labels))]
        column = {code: index for index, code in enumerate(codes)}
        present = np.zeros((len(notes), len(codes)), bool)
        for row, note in zip(present, notes, strict=True):
            row[[column[code] for code in note]] = True
        return cls(codes, present, np.pad(counts, (0, len(codes) - len(labels))))

    def widen(self, scores: np.ndarray) -> np.ndarray:
        """Scores for every column: a code outside the labels is always missed."""
        missing = len(self.codes) - scores.shape[1]
        return np.pad(scores, ((0, 0), (0, missing)), constant_values=-np.inf) if missing else scores


def scaled_bands(training_counts: np.ndarray) -> tuple[int, int]:
    """The tail's highest count and the head's lowest: the paper's 5 and 50, or less on a small corpus.

    On MIMIC-III the tail is about half of the training codes and the head a sixth, so those shares set the bounds.
    """
    tail, head = np.quantile(training_counts[training_counts > 0], (0.52, 0.84), method="higher")
    tail = min(PAPER_BANDS[0], tail)
    return int(tail), int(min(PAPER_BANDS[1], max(head, tail + 2)))


def code_sets(gold: Gold) -> dict[str, np.ndarray]:
    """(L,) masks of the sets of codes that a macro average can cover."""
    counts, present = gold.training_counts, gold.present.sum(axis=0) > 0
    tail_most, head_least = scaled_bands(counts)
    return {
        "all": np.ones(len(counts), bool),
        "present": present,
        "shared": present & (counts > 0),
        "head": present & (counts >= head_least),
        "body": present & (counts > tail_most) & (counts < head_least),
        "tail": present & (counts <= tail_most),
    }


def assignment_report(assigned: np.ndarray, gold: Gold) -> dict[str, float]:
    """Micro scores, and macro scores named `macro_f1_FORMULA_CODESET`."""
    counts = Counts.of(assigned, gold.present)
    report = {f"micro_{name}": value for name, value in counts.micro()._asdict().items()}
    for name, codes in code_sets(gold).items():
        harmonic, mean = counts.only(codes).macro("harmonic"), counts.only(codes).macro("mean")
        report |= {
            f"macro_precision_{name}": harmonic.precision,
            f"macro_recall_{name}": harmonic.recall,
            f"macro_f1_harmonic_{name}": harmonic.f1,
            f"macro_f1_mean_{name}": mean.f1,
        }
    return report


def full_report(scores: np.ndarray, gold: Gold, threshold: float) -> dict[str, float]:
    """All metrics of (notes, labels) logits.

    Those that need a threshold use the given one. They appear again with the suffix `_at_half`
    for a probability of 0.5, and `_at_two_levels` for DiscNet's released rule.
    """
    scores = gold.widen(scores)
    ranks = ranking.gold_ranks(scores, gold.present)
    report = {
        "map": ranking.mean_average_precision(ranks),
        "r_precision": ranking.r_precision(ranks),
        **{f"precision_at_{k}": ranking.precision_at(ranks, k) for k in (5, 8, 15)},
        "micro_auc": ranking.micro_auc(scores, gold.present),
        "macro_auc": ranking.macro_auc(scores, gold.present),
    }
    rules = {"": threshold, "_at_half": 0.0, "_at_two_levels": two_level_thresholds(gold.training_counts)}
    for suffix, rule in rules.items():
        assigned = scores >= np.asarray(rule, scores.dtype)
        report |= {name + suffix: value for name, value in assignment_report(assigned, gold).items()}
    return report
