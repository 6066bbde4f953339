"""Dropout, convolutions and the reading of titles, in the forms that a processor runs fastest."""

from collections.abc import Callable
from functools import partial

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


def convolve(vectors: Tensor, filters: Tensor, bias: Tensor | None) -> Tensor:
    image = vectors[:, None].permute(0, 3, 1, 2)  # Channels last: the fastest layout, and no copy.
    convolved = functional.conv2d(image, filters[:, :, None], bias, padding=(0, filters.shape[-1] // 2))
    return convolved.permute(0, 2, 3, 1)[:, 0, : vectors.shape[1]]


def largest(views: list[Tensor]) -> Tensor:
    if len(views) == 1:
        return views[0]
    stacked = torch.stack(views, dim=1).permute(0, 3, 1, 2)
    return functional.max_pool2d(stacked, (len(views), 1))[:, :, 0].mT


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
