"""DiscNet's Figure 3: how far each code's gate is open."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from scipy.stats import spearmanr

from lib.models.base import Model
from lib.models.discnet import ReconciledEmbedding

PAPER_WINDOW = 100


@torch.no_grad()
def gate_norms(network: Model) -> np.ndarray | None:
    """(L,) lengths of the gates γ; nothing for a model without gates."""
    if not isinstance(module := getattr(network.eval(), "reconciled", None), ReconciledEmbedding):
        return None
    described = module.describe(network.all_codes, network.table)
    return module.gates(described, module.own).norm(dim=1).cpu().numpy()


def smoothing_window(codes: int) -> int:
    return min(PAPER_WINDOW, max(1, codes // 10))


def by_frequency_rank(norms: Sequence[float], counts: Sequence[int]) -> np.ndarray:
    """The moving mean of the norms, commonest code first. Equal counts are shuffled, not left in ICD order."""
    order = np.lexsort((np.random.default_rng(0).permutation(len(counts)), -np.array(counts)))
    ordered = pd.Series(np.array(norms)[order])
    return ordered.rolling(smoothing_window(len(order)), center=True, min_periods=1).mean().to_numpy()


def rarity_correlation(norms: Sequence[float], counts: Sequence[int]) -> float:
    """Spearman's ρ between rarity and norm: positive if rarer codes open their gates further."""
    return (
        float(spearmanr(-np.array(counts), norms).statistic) if min(np.ptp(norms), np.ptp(counts)) else np.nan
    )
