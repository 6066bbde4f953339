"""Codes come in company: a note that is surely about rats is probably about animals too."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lib.metrics.ranking import best_first

LIKELIEST, FEWEST_TOGETHER, DOUBT = 20, 2, 3


@dataclass(frozen=True, repr=False)
class Companions:
    """Of some `notes`, the (L, L) numbers that have each two labels `together`, and each label's (L,) `counts`."""

    together: csr_array
    counts: np.ndarray
    notes: int

    @classmethod
    def of(cls, targets: csr_array) -> "Companions":
        """From (notes, L) ones and zeros."""
        together = (targets.T @ targets).tocsr()
        together.data[together.data < FEWEST_TOGETHER] = 0
        together.eliminate_zeros()
        return cls(together, targets.sum(axis=0), targets.shape[0])

    def arrays(self) -> dict[str, np.ndarray]:
        table = self.together
        return {
            "values": table.data,
            "columns": table.indices,
            "ends": table.indptr,
            "counts": self.counts,
            "notes": np.array([self.notes]),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Companions":
        size = len(arrays["counts"])
        together = csr_array((arrays["values"], arrays["columns"], arrays["ends"]), (size, size))
        return cls(together, arrays["counts"], int(arrays["notes"][0]))

    def features(self, codes: np.ndarray, chances: np.ndarray) -> dict[str, np.ndarray]:
        """(K,) features: how far a note's likeliest other codes speak for each of its K candidates."""
        likeliest, counts = best_first(chances, LIKELIEST), self.counts[codes]
        together = self.together[codes[likeliest]].toarray()[:, codes]  # (likeliest, K)
        together[np.arange(len(likeliest)), likeliest] = 0
        weights, of_likeliest = chances[likeliest, None], counts[likeliest, None]
        follows = weights * together / (of_likeliest + DOUBT)
        surprise = weights * np.log((together + 0.5) / (of_likeliest * counts / self.notes + 0.5))
        return {
            "follows others": np.log(follows.sum(axis=0) + 0.01),
            "follows one": follows.max(axis=0),
            "others follow": (weights * together).sum(axis=0) / (counts + DOUBT),
            "company": surprise.sum(axis=0),
            "closest company": surprise.max(axis=0),
        }
