"""CAML and DR-CAML: Mullenbach et al. 2018."""

import numpy as np
import torch
from torch import Tensor, nn

from lib.models.base import Model
from lib.models.settings import ModelSettings
from lib.nn.attention import dot
from lib.nn.inputs import Codes, Notes
from lib.nn.layers import MultiViewConvolution, free_vectors
from lib.nn.titles import TitleConvolution
from lib.settings import Amount, Sizes


class CamlSettings(ModelSettings):
    """
    Attributes:
        kernels: How many tokens the convolution sees at once. With several widths, the strongest view counts.
    """

    kernels: Sizes = (10,)


class Caml(Model):
    """A convolution, and then each code reads the note with a query of its own."""

    name, label, colour, version = "caml", "CAML", "#009E73", 1
    Settings = CamlSettings
    paper = {"width": 50, "embedding_dropout": 0.2, "learning_rate": 1e-4, "stop_on": "precision_at_8"}
    trial = "faster tables"

    def make_encoder(self) -> nn.Module:
        """A module from (B, N, `vector_width`) vectors and (B,) lengths to states. It has their `width`."""
        settings = self.settings
        return MultiViewConvolution(settings.vector_width, settings.width, settings.kernels, settings.gain)

    def build(self) -> None:
        self.encoder = self.make_encoder()
        self.queries = free_vectors(len(self.labels), self.encoder.width)  # u
        self.weights = free_vectors(len(self.labels), self.encoder.width)  # β
        self.bias = self.starting_bias()  # b

    def forward(self, notes: Notes, codes: Codes) -> Tensor:
        states = self.read(notes)  # h: (B, N, d)
        pooled = self.pool(codes.of(self.queries), states, notes.lengths)  # v: (B, L, d)
        return dot(pooled, codes.of(self.weights)) + codes.of(self.bias)  # β · v + b: (B, L)


class DrCamlSettings(CamlSettings):
    """
    Attributes:
        pull_strength: λ, the strength of the pull towards the titles.
    """

    pull_strength: Amount = 0.01


class DrCaml(Caml):
    """CAML, with each gold code's output weight pulled towards an encoding of its title."""

    name, label, colour, version = "dr-caml", "DR-CAML", "#66C2A5", 1
    Settings = DrCamlSettings
    trial = "usual"

    def build(self) -> None:
        super().build()
        settings = self.settings
        self.title_table = nn.Parameter(self.table.detach().clone())  # Titles have their own word vectors.
        widths = settings.vector_width, settings.width, self.encoder.width
        self.pull = TitleConvolution(*widths, settings.gain, settings.shortcut, squash=False)

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        loss, logits = super().loss(notes, gold, codes)
        gaps, shares = self.pull.gaps(self.weights, gold, codes, self.title_table)
        return loss + self.settings.pull_strength * (shares * gaps.square().mean(dim=1)).sum(), logits

    @torch.no_grad()
    def finish_epoch(self) -> None:
        """A code with no training note takes its title's encoding as output weight, and has no bias."""
        if unseen := np.flatnonzero(self.labels.counts[0] == 0).tolist():
            self.weights[unseen] = self.pull(self.labels.titles[unseen], self.title_table)
            self.bias[unseen] = 0
