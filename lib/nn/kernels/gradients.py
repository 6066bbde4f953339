"""Sending only some codes' gradients back through attention.

A model soon knows that nearly all codes are absent from a note, and their gradients are then tiny. Yet the backward
pass spends as long on each of them as on a code that it got wrong. So we draw codes by the size of their gradient, and
weight each by the inverse of its chance. On average, that gives the exact gradient.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lib.nn.inputs import rounded_up, to_device

ROUNDS = 3


class Sampling(NamedTuple):
    """About how many codes of each note to draw, and what to draw them with."""

    codes: int
    generator: np.random.Generator


_SAMPLING: ContextVar[Sampling | None] = ContextVar("sampling", default=None)


@contextmanager
def sampled_gradients(codes: int, generator: np.random.Generator) -> Iterator[None]:
    """Attention in this block sends back the gradients of about this many codes a note, or at 0 all."""
    token = _SAMPLING.set(Sampling(codes, generator))
    try:
        yield
    finally:
        _SAMPLING.reset(token)


def sampling_for(codes: int) -> Sampling | None:
    """Nothing, unless a sample was asked for and would leave out over half of this many codes."""
    sampling = _SAMPLING.get()
    return sampling if sampling and 0 < 2 * sampling.codes < codes else None


def chances_by_size(sizes: Tensor, wanted: int) -> Tensor:
    """(B, L) chances in proportion to the sizes, but at most 1, that add up to nearly `wanted` for each note."""
    chances = sizes / sizes.amax(dim=1, keepdim=True).clamp(min=1e-30)
    for _ in range(ROUNDS):  # What the certain codes can't take is shared out among the others.
        uncertain = (chances * (chances < 1)).sum(dim=1, keepdim=True)
        left = wanted - (chances == 1).sum(dim=1, keepdim=True)
        scale = left.clamp(min=1) / uncertain.clamp(min=1e-20)
        chances = torch.where(chances == 1, 1, chances * scale).clamp_(max=1)
    return chances


def drawn_weights(d_pooled: Tensor, sampling: Sampling) -> Tensor:
    """From (B, L, d) gradients, (B, L) weights: the inverse of its chance for a drawn code, and 0 for the others."""
    chances = chances_by_size(torch.linalg.vector_norm(d_pooled, dim=-1).float(), sampling.codes)
    uniform = to_device(sampling.generator.random(chances.shape, np.float32), d_pooled.device)
    return torch.where(uniform < chances, 1 / chances, 0)


def draw_gradients(d_pooled: Tensor, sampling: Sampling) -> tuple[Tensor, Tensor]:
    """The (B, K) places of each note's drawn codes, and their (B, K, d) weighted gradients.

    A note that drew fewer than K is filled up with gradients of zero.
    """
    weights = drawn_weights(d_pooled, sampling)
    left_out = weights.numpy() == 0
    most = rounded_up(max(1, (~left_out).sum(axis=1).max()), 8)
    codes = torch.from_numpy(np.argsort(left_out, axis=1, kind="stable")[:, :most])  # The drawn come first.
    return codes, d_pooled[torch.arange(len(codes))[:, None], codes] * weights.gather(1, codes)[..., None]
