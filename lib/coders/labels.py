"""The codes that a coder can give, with all that it needs to know about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from data_prep.corpus import Corpus, Document
from lib.metrics.report import Gold


@dataclass(frozen=True, repr=False)
class Labels:
    """L codes, sorted as text.

    Attributes:
        documents: How many training notes there are.
        nodes: For each of four levels, from the codes upwards, the id of each code's node.
        counts: For each level, the training notes that have each code's node.
    """

    documents: int
    titles: list[str]
    nodes: list[list[str]]
    counts: list[list[int]]

    @classmethod
    def of(cls, corpus: Corpus, shuffle_seed: int | None = None, more: Sequence[str] = ()) -> "Labels":
        """The corpus's labels and any `more`.

        With a seed, nodes are dealt out again at random, each keeping its number of children.
        """
        lines = {code: corpus.system.lineage(code) for code in sorted({*corpus.labels, *more})}
        if shuffle_seed is not None:
            generator = np.random.default_rng(shuffle_seed)
            edges = [{line[level]: line[level + 1] for line in lines.values()} for level in range(3)]
            for level, parent_of in enumerate(edges):
                dealt = dict(
                    zip(parent_of, generator.permutation(list(parent_of.values())).tolist(), strict=True)
                )
                for line in lines.values():
                    line[level + 1] = dealt[line[level]]
        nodes = [list(level) for level in zip(*lines.values(), strict=True)]
        counts = [
            [seen[node] for node in ids] for seen, ids in zip(corpus.notes_by_node(lines), nodes, strict=True)
        ]
        return cls(len(corpus.split("train")), [corpus.system.title(code) for code in lines], nodes, counts)

    @property
    def codes(self) -> list[str]:
        return self.nodes[0]

    @cached_property
    def column(self) -> dict[str, int]:
        return {code: index for index, code in enumerate(self.codes)}

    def hierarchy(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each level, its distinct nodes' training counts; and but for the top, their parents' places."""
        levels = [np.unique(nodes, return_index=True, return_inverse=True)[1:] for nodes in self.nodes]
        counts = [np.array(of_codes)[first] for of_codes, (first, _) in zip(self.counts, levels, strict=True)]
        return counts, [above[first] for (first, _), (_, above) in pairwise(levels)]

    def targets(self, training: Sequence[Document]) -> csr_array:
        """(notes, L) ones and zeros."""
        columns = [self.column[code] for document in training for code in document.codes]
        ends = np.cumsum([0, *(len(document.codes) for document in training)])
        return csr_array((np.ones(len(columns), np.float32), columns, ends), (len(training), len(self.codes)))

    def gold(self, documents: Sequence[Document]) -> Gold:
        return Gold.of([document.codes for document in documents], self.codes, self.counts[0])
