"""Falis's Figure 4: do the attention vectors of sibling codes lie together?"""

from collections import Counter
from typing import Any

import numpy as np

from data_prep.text.vectors import with_length
from lib.coders.labels import Labels
from lib.models.discnet import MIMIC_NOTES

PAPER_FEWEST_NOTES, PARENTS, FEWEST_SIBLINGS, FEWEST_CODES = 100, 16, 3, 20
NEIGHBOURS, SHUFFLES = 2, 200
PERPLEXITIES = (5, 30)


def fewest_notes(labels: Labels) -> int:
    """The paper's 100 training notes, in proportion to the corpus, but at least 2."""
    return max(2, round(PAPER_FEWEST_NOTES * labels.documents / MIMIC_NOTES))


def chosen_codes(labels: Labels) -> np.ndarray:
    """Frequent codes under the 16 parents that have most of them, and at least three."""
    frequent = np.flatnonzero(np.array(labels.counts[0]) >= fewest_notes(labels))
    families = Counter(labels.nodes[1][code] for code in frequent).most_common(PARENTS)
    parents = [parent for parent, size in families if size >= FEWEST_SIBLINGS]
    return frequent[np.isin(np.array(labels.nodes[1])[frequent], parents)]


def nearest_neighbours(vectors: np.ndarray) -> np.ndarray:
    """(codes, 2) places of each vector's nearest others, by cosine."""
    unit = with_length(vectors)
    return np.argsort(np.diag(np.full(len(unit), np.inf)) - unit @ unit.T, axis=1, kind="stable")[
        :, :NEIGHBOURS
    ]


def purity(neighbours: np.ndarray, parents: np.ndarray) -> float:
    """The share of nearest neighbours that are siblings."""
    return float(np.mean(parents[neighbours] == parents[:, None]))


def clustering(labels: Labels, trained: np.ndarray, untrained: np.ndarray) -> dict[str, Any] | None:
    """Purity in the vectors' own space, with its two controls, and t-SNE maps. Nothing with too few codes."""
    from sklearn.manifold import TSNE

    codes = chosen_codes(labels)
    parents = np.array(labels.nodes[1])[codes]
    if len(codes) < FEWEST_CODES or len(set(parents)) < 2:
        return None
    neighbours, generator = nearest_neighbours(trained[codes]), np.random.default_rng(0)
    shuffled = [purity(neighbours, generator.permutation(parents)) for _ in range(SHUFFLES)]
    maps = {}
    for perplexity in sorted({min(usual, len(codes) // 2) for usual in PERPLEXITIES}):
        tsne = TSNE(perplexity=perplexity, metric="cosine", method="exact", max_iter=500, random_state=0)
        maps[str(perplexity)] = tsne.fit_transform(trained[codes]).astype(float).round(2).tolist()
    return {
        "codes": [labels.codes[code] for code in codes],
        "parents": parents.tolist(),
        "purity": purity(neighbours, parents),
        "shuffled": float(np.mean(shuffled)),
        "shuffled_high": float(np.quantile(shuffled, 0.975)),
        "untrained": purity(nearest_neighbours(untrained[codes]), parents),
        "tsne": maps,
    }
