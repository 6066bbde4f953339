"""Label attention without ever holding a notes × codes × tokens tensor."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from lib.nn.inputs import is_padding, rounded_up
from lib.nn.kernels.gradients import draw_gradients, drawn_weights, sampling_for
from lib.nn.kernels.products import add_product, product, products, size_step, token_step

BLOCK_SCORES = 1 << 21  # As many scores as stay in the processor's cache.
KEPT_SCORES = 1 << 23  # A batch with no more than these keeps its weights for the backward pass.
DRAWN_SCORES = 1 << 17  # The same for the drawn codes, whose step holds three such blocks at once.
SAFE_POWER = 80  # Powers of 2 up to this, and their sums, fit in float32.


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
    pooled = pooled[:, 0, :, : values.shape[-1]]
    if pooled.requires_grad and (sampling := sampling_for(len(queries))):
        # This saves no time here. It is done so that the same settings train the same model on any device.
        pooled.register_hook(lambda d: d * drawn_weights(d, sampling)[..., None].to(d.dtype))
    return pooled


class _Softmax:
    """The softmax's numerators, as powers of 2, which are twice as fast as those of e. Dividing is left for later."""

    def __init__(self, queries: Tensor, keys: Tensor) -> None:
        self.queries = queries * math.log2(math.e)
        longest_query, longest_key = (vectors.norm(dim=-1).max() for vectors in (self.queries, keys))
        self.can_overflow = bool(longest_query * longest_key > SAFE_POWER)

    def powers(self, codes: slice | Tensor, keys: Tensor, length: int) -> Tensor:
        scores = product(_in_steps(self.queries[codes], size_step(keys.dtype)), keys.T)
        if length < len(keys):
            scores[:, length:] = -torch.inf
        if self.can_overflow:
            scores -= scores.amax(dim=1, keepdim=True)
        return scores.exp2_()


class _BlockedAttention(torch.autograd.Function):
    """One note and one block of codes at a time. For long notes, the backward pass works out the weights again."""

    @staticmethod
    def forward(context: Any, queries: Tensor, keys: Tensor, values: Tensor, lengths: np.ndarray) -> Tensor:
        size = len(queries)
        context.sampling = sampling_for(size)
        keep = any(context.needs_input_grad) and not context.sampling and size * lengths.sum() <= KEPT_SCORES
        softmax, kept = _Softmax(queries, keys), []
        pooled = values.new_empty(len(keys), size, values.shape[-1])
        totals = values.new_empty(len(keys), size, 1)
        for note, length in enumerate(lengths.tolist()):
            tokens = rounded_up(length, token_step(keys.dtype))
            own_keys, own_values = keys[note, :tokens], values[note, :tokens]
            for codes in _blocks(size, tokens):
                powers, block = softmax.powers(codes, own_keys, length), pooled[note, codes]
                total = torch.sum(powers[: len(block)], dim=1, keepdim=True, out=totals[note, codes])
                torch.div(product(powers, own_values)[: len(block)], total, out=block)
                if keep:
                    kept.append(powers)
        context.save_for_backward(queries, keys, values, pooled, totals, *kept)
        context.softmax, context.lengths, context.same = softmax, lengths, keys is values
        return pooled

    @staticmethod
    def backward(context: Any, d_pooled: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        queries, keys, values, pooled, totals, *kept = context.saved_tensors
        if context.sampling:
            return _backward_of_drawn(context, d_pooled)
        softmax, step = context.softmax, size_step(queries.dtype)
        exact = torch.promote_types(queries.dtype, torch.float32)  # Sums of many blocks need the digits.
        d_queries, d_keys = torch.zeros_like(queries, dtype=exact), torch.zeros_like(keys, dtype=exact)
        # In most models the keys are the values, and one gradient does for both.
        d_values = d_keys if context.same else torch.zeros_like(values, dtype=exact)
        for note, tokens, codes in _notes_and_blocks(len(queries), context.lengths, token_step(keys.dtype)):
            upstream = d_pooled[note, codes]
            length, count = int(context.lengths[note]), len(upstream)
            own_keys, own_values = keys[note, :tokens], values[note, :tokens]
            upstream = upstream / totals[note, codes]  # The division that the softmax left.
            mean_gradient = _in_steps((upstream * pooled[note, codes]).sum(dim=1, keepdim=True), step)
            upstream, own_queries = _in_steps(upstream, step), _in_steps(queries[codes], step)
            powers = kept.pop(0) if kept else softmax.powers(codes, own_keys, length)
            # Through the softmax: each weight times (its gradient less the weighted mean gradient).
            d_scores = product(upstream, own_values.T).sub_(mean_gradient).mul_(powers)
            d_queries[codes] += product(d_scores, own_keys)[:count]
            add_product(d_keys[note, :tokens], d_scores.T, own_queries)
            add_product(d_values[note, :tokens], powers.T, upstream)
        return d_queries, d_keys, None if context.same else d_values, None


def _backward_of_drawn(context: Any, d_pooled: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
    """Each note sends back only its K drawn codes. They are so few that several notes fit in one block."""
    queries, keys, values = (tensor.float() for tensor in context.saved_tensors[:3])
    codes, upstream = draw_gradients(d_pooled, context.sampling)  # (B, K) and (B, K, d)
    upstream, own_queries = upstream.float(), queries[codes]
    own_pooled = context.saved_tensors[3][torch.arange(len(codes))[:, None], codes]
    mean_gradient = (upstream * own_pooled).sum(dim=-1, keepdim=True)
    no_padding = torch.where(is_padding(keys, context.lengths), -torch.inf, 0)[:, None]
    d_drawn, d_keys = torch.empty_like(own_queries), torch.zeros_like(keys)
    d_values = d_keys if context.same else torch.zeros_like(values)
    at_once = max(1, DRAWN_SCORES // (codes.shape[1] * keys.shape[1]))
    for first in range(0, len(keys), at_once):
        notes = slice(first, first + at_once)
        tokens = slice(rounded_up(context.lengths[notes].max(), token_step(keys.dtype)))
        own_keys, own_values = keys[notes, tokens], values[notes, tokens]
        scores = products(own_queries[notes], own_keys.mT).add_(no_padding[notes, :, tokens])
        weights = scores.softmax(dim=-1)  # (notes, K, N)
        d_scores = products(upstream[notes], own_values.mT).sub_(mean_gradient[notes]).mul_(weights)
        d_drawn[notes] = products(d_scores, own_keys)
        d_keys[notes, tokens] += products(d_scores.mT, own_queries[notes])
        d_values[notes, tokens] += products(weights.mT, upstream[notes])
    d_queries = torch.zeros_like(queries).index_add_(0, codes.flatten(), d_drawn.flatten(0, 1))
    return d_queries, d_keys, None if context.same else d_values, None


def _blocks(codes: int, tokens: int) -> list[slice]:
    size = rounded_up(BLOCK_SCORES // tokens, 256)
    return [slice(first, first + size) for first in range(0, codes, size)]


def _notes_and_blocks(codes: int, lengths: np.ndarray, step: int) -> Iterator[tuple[int, int, slice]]:
    """Each note, its length rounded up to the step, and each of its blocks of codes."""
    for note, length in enumerate(lengths.tolist()):
        tokens = rounded_up(length, step)
        for block in _blocks(codes, tokens):
            yield note, tokens, block


def _in_steps(rows: Tensor, step: int) -> Tensor:
    """With rows of zeros added, up to a multiple of the step."""
    return functional.pad(rows, (0, 0, 0, -len(rows) % step)) if len(rows) % step else rows.contiguous()
