"""Label attention without ever holding a notes × codes × tokens tensor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from lib.nn.inputs import STRIDE, is_padding, rounded_up

BLOCK_SCORES = 1 << 21  # As many scores as stay in the processor's cache.


def _weights(queries: Tensor, keys: Tensor, length: int) -> Tensor:
    scores = product(queries, keys.T)
    scores[:, length:] = -torch.inf
    return scores.softmax(dim=1)


def _with_whole_strides(rows: Tensor) -> Tensor:
    return functional.pad(rows, (0, 0, 0, -len(rows) % STRIDE)) if len(rows) % STRIDE else rows.contiguous()


def weighted_mean(queries: Tensor, keys: Tensor, values: Tensor, lengths: np.ndarray) -> Tensor:
    device = queries.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else keys.dtype
    cast = {tensor: tensor.to(dtype).contiguous() for tensor in dict.fromkeys((queries, keys, values))}
    kernel = fused_attention if device == "cuda" else _BlockedAttention.apply
    return kernel(cast[queries], cast[keys], cast[values], lengths)


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, lengths: np.ndarray) -> Tensor:
    """PyTorch's fused kernels, which want widths in multiples of 8. The unfused fallback is shut off."""
    width = rounded_up(max(keys.shape[-1], values.shape[-1]), 8)
    padded = [
        functional.pad(tensor, (0, width - tensor.shape[-1])) for tensor in (queries[None], keys, values)
    ]
    query, key, value = (tensor[:, None].expand(len(keys), -1, -1, -1) for tensor in padded)
    real = ~is_padding(keys, lengths)
    with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION]):
        pooled = functional.scaled_dot_product_attention(query, key, value, real[:, None, None], scale=1.0)
    return pooled[:, 0, :, : values.shape[-1]]


class _BlockedAttention(torch.autograd.Function):
    """One note and one block of codes at a time. The backward pass works out the weights again."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, values: Tensor, lengths: np.ndarray) -> Tensor:
        pooled = values.new_empty(len(keys), len(queries), values.shape[-1])
        queries = _with_whole_strides(queries)
        for note, tokens, codes in _blocks(lengths, len(queries)):
            weights, block = _weights(queries[codes], keys[note, tokens], lengths[note]), pooled[note, codes]
            block.copy_(product(weights, values[note, tokens])[: len(block)])
        context.save_for_backward(queries, keys, values, pooled)
        context.lengths, context.same = lengths, keys is values
        return pooled

    @staticmethod
    def backward(context: Any, d_pooled: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        queries, keys, values, pooled = context.saved_tensors
        exact = torch.promote_types(queries.dtype, torch.float32)  # Sums of many blocks need the digits.
        d_queries, d_keys = torch.zeros_like(queries, dtype=exact), torch.zeros_like(keys, dtype=exact)
        # In most models the keys are the values, and one gradient does for both.
        d_values = d_keys if context.same else torch.zeros_like(values, dtype=exact)
        for note, tokens, codes in _blocks(context.lengths, len(queries)):
            upstream = _with_whole_strides(d_pooled[note, codes])
            weights = _weights(queries[codes], keys[note, tokens], context.lengths[note])
            d_weights = product(upstream, values[note, tokens].T)
            # Through the softmax: each weight times (its gradient less the weighted mean gradient).
            mean_gradient = (upstream * _with_whole_strides(pooled[note, codes])).sum(1, keepdim=True)
            d_scores = d_weights.sub_(mean_gradient).mul_(weights)
            d_queries[codes] += product(d_scores, keys[note, tokens])
            d_keys[note, tokens] += product(queries[codes].T, d_scores).T
            d_values[note, tokens] += product(upstream.T, weights).T
        return d_queries[: pooled.shape[1]], d_keys, None if context.same else d_values, None


def _blocks(lengths: np.ndarray, queries: int) -> Iterator[tuple[int, slice, slice]]:
    for note, length in enumerate(lengths.tolist()):
        tokens = rounded_up(length, STRIDE)
        size = rounded_up(BLOCK_SCORES // tokens, 256)
        for first in range(0, queries, size):
            yield note, slice(tokens), slice(first, first + size)


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. As a 1×1 convolution, float32 runs on oneDNN, which is twice as fast on AMD CPUs."""
    if left.dtype != torch.float32 or not left.is_cpu:
        return left @ right
    if not left.is_contiguous():
        return product(right.T, left.T).T if right.T.is_contiguous() else _convolve(right.T, left).T
    return _convolve(left, right.T)


def _convolve(rows: Tensor, filters: Tensor) -> Tensor:
    # The dilation changes nothing at width 1, but without it one thread alone would not get oneDNN.
    image = rows[None, :, None].permute(0, 3, 1, 2)
    return functional.conv2d(image, filters[:, :, None, None], dilation=2)[0, :, :, 0].T
