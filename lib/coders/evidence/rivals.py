"""From hits to codes: each code's best hit, and how its hits fare against other codes' on the same words."""

import numpy as np
from scipy.special import expit

from lib.coders.evidence.features import Features
from lib.coders.evidence.lexicon import incidence
from lib.coders.evidence.matching import Hits, best_of_each

NONE = -12.0  # The logit of a rival that is not there.
Columns = dict[str, np.ndarray]


def rivalries(hits: Hits, logits: np.ndarray, ancestors: np.ndarray) -> tuple[Columns, Columns]:
    """(H,) features: the strongest hit in each relation to this one; and how this one stands against them.

    Args:
        logits: (H,) in falling order.
        ancestors: (2, L) numbers of each label's parent and grandparent.
    """
    covers = incidence(hits.places, hits.places.max() + 1)  # (H, words): which words each hit rests on.
    shared = (covers @ covers.T).astype(np.int8).toarray()  # (H, H) words in common.
    sizes = shared.diagonal().copy()  # (H,) words of each hit.
    other = hits.codes[:, None] != hits.codes
    overlaps, within, around = (
        other & (shared > 0),
        other & (shared == sizes[:, None]),
        other & (shared == sizes),
    )
    sibling, cousin = (
        other & (ancestor[:, None] == ancestor) for ancestor in ancestors[:, hits.codes].astype(np.int32)
    )

    def strongest(related: np.ndarray) -> np.ndarray:
        first = related.argmax(axis=1)  # The hits are in falling order, so the first is the strongest.
        return np.where(related[np.arange(len(first)), first], logits[first], NONE)

    here = {
        "overlapping": strongest(overlaps),
        "same words": strongest(within & around),
        "longer": strongest(within & ~around),
        "shorter": strongest(around & ~within),
        "overlapping sibling": strongest(overlaps & sibling),
        "overlapping cousin": strongest(overlaps & cousin),
    }
    elsewhere = {
        "sibling elsewhere": strongest(sibling & ~overlaps),
        "cousin elsewhere": strongest(cousin & ~overlaps),
        "itself elsewhere": strongest(~other & (shared == 0)),
    }
    chances = expit(logits)
    others = overlaps @ chances
    return here | elsewhere, {
        **{f"lead over {name}": logits - rival for name, rival in here.items()},
        "rivals' chances": np.log(others + 1e-4),
        "share of chances": chances / (chances + others + 1e-9),
        "chance by share": chances**2 / (chances + others + 1e-9),
    }


def code_features(
    hits: Hits, logits: np.ndarray, ancestors: np.ndarray | None
) -> tuple[np.ndarray, Features]:
    """K label columns and a row of features for each. Without `ancestors`, no code sees its rivals."""
    best = best_of_each(hits.codes, logits, 1)
    owners = np.searchsorted(hits.codes[best], hits.codes)
    overall = {
        "best logit": logits[best],
        "expected hits": np.log(1e-6 + np.bincount(owners, expit(logits))),
        "any hit": np.log(1e-6 + np.bincount(owners, np.logaddexp(0, logits))),
        "rank": np.log(1e-6 + (1 + best.argsort().argsort())),
    }
    features = Features.of(overall) | hits.features.rows(best)
    if ancestors is not None:
        rivals, standing = map(Features.of, rivalries(hits, logits, ancestors))
        most = standing.values[best]
        np.maximum.at(most, owners, standing.values)
        features |= (rivals | standing).rows(best) | Features(
            tuple(f"most {name}" for name in standing.names), most
        )
    return hits.codes[best], features
