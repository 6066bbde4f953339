"""DiscNet's Figure 3: how far each code's gate is open."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from scipy.stats import spearmanr

from lib.models.base import Model
from lib.models.discnet import ReconciledEmbedding

FEWEST_IN_THE_LAST_BAND = 10


@torch.no_grad()
def gate_norms(network: Model) -> np.ndarray | None:
    """(L,) lengths of the gates γ; nothing for a model without gates."""
    if not isinstance(module := getattr(network.eval(), "reconciled", None), ReconciledEmbedding):
        return None
    described = module.describe(network.all_codes, network.table)
    return module.gates(described, module.own).norm(dim=1).cpu().numpy()


def by_training_notes(norms: Sequence[Sequence[float]], counts: Sequence[int]) -> pd.DataFrame:
    """Each seed's mean length (columns) for codes with 1 training note, 2 or 3, 4 to 7, and so on (rows).

    The last row has all the codes above it too, as the commonest codes are too few for rows of their own.
    """
    notes = pd.Series(counts)
    notes = notes[notes > 0]
    doublings = np.log2(notes).astype(int)
    bands = doublings.clip(upper=doublings.nlargest(FEWEST_IN_THE_LAST_BAND).min())
    means = pd.DataFrame(np.transpose(norms)).groupby(bands).mean()
    return means.set_axis(notes.groupby(bands).median())


def rarity_correlation(norms: Sequence[float], counts: Sequence[int]) -> float:
    """Spearman's ρ between rarity and norm: positive if rarer codes open their gates further."""
    return (
        float(spearmanr(-np.array(counts), norms).statistic) if min(np.ptp(norms), np.ptp(counts)) else np.nan
    )
