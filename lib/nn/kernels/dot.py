"""The last step of every model: a pooled vector dotted with an output weight."""

from typing import Any

import torch
from torch import Tensor


def dot(pooled: Tensor, weights: Tensor, places: Tensor | None = None) -> Tensor:
    if pooled.is_cuda:
        return ((pooled if places is None else pooled.index_select(1, places)) * weights).sum(dim=-1)
    return _NoteByNote.apply(pooled, places, weights.to(pooled.dtype))


def _rows(note: Tensor, places: Tensor | None) -> Tensor:
    return note if places is None else note.index_select(0, places)


class _NoteByNote(torch.autograd.Function):
    """The same sum without its (B, L, d) temporaries, which on a CPU take longer to allocate than to fill."""

    @staticmethod
    def forward(context: Any, pooled: Tensor, places: Tensor | None, weights: Tensor) -> Tensor:
        context.save_for_backward(pooled, places, weights)
        return torch.stack([(_rows(note, places) * weights).sum(dim=1) for note in pooled])

    @staticmethod
    def backward(context: Any, d_logits: Tensor) -> tuple[Tensor, None, Tensor]:
        pooled, places, weights = context.saved_tensors
        d_logits, d_weights = d_logits[..., None], torch.zeros_like(weights)
        d_pooled = d_logits * weights if places is None else torch.zeros_like(pooled)
        for note, d_note, upstream in zip(pooled, d_pooled, d_logits, strict=True):
            d_weights.addcmul_(_rows(note, places), upstream)
            if places is not None:
                d_note.index_add_(0, places, weights * upstream)
        return d_pooled, None, d_weights
