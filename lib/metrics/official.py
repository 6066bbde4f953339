"""The scores of the CodiEsp and Cantemist shared tasks."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from lib.metrics.counts import Counts
from lib.metrics.ranking import mean_average_precision

DEPTH = 1000
# Cantemist's F1 leaves out "metastasis", which nearly every case has. Its MAP keeps it.
OUTSIDE_F1 = {"8000/6"}


def official_scores(
    gold: Mapping[str, Collection[str]],
    ranked: Mapping[str, Sequence[str]],
    assigned: Mapping[str, Sequence[str]] | None = None,
    valid: Collection[str] | None = None,
) -> dict[str, float]:
    """MAP of the ranked codes, and micro scores of the assigned ones.

    Case and repeats make no difference. Only documents with a gold code are scored; one with no
    prediction scores 0.

    Args:
        assigned: By default, every ranked code.
        valid: If given, predictions outside it are dropped first.
    """
    accepted = None if valid is None else set(map(str.upper, valid))

    def clean(codes: Sequence[str]) -> list[str]:
        return [code for code in dict.fromkeys(map(str.upper, codes)) if accepted is None or code in accepted]

    ranks, tallies = [], []
    for document, codes in gold.items():
        if truth := set(map(str.upper, codes)):
            place = {code: rank for rank, code in enumerate(clean(ranked.get(document, ()))[:DEPTH], start=1)}
            ranks.append(np.sort([place.get(code, np.inf) for code in truth]))
            given = set(clean((ranked if assigned is None else assigned).get(document, ()))) - OUTSIDE_F1
            tallies.append((len(given & truth), len(given), len(truth - OUTSIDE_F1)))
    micro = Counts(*np.reshape(tallies, (-1, 3)).T).micro()
    return {
        "map": mean_average_precision(ranks),
        **{f"micro_{name}": score for name, score in micro._asdict().items()},
    }
