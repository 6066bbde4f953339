"""Label attention: each code reads a note with a query of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor

from lib.nn.inputs import is_padding
from lib.nn.kernels import attention as kernel
from lib.nn.kernels import dot as dot_kernel
from lib.nn.kernels import faster

Call = tuple[Tensor, Tensor, np.ndarray]  # The queries, keys and lengths that `attend` was given.
_CALLS: ContextVar[list[Call] | None] = ContextVar("calls", default=None)


def attention_weights(queries: Tensor, keys: Tensor, lengths: np.ndarray) -> Tensor:
    """α: (B, L, N) weights of (L, d) queries over (B, N, d) keys. Padding gets none."""
    scores = queries.expand(len(keys), -1, -1) @ keys.mT
    scores += torch.where(is_padding(keys, lengths), -torch.inf, 0)[:, None]
    return scores.softmax(dim=-1)


@faster(kernel.weighted_mean)
def weighted_mean(queries: Tensor, keys: Tensor, states: Tensor, lengths: np.ndarray) -> Tensor:
    """v: (B, L, d) means of each note's (B, N, d) states, weighted by α."""
    return attention_weights(queries, keys, lengths) @ states


def attend(queries: Tensor, states: Tensor, lengths: np.ndarray, keys: Tensor | None = None) -> Tensor:
    """(B, L, d): for each note and each of (L, d) queries, the mean of the note's states, weighted by attention.

    Args:
        states: (B, N, d).
        lengths: (B,) real tokens in each note, at least 1.
        keys: What the queries are compared with, if not the states themselves.
    """
    keys = states if keys is None else keys
    if (calls := _CALLS.get()) is not None:
        calls.append((queries, keys, lengths))
    return weighted_mean(queries, keys, states, lengths)


@contextmanager
def calls_of_attend() -> Iterator[list[Call]]:
    """Collects the block's calls, so that any model's attention can be shown without code of its own."""
    calls: list[Call] = []
    token = _CALLS.set(calls)
    try:
        yield calls
    finally:
        _CALLS.reset(token)


@faster(dot_kernel.dot)
def dot(pooled: Tensor, weights: Tensor, places: Tensor | None = None) -> Tensor:
    """(B, L) dot products of (L, d) weights with (B, nodes, d) pooled vectors: their own, or those at (L,) places."""
    return ((pooled if places is None else pooled.index_select(1, places)) * weights).sum(dim=-1)
