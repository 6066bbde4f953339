"""Logistic regression on hashed traits, for the two models that learn from single words."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
import torch
from torch.nn import functional

SIZE = 1_048_573  # A prime.
PASSES, BATCH = 3, 4096


@lru_cache(maxsize=1_000_000)
def number(text: str) -> int:
    return crc32(text.encode(errors="replace")) + 1


def numbers(texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(number, texts), np.int64, len(texts))


def columns(groups: Sequence[np.ndarray]) -> np.ndarray:
    """(rows, traits) columns from groups of (rows, some) numbers. 0 stands for no trait, and stays 0."""
    hashes = np.hstack(groups)
    has_trait = hashes != 0
    hashes *= 101
    hashes += np.arange(len(groups)).repeat([group.shape[1] for group in groups])
    hashes -= hashes // SIZE * SIZE  # NumPy divides by one number much faster than it takes a remainder.
    return hashes.astype(np.int32) * has_trait


def fit_weights(table: np.ndarray, gold: np.ndarray, offsets: np.ndarray, rate: float) -> np.ndarray:
    """(SIZE,) weights whose sum over a row's traits, added to its offset, is its logit. By AdaGrad."""
    weights, squares, gradient, roots = (
        torch.zeros(SIZE),
        torch.ones(SIZE),
        torch.empty(SIZE),
        torch.empty(SIZE),
    )
    rows, targets, given = torch.from_numpy(table), torch.from_numpy(gold).float(), torch.from_numpy(offsets)
    generator = torch.Generator().manual_seed(0)
    for _ in range(PASSES):
        for batch in torch.randperm(len(rows), generator=generator).split(BATCH):
            traits = rows[batch]
            logits = functional.embedding_bag(traits, weights[:, None], mode="sum")[:, 0] + given[batch]
            errors = (targets[batch] - logits.sigmoid()).repeat_interleave(traits.shape[1])
            gradient.zero_().index_add_(0, traits.ravel(), errors)
            squares.addcmul_(gradient, gradient)
            weights.addcmul_(gradient, torch.rsqrt(squares, out=roots), value=rate)
            weights[0] = 0
    return weights.numpy()
