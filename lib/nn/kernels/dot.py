"""The last step of every model: a pooled vector dotted with an output weight."""

from typing import Any

import torch
from torch import Tensor


def dot(pooled: Tensor, weights: Tensor, places: Tensor | None = None) -> Tensor:
    places = torch.arange(len(weights), device=weights.device) if places is None else places
    if pooled.is_cuda:
        return (pooled.index_select(1, places) * weights).sum(dim=-1)
    return _NoteByNote.apply(pooled, places, weights.to(pooled.dtype))


class _NoteByNote(torch.autograd.Function):
    """The same sum without its (B, L, d) temporaries, which on a CPU take longer to allocate than to fill."""

    @staticmethod
    def forward(context: Any, pooled: Tensor, places: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(pooled, places, weights)
        return torch.stack([note.index_select(0, places).mul_(weights).sum(dim=1) for note in pooled])

    @staticmethod
    def backward(context: Any, d_logits: Tensor) -> tuple[Tensor, None, Tensor]:
        pooled, places, weights = context.saved_tensors
        d_pooled, d_weights = pooled.new_zeros(pooled.shape), torch.zeros_like(weights)
        for note, d_note, upstream in zip(pooled, d_pooled, d_logits[..., None], strict=True):
            d_weights.addcmul_(note.index_select(0, places), upstream)
            d_note.index_add_(0, places, weights * upstream)
        return d_pooled, None, d_weights
