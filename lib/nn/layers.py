"""Small pieces that several parts share."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.nn.inputs import Notes, is_padding
from lib.nn.kernels import convolution, faster
from lib.nn.kernels import layers as kernel

IDENTITY_START_GAIN = 0.3  # For a LayerNorm that makes code vectors. At 1, attention would start saturated.


@faster(kernel.dropout)
def dropout(inputs: Tensor, rate: float, training: bool) -> Tensor:
    return functional.dropout(inputs, rate, training)


@faster(convolution.convolve)
def convolve(vectors: Tensor, filters: Tensor, bias: Tensor | None) -> Tensor:
    """Along the tokens of (B, N, d) vectors. An even kernel gives one position too many, and the last is dropped."""
    convolved = functional.conv1d(vectors.mT, filters, bias, padding=filters.shape[-1] // 2)
    return convolved.mT[:, : vectors.shape[1]]


@faster(kernel.largest)
def largest(views: list[Tensor]) -> Tensor:
    return reduce(torch.maximum, views)


def masked(vectors: Tensor, lengths: np.ndarray) -> Tensor:
    """Zero at padding, so that a convolution sees the same whatever else is in the batch."""
    return vectors * (~is_padding(vectors, lengths))[..., None].to(vectors.dtype)


def free_vectors(rows: int, width: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, width)))


def linear(inputs: int, outputs: int, gain: float = 1.0, bias: bool = False) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_uniform_(layer.weight, gain)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


def projection(inputs: int, outputs: int, identity_start: bool, bias: bool = False) -> nn.Linear:
    """A linear layer on the main path. With an identity start, it begins by changing nothing."""
    layer = linear(inputs, outputs, bias=bias)
    if identity_start:
        nn.init.eye_(layer.weight)
    return layer


def fit_width(vectors: Tensor, width: int) -> Tensor:
    """Vectors padded with zeros, or cut, to a width."""
    return vectors if vectors.shape[-1] == width else functional.pad(vectors, (0, width - vectors.shape[-1]))


class Embedding(nn.Module):
    """A word's vector, plus its section type's if the model has section types: DiscNet's section 3.1.2."""

    unit_sections = False

    def __init__(
        self, vectors: Tensor, types: int, word_dropout: float, section_dropout: float, frozen: bool
    ) -> None:
        super().__init__()
        self.word_dropout, self.section_dropout = word_dropout, section_dropout
        self.words = nn.Embedding.from_pretrained(vectors, frozen, padding_idx=0)
        self.sections = nn.Embedding(types + 1, vectors.shape[1]) if types else None
        if self.sections:
            nn.init.xavier_uniform_(self.sections.weight)

    def forward(self, notes: Notes) -> Tensor:
        """(B, N, d) vectors, zero at padding."""
        embedded = dropout(self.words(notes.words), self.word_dropout, self.training)
        if not self.sections:
            return embedded
        sections = self.sections(notes.sections)
        if self.unit_sections:
            sections = functional.normalize(sections, dim=-1)
        return embedded + masked(dropout(sections, self.section_dropout, self.training), notes.lengths)


class Convolution(nn.Conv1d):
    """A convolution along the tokens of (B, N, d) vectors that keeps their number."""

    def __init__(self, inputs: int, outputs: int, tokens: int, gain: float = 1.0, bias: bool = True) -> None:
        super().__init__(inputs, outputs, tokens, bias=bias)
        nn.init.xavier_uniform_(self.weight, gain)

    def forward(self, vectors: Tensor) -> Tensor:
        return convolve(vectors, self.weight, self.bias)


class MultiViewConvolution(nn.Module):
    """Falis's equation 1: H = tanh(max over views of W ∗ E). With one view it is CAML's encoder."""

    def __init__(
        self, inputs: int, width: int, kernels: Sequence[int], gain: float, filters: int = 0
    ) -> None:
        super().__init__()
        self.width = width
        self.views = nn.ModuleList(Convolution(inputs, filters or width, tokens, gain) for tokens in kernels)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Tensor:
        return fit_width(largest([view(embedded) for view in self.views]).tanh(), self.width)


class TokenNorm(nn.BatchNorm1d):
    """Batch normalisation of (B, N, d) vectors."""

    def __init__(self, width: int, gain: float = 1.0) -> None:
        super().__init__(width)
        nn.init.constant_(self.weight, gain)

    def forward(self, vectors: Tensor) -> Tensor:
        return super().forward(vectors.flatten(0, 1)).view_as(vectors)
