"""Precision, recall and F1 from assigned codes. Throughout, 0/0 is 0."""

from typing import Literal, NamedTuple

import numpy as np


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


def ratio(above: np.ndarray | float, below: np.ndarray | float) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=np.asarray(below) > 0)


class Counts(NamedTuple):
    """For each of L codes: the notes where it was rightly assigned, assigned at all, and gold."""

    right: np.ndarray
    assigned: np.ndarray
    gold: np.ndarray

    @classmethod
    def of(cls, assigned: np.ndarray, gold: np.ndarray) -> "Counts":
        """From two (notes, L) boolean arrays."""
        return cls(*(marks.sum(axis=0, dtype=np.int32) for marks in (assigned & gold, assigned, gold)))

    def only(self, codes: np.ndarray) -> "Counts":
        """The counts of the codes in an (L,) mask."""
        return Counts(*(counts[codes] for counts in self))

    def f1_by_code(self) -> np.ndarray:
        return ratio(2 * self.right, self.assigned + self.gold)

    def micro(self) -> Scores:
        """Every (note, code) pair counts the same."""
        right, assigned, gold = (counts.sum() for counts in self)
        return Scores(
            *map(float, (ratio(right, assigned), ratio(right, gold), ratio(2 * right, assigned + gold)))
        )

    def macro(self, formula: Literal["harmonic", "mean"]) -> Scores:
        """Every code counts the same.

        `harmonic` is the harmonic mean of mean precision and mean recall, as in both papers.
        `mean` is the mean of the codes' F1, as in scikit-learn.
        """
        precision, recall, mean_f1 = (
            float(ratio(by_code.sum(), len(by_code)))
            for by_code in (ratio(self.right, self.assigned), ratio(self.right, self.gold), self.f1_by_code())
        )
        harmonic = float(ratio(2 * precision * recall, precision + recall))
        return Scores(precision, recall, harmonic if formula == "harmonic" else mean_f1)
