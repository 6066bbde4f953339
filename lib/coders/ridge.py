"""Ridge regression from n notes' words to thousands of codes.

Its coefficients are W = Xᵀ (X Xᵀ + λ I)⁻¹ Y, for features X and centred targets Y. Inverting that n × n matrix takes a
moment for a few thousand notes, and minutes for ten thousand. So for many notes we split the words in two. Two notes
seldom share a rare word, so the rare words' part of X Xᵀ is taken to be diagonal. The Woodbury identity then leaves
only a matrix over the common words to invert, however many notes there are.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from lib.metrics.report import Gold
from lib.training.criteria import dev_score

PENALTIES = (1.0, 0.3, 0.1, 0.03)
PAIRS_FOR_SLOPE = 1_000_000  # Of notes and codes. Two numbers need no more.
MOST_EXACT_NOTES, COMMON_WORDS = 3000, 3000
CODES_AT_ONCE = 256


def _sparse(matrix: csr_array) -> Tensor:
    """PyTorch multiplies a sparse matrix by a dense one several times as fast as SciPy does."""
    rows = csr_array(matrix, dtype=np.float32)
    with warnings.catch_warnings(action="ignore"):  # It calls the format a beta.
        return torch.sparse_csr_tensor(rows.indptr, rows.indices, rows.data, rows.shape)


def _inverse(matrix: np.ndarray, added: float) -> Tensor:
    dense = torch.from_numpy(matrix)
    dense.diagonal().add_(added)
    return torch.cholesky_inverse(torch.linalg.cholesky(dense))


class Ridge:
    """For one penalty λ, and (n, words) features."""

    def __init__(self, features: csr_array, penalty: float) -> None:
        self.features, self.exact = features, features.shape[0] <= MOST_EXACT_NOTES
        by_use = np.argsort(-np.bincount(features.indices, minlength=features.shape[1]), kind="stable")
        common, rare = features[:, np.sort(by_use[:COMMON_WORDS])], features[:, by_use[COMMON_WORDS:]]
        if self.exact:
            dense = common.toarray()  # So many notes have these words that a sparse product would be slower.
            self.inverse = _inverse(dense @ dense.T + (rare @ rare.T).toarray(), penalty)
            return
        scales = 1 / (penalty + rare.power(2).sum(axis=1))  # (n,): the inverse of the diagonal part.
        scaled = diags_array(scales) @ common
        self.inverse = _inverse((common.T @ scaled).toarray(), 1)
        self.scales, self.scaled, self.scaled_across = (
            torch.from_numpy(scales),
            _sparse(scaled),
            _sparse(scaled.T),
        )

    def _solve(self, columns: Tensor) -> Tensor:
        """(X Xᵀ + λ I)⁻¹ times (n, m) columns."""
        if self.exact:
            return self.inverse @ columns
        return self.scales[:, None] * columns - self.scaled @ (self.inverse @ (self.scaled_across @ columns))

    def scores(self, others: csr_array, targets: csr_array) -> np.ndarray:
        """(others, L) scores of a few other notes. This is much less work than all the coefficients."""
        likeness = _sparse(self.features) @ torch.from_numpy(others.T.toarray(order="C"))  # (n, others)
        shares = self._solve(likeness)
        means = torch.from_numpy(targets.mean(axis=0).astype(np.float32))
        return (
            ((_sparse(targets.T) @ shares).T + (1 - shares.sum(dim=0))[:, None] * means).contiguous().numpy()
        )

    def coefficient_blocks(self, targets: csr_array) -> Iterator[np.ndarray]:
        """The columns of `coefficients`, a few at a time."""
        across, by_code = _sparse(self.features.T), targets.tocsc()
        for first in range(0, targets.shape[1], CODES_AT_ONCE):
            block = torch.from_numpy(by_code[:, first : first + CODES_AT_ONCE].toarray(order="C"))
            yield (across @ self._solve(block - block.mean(dim=0))).numpy()

    def coefficients(self, targets: csr_array) -> np.ndarray:
        """(words, L), for (n, L) ones and zeros less their means."""
        coefficients = np.empty((self.features.shape[1], targets.shape[1]), np.float32)
        for number, block in enumerate(self.coefficient_blocks(targets)):
            coefficients[:, number * CODES_AT_ONCE :][:, :CODES_AT_ONCE] = block
        return coefficients


def _slope_and_offset(scores: np.ndarray, gold: np.ndarray) -> tuple[np.float32, np.float32]:
    """What turns (notes, L) scores into logits: Platt's scaling."""
    from sklearn.linear_model import LogisticRegression

    notes = slice(None, None, 1 + scores.size // PAIRS_FOR_SLOPE)
    truths = gold[notes, : scores.shape[1]].ravel()
    if truths.all() or not truths.any():
        return np.float32(1), np.float32(0)
    platt = LogisticRegression().fit(scores[notes].reshape(-1, 1), truths)
    # A slope below zero would turn the ranking round.
    return np.float32(max(platt.coef_.item(), 1)), np.float32(platt.intercept_.item())


def fit_ridge(
    features: csr_array, targets: csr_array, dev: csr_array, gold: Gold
) -> tuple[np.ndarray, np.ndarray]:
    """(words, L) coefficients and (L,) biases of logits. The penalty is lowered for as long as dev MAP rises."""
    best_map = -1.0
    for penalty in PENALTIES:
        ridge = Ridge(features, penalty)
        scores = ridge.scores(dev, targets)
        if (dev_map := dev_score("map", scores, gold)) <= best_map:
            break
        best, best_scores, best_map = ridge, scores, dev_map
    slope, offset = _slope_and_offset(best_scores, gold.present)
    coefficients = best.coefficients(targets)
    coefficients *= slope
    return coefficients, (slope * targets.mean(axis=0) + offset).astype(np.float32)
