"""MultiResCNN: Li and Yu 2020."""

import numpy as np
import torch
from torch import Tensor, nn

from lib.models.caml import Caml, CamlSettings
from lib.models.settings import ModelSettings
from lib.nn.layers import Convolution, TokenNorm, dropout, masked
from lib.settings import Dropout, Sizes


class MultiResCnnSettings(CamlSettings):
    """
    Attributes:
        kernels: How many tokens each view's convolutions see at once.
        state_dropout: Dropout on the views' states.
    """

    kernels: Sizes = (3, 5, 9, 15, 19, 25)
    state_dropout: Dropout = 0.2


class ResidualView(nn.Module):
    """A convolution, and then a residual block."""

    def __init__(self, kernel: int, settings: ModelSettings) -> None:
        super().__init__()
        wide, narrow, gain = settings.vector_width, settings.width, settings.gain
        self.first = Convolution(wide, wide, kernel)
        self.inner = nn.Sequential(
            Convolution(wide, narrow, kernel, bias=False), TokenNorm(narrow), nn.Tanh()
        )
        self.outer = nn.Sequential(Convolution(narrow, narrow, kernel, bias=False), TokenNorm(narrow, gain))
        self.skip = nn.Sequential(Convolution(wide, narrow, 1, bias=False), TokenNorm(narrow, gain))

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Tensor:
        first = masked(self.first(embedded).tanh(), lengths)
        return (self.outer(masked(self.inner(first), lengths)) + self.skip(first)).tanh()


class ResidualViews(nn.Module):
    """The views side by side."""

    def __init__(self, settings: MultiResCnnSettings) -> None:
        super().__init__()
        self.rate, self.width = settings.state_dropout, settings.width * len(settings.kernels)
        self.views = nn.ModuleList(ResidualView(kernel, settings) for kernel in settings.kernels)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Tensor:
        states = torch.cat([view(embedded, lengths) for view in self.views], dim=-1)
        return dropout(states, self.rate, self.training)


class MultiResCnn(Caml):
    """CAML with a deeper encoder."""

    name, label, colour, version = "multirescnn", "MultiResCNN", "#117733", 1
    Settings = MultiResCnnSettings
    small = {"width": 11}
    trial = "usual"

    def make_encoder(self) -> nn.Module:
        return ResidualViews(self.settings)
