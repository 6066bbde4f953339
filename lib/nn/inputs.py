"""What a network is given: a batch of notes, the label space, and the labels to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

STRIDE = 32  # oneDNN compiles a kernel for every new shape, so sizes are rounded up to this.


class Notes(NamedTuple):
    """B notes, padded to N tokens and S sentences. The counts stay on the CPU, so no step waits for a GPU.

    Attributes:
        words: (B, N) word ids, 0 for padding.
        sections: (B, N) section types.
        lengths: (B,) tokens in each note.
        sentences: (B, S, 2) each sentence's first and last token.
        sentence_counts: (B,) sentences in each note.
    """

    words: Tensor
    sections: Tensor
    lengths: np.ndarray
    sentences: Tensor
    sentence_counts: np.ndarray


@dataclass(frozen=True)
class LabelSpace:
    """What training data and the code system say about L codes.

    Attributes:
        documents: How many training notes there are.
        counts: For each of four levels, from the codes upwards, the training notes that have each node.
        parents: For each level but the top, each node's place in the level above.
        titles: (L, T) word ids of the titles, 0 for padding.
        names: For each level, the name of each code's node.
        graphs: What the model's `graphs` gave.
    """

    documents: int
    counts: Sequence[np.ndarray]
    parents: Sequence[np.ndarray]
    titles: np.ndarray
    names: Sequence[Sequence[str]] = ()
    graphs: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.counts[0])


class Codes:
    """The codes that a step scores: all of them, or in training a sample. Their ancestors are `Codes` too.

    Args:
        chosen: Their sorted places among all the codes. By default, all.
        chances: For every code, the chance that it had of being drawn, independently of the others.
        level: 0 for codes, 1 for parents, and so on.

    Attributes:
        places: `chosen`, on the device.
        shares: Each one's share of the mean loss. The inverse of its chance keeps a sample's loss unbiased.
    """

    def __init__(
        self,
        labels: LabelSpace,
        device: torch.device,
        chosen: np.ndarray | None = None,
        chances: np.ndarray | None = None,
        level: int = 0,
    ) -> None:
        size = len(labels.counts[level])
        self.labels, self.level = labels, level
        self.chosen = np.arange(size) if chosen is None else chosen
        self.chances = np.ones(size) if chances is None else chances
        self.places = to_device(self.chosen, device)
        self.shares = to_device(1 / (self.chances[self.chosen] * size), device)

    def __len__(self) -> int:
        return len(self.chosen)

    def of(self, table: Tensor) -> Tensor:
        """These codes' rows of a table that has a row for every code."""
        return table.index_select(0, self.places)

    @cached_property
    def titles(self) -> np.ndarray:
        """(L, T) word ids."""
        return self.labels.titles[self.chosen]

    @cached_property
    def parents(self) -> "Codes":
        parent_of = self.labels.parents[self.level]
        no_child_drawn = np.ones(len(self.labels.counts[self.level + 1]))
        np.multiply.at(no_child_drawn, parent_of, 1 - self.chances)
        chosen = np.unique(parent_of[self.chosen])
        return Codes(self.labels, self.places.device, chosen, 1 - no_child_drawn, self.level + 1)

    def with_ancestors(self, levels: int) -> list["Codes"]:
        return [self, *self.parents.with_ancestors(levels - 1)] if levels > 1 else [self]

    def places_in(self, ancestors: "Codes") -> Tensor:
        """(L,): where among some ancestors each one's own ancestor is."""
        nodes = self.chosen
        for parent_of in self.labels.parents[self.level : ancestors.level]:
            nodes = parent_of[nodes]
        return to_device(np.searchsorted(ancestors.chosen, nodes), self.places.device)


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def is_padding(vectors: Tensor, lengths: np.ndarray) -> Tensor:
    """(B, N): which of (B, N, d) vectors lie past the end of their note."""
    return to_device(np.arange(vectors.shape[1]) >= lengths[:, None], vectors.device)


def rounded_up(size: int, step: int) -> int:
    return -(-size // step) * step
