"""Dropout, maxima and the reading of titles, in the forms that a processor runs fastest."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from lib.nn.inputs import to_device

TITLES_AT_ONCE, TITLES_KEPT = 384, 4096


def dropout(inputs: Tensor, rate: float, training: bool) -> Tensor:
    """On the CPU, NumPy draws the mask several times as fast as torch does."""
    if not (training and rate and inputs.is_cpu):
        return functional.dropout(inputs, rate, training)
    generator = np.random.default_rng(int(torch.randint(1 << 62, ())))
    kept = torch.from_numpy(generator.random(inputs.shape, np.float32)).ge_(rate).div_(1 - rate)
    return inputs * kept.to(inputs.dtype)


def largest(views: list[Tensor]) -> Tensor:
    return views[0] if len(views) == 1 else _Largest.apply(*views)


class _Largest(torch.autograd.Function):
    """PyTorch's own gradient of a maximum keeps every view, and works on booleans, which are slower than numbers."""

    @staticmethod
    def forward(context: Any, *views: Tensor) -> Tensor:
        most = reduce(torch.maximum, views)
        if any(context.needs_input_grad):
            is_most = torch.empty_like(most)
            # Where each view won is all that the gradient needs, and takes a quarter of the view's memory.
            wins = [torch.eq(view, most, out=is_most).to(torch.int8) for view in views[:-1]]
            context.save_for_backward(*wins)
        return most

    @staticmethod
    def backward(context: Any, d_most: Tensor) -> tuple[Tensor, ...]:
        gradients = []
        for won in context.saved_tensors:  # In a tie, the earlier view takes the gradient.
            gradients.append(won.to(d_most.dtype).mul_(d_most))
            d_most = d_most - gradients[-1]
        return *gradients, d_most


def read_titles(read: Callable[..., Tensor], titles: np.ndarray, table: Tensor) -> Tensor:
    """Titles of like length are read together, so that little is padding."""
    order = np.argsort((titles > 0).sum(axis=1), kind="stable")
    buckets = np.array_split(titles[order], max(1, len(order) // TITLES_AT_ONCE))
    buckets = [bucket[:, : np.count_nonzero(bucket[-1])] for bucket in buckets]
    # One look-up for all buckets: each look-up's gradient is as large as the whole table.
    words = to_device(np.concatenate([bucket.ravel() for bucket in buckets]), table.device)
    embedded = functional.embedding(words, table, padding_idx=0).split([bucket.size for bucket in buckets])
    if len(titles) > TITLES_KEPT:  # Their states are worked out again in the backward pass, not kept.
        read = partial(checkpoint, read, use_reentrant=False)
    encoded = [
        read(vectors.unflatten(0, bucket.shape), (bucket > 0).sum(axis=1))
        for vectors, bucket in zip(embedded, buckets, strict=True)
    ]
    return torch.cat(encoded).index_select(0, to_device(order.argsort(), table.device))
