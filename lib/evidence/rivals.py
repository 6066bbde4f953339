"""From hits to codes: each code's best hit, and how its hits fare against other codes' on the same words."""

import numpy as np
from scipy.special import expit

from lib.evidence.matching import Hits, best_of_each

NONE = -12.0  # The logit of a rival that is not there.


def rivalries(hits: Hits, logits: np.ndarray, ancestors: np.ndarray) -> np.ndarray:
    """(H, features): the strongest hit in each relation to this one, and this one's share of its words.

    Args:
        logits: (H,) in falling order.
        ancestors: (2, L) numbers of each label's parent and grandparent.
    """
    places, columns = np.unique(hits.places, return_inverse=True)
    covers = np.zeros((len(logits), len(places)), np.float32)
    covers[np.arange(len(logits))[:, None], columns.reshape(hits.places.shape)] = 1
    shared, sizes = covers @ covers.T, covers.sum(axis=1)
    other = hits.codes[:, None] != hits.codes
    overlaps, within, around = (
        other & (shared > 0),
        other & (shared == sizes[:, None]),
        other & (shared == sizes),
    )
    sibling, cousin = (other & (each[:, None] == each) for each in ancestors[:, hits.codes])

    def strongest(related: np.ndarray) -> np.ndarray:
        return np.where(related.any(axis=1), logits[related.argmax(axis=1)], NONE)

    here = [
        overlaps,
        within & around,
        within & ~around,
        around & ~within,
        overlaps & sibling,
        overlaps & cousin,
    ]
    elsewhere = [sibling & ~overlaps, cousin & ~overlaps, ~other & (shared == 0)]
    rivals, chances = list(map(strongest, here)), expit(logits)
    others = overlaps @ chances
    shares = [
        np.log(others + 1e-4),
        chances / (chances + others + 1e-9),
        chances**2 / (chances + others + 1e-9),
    ]
    return np.column_stack(
        [*rivals, *map(strongest, elsewhere), *(logits - each for each in rivals), *shares]
    )


def code_features(
    hits: Hits, logits: np.ndarray, ancestors: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """K label columns and their (K, features) features. Without `ancestors`, no code sees its rivals."""
    best = best_of_each(hits.codes, logits, 1)
    owners = np.searchsorted(hits.codes[best], hits.codes)
    totals = [np.bincount(owners, each) for each in (expit(logits), np.logaddexp(0, logits))]
    ranks = 1 + best.argsort().argsort()
    features = [logits[best], np.log(1e-6 + np.column_stack([*totals, ranks])), hits.features[best]]
    if ancestors is not None:
        against = rivalries(hits, logits, ancestors)
        most = against[best, -9:]
        np.maximum.at(most, owners, against[:, -9:])
        features += [against[best], most]
    return hits.codes[best], np.column_stack(features).astype(np.float32)
