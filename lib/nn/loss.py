"""Binary cross-entropy over the codes that a step scores."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lib.nn.inputs import Codes


def prior_log_odds(counts: np.ndarray, documents: int) -> np.ndarray:
    return np.log((counts + 0.5) / (documents - counts + 0.5))


def cross_entropy(logits: Tensor, gold: Tensor, codes: Codes, weights: Tensor | float = 1.0) -> Tensor:
    """The mean over notes and codes, of (B, L) logits against 0/1 `gold`, each pair counting by its weight."""
    weights = weights * codes.shares.to(gold.dtype)
    return functional.binary_cross_entropy_with_logits(logits, gold, weights, reduction="sum") / len(gold)


def gold_of_ancestors(gold: Tensor, codes: Codes, ancestors: Codes) -> Tensor:
    """(B, ancestors): an ancestor is present if any code below it is."""
    below = torch.zeros(len(gold), len(ancestors), dtype=gold.dtype, device=gold.device)
    return below.index_add_(1, codes.places_in(ancestors), gold).clamp_(max=1)
