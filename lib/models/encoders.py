"""From word ids to the states that label attention reads."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.models.inputs import Notes, Reading
from lib.models.layers import Convolution, TokenNorm, dropout, fit_width, linear, starting_gain
from lib.models.recurrent import BiRecurrent
from lib.models.settings import ModelSettings


def masked(vectors: Tensor, notes: Notes) -> Tensor:
    """Zero at padding, so that a convolution sees the same whatever else is in the batch."""
    return vectors * (notes.words > 0)[..., None].to(vectors.dtype)


class Embedding(nn.Module):
    """DiscNet 3.1.2: a word's vector, plus its section type's if the model has section types."""

    def __init__(self, vectors: Tensor, section_types: int, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.words = nn.Embedding.from_pretrained(vectors, settings.freeze_vectors, padding_idx=0)
        self.sections = nn.Embedding(section_types + 1, vectors.shape[1]) if section_types else None
        if self.sections:
            nn.init.xavier_uniform_(self.sections.weight)

    def forward(self, notes: Notes) -> Tensor:
        """(B, N, d) vectors, zero at padding."""
        embedded = dropout(self.words(notes.words), self.settings.embedding_dropout, self.training)
        if not self.sections:
            return embedded
        sections = self.sections(notes.sections)
        if self.settings.equations == "released":
            sections = functional.normalize(sections, dim=-1)
        return embedded + masked(dropout(sections, self.settings.section_dropout, self.training), notes)


class MultiViewConvolution(nn.Module):
    """Falis equation 1: E = tanh(max over views of W ∗ D). With one view it is CAML's encoder."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.width = settings.width
        sizes, gain = (settings.vector_width, settings.filters or settings.width), starting_gain(settings)
        self.views = nn.ModuleList(Convolution(*sizes, kernel, gain) for kernel in settings.kernels)

    def forward(self, embedded: Tensor, notes: Notes) -> list[Reading]:
        views = [view(embedded) for view in self.views]
        if len(views) > 1:  # Pooling is several times as fast as `max`, and gives the same.
            stacked = torch.stack(views, dim=1).permute(0, 3, 1, 2)
            views = [functional.max_pool2d(stacked, (len(views), 1))[:, :, 0].mT]
        return [Reading(fit_width(views[0].tanh(), self.width), notes.lengths)]


class ConcatenatedConvolution(MultiViewConvolution):
    """ISD's encoder: the views side by side."""

    def forward(self, embedded: Tensor, notes: Notes) -> list[Reading]:
        return [Reading(torch.cat([view(embedded) for view in self.views], dim=-1).tanh(), notes.lengths)]


class ResidualView(nn.Module):
    """One of MultiResCNN's views: a convolution, and then a residual block."""

    def __init__(self, kernel: int, settings: ModelSettings) -> None:
        super().__init__()
        wide, narrow, gain = settings.vector_width, settings.width, starting_gain(settings)
        self.first = Convolution(wide, wide, kernel)
        self.inner = nn.Sequential(
            Convolution(wide, narrow, kernel, bias=False), TokenNorm(narrow), nn.Tanh()
        )
        self.outer = nn.Sequential(Convolution(narrow, narrow, kernel, bias=False), TokenNorm(narrow, gain))
        self.skip = nn.Sequential(Convolution(wide, narrow, 1, bias=False), TokenNorm(narrow, gain))

    def forward(self, embedded: Tensor, notes: Notes) -> Tensor:
        first = masked(self.first(embedded).tanh(), notes)
        return (self.outer(masked(self.inner(first), notes)) + self.skip(first)).tanh()


class ResidualConvolution(nn.Module):
    """MultiResCNN's encoder: residual views side by side."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.rate = settings.state_dropout
        self.views = nn.ModuleList(ResidualView(kernel, settings) for kernel in settings.kernels)

    def forward(self, embedded: Tensor, notes: Notes) -> list[Reading]:
        states = torch.cat([view(embedded, notes) for view in self.views], dim=-1)
        return [Reading(dropout(states, self.rate, self.training), notes.lengths)]


class DenseConvolution(nn.Module):
    """MSATT-KG's encoder: each layer reads all before it, and each token chooses among the layers."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        width, gain, (first, *kernels) = settings.width, starting_gain(settings), settings.kernels
        self.first = Convolution(settings.vector_width, width, first, gain)
        self.layers = nn.ModuleList(
            nn.Sequential(Convolution(depth * width, width, kernel), TokenNorm(width, gain), nn.ReLU())
            for depth, kernel in enumerate(kernels, start=1)
        )
        scales = len(settings.kernels)
        self.choose = nn.Sequential(
            nn.Linear(scales, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, scales)
        )

    def forward(self, embedded: Tensor, notes: Notes) -> list[Reading]:
        scales = [masked(self.first(embedded), notes)]
        for layer in self.layers:
            scales.append(masked(layer(torch.cat(scales, dim=-1)), notes))
        stacked = torch.stack(scales, dim=2)  # (B, N, scales, d)
        shares = self.choose(stacked.sum(dim=-1)).softmax(dim=-1)
        return [Reading((shares[..., None] * stacked).sum(dim=2), notes.lengths)]


class LstmEncoder(nn.Module):
    """LAAT's encoder."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.recurrent = BiRecurrent(settings.vector_width, settings.width, nn.LSTM)

    def forward(self, embedded: Tensor, notes: Notes) -> list[Reading]:
        return [Reading(self.recurrent(embedded, notes.lengths), notes.lengths)]


class ProjectedGru(nn.Module):
    """DiscNet equation 1: H = (forward states ‖ backward states) W."""

    def __init__(self, inputs: int, settings: ModelSettings) -> None:
        super().__init__()
        self.rate, self.released = settings.state_dropout, settings.equations == "released"
        self.recurrent = BiRecurrent(inputs, settings.width)
        self.projection = linear(2 * settings.width, settings.width, starting_gain(settings), self.released)
        if self.released:
            for weight in self.recurrent.parameters():
                (nn.init.orthogonal_ if weight.ndim == 2 else nn.init.zeros_)(weight)

    def both_directions(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        if self.released:
            return self.recurrent(dropout(inputs, self.rate, self.training), lengths)
        return dropout(self.recurrent(inputs, lengths), self.rate, self.training)

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        return self.projection(self.both_directions(inputs, lengths))


def boundary_states(states: Tensor, spans: Tensor) -> Tensor:
    """For (B, S, 2) spans, the forward state at the last token beside the backward state at the first."""
    width = states.shape[-1] // 2
    places = spans.flip(-1).repeat_interleave(width, dim=-1)
    return states.gather(1, places)


class DiscourseEncoder(nn.Module):
    """DiscNet equations 1 and 3: a BiGRU over words and, if asked, a second one over sentences."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.words = ProjectedGru(settings.vector_width, settings)
        self.sentences = ProjectedGru(settings.width, settings) if settings.sentence_level else None
        if self.sentences:
            self.sentence_projection = linear(2 * settings.width, settings.width, bias=self.words.released)

    def forward(
        self, embedded: Tensor, notes: Notes, enrich: Callable[[Tensor, Tensor], Tensor] | None = None
    ) -> list[Reading]:
        """`enrich` is a step between the two GRUs that only the released code has."""
        states = self.words.both_directions(embedded, notes.lengths)
        readings = [Reading(self.words.projection(states), notes.lengths)]
        if self.sentences:
            sentences = self.sentence_projection(boundary_states(states, notes.sentences))
            sentences = enrich(sentences, embedded) if enrich else sentences
            readings.append(Reading(self.sentences(sentences, notes.sentence_counts), notes.sentence_counts))
        return readings


ENCODERS = {
    "convolution": MultiViewConvolution,
    "concatenated": ConcatenatedConvolution,
    "residual": ResidualConvolution,
    "dense": DenseConvolution,
    "gru": DiscourseEncoder,
    "lstm": LstmEncoder,
}
