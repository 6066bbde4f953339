"""A table of features whose columns have names, so that a stored run finds its own among today's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


def names_as_array(names: Sequence[str]) -> np.ndarray:
    """The file of weights holds only arrays."""
    return np.frombuffer("\n".join(names).encode(), np.uint8)


def names_in(array: np.ndarray) -> tuple[str, ...]:
    return tuple(array.tobytes().decode().split("\n"))


@dataclass(frozen=True, repr=False)
class Features:
    """(rows, features) `values`, with a name for each column."""

    names: tuple[str, ...]
    values: np.ndarray

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> "Features":
        return cls(tuple(columns), np.array(list(columns.values()), np.float32).T.copy())

    @classmethod
    def stacked(cls, tables: Sequence["Features"]) -> "Features":
        return cls(tables[0].names, np.concatenate([table.values for table in tables]))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[:, self.names.index(name)]

    def __or__(self, other: "Features") -> "Features":
        """Side by side."""
        return Features(self.names + other.names, np.hstack([self.values, other.values]))

    def rows(self, chosen: np.ndarray) -> "Features":
        return Features(self.names, self.values[chosen])

    def without(self, name: str) -> "Features":
        place = self.names.index(name)
        return Features(self.names[:place] + self.names[place + 1 :], np.delete(self.values, place, axis=1))

    def in_order(self, names: tuple[str, ...], usual: np.ndarray) -> np.ndarray:
        """(rows, names) values. A feature that no longer exists has its usual value, and a new one is left out."""
        if names == self.names:
            return self.values
        values = np.tile(usual, (len(self.values), 1))
        for place, name in enumerate(names):
            if name in self.names:
                values[:, place] = self[name]
        return values
