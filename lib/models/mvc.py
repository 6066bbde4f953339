"""MVC-LDA and MVC-RLDA, in the style of Sadoughi et al. 2018. We could not check them against their paper."""

import numpy as np
import torch
from torch import Tensor, nn

from lib.models.caml import Caml, DrCamlSettings
from lib.nn.inputs import Codes, Notes, to_device
from lib.nn.titles import TitleConvolution

LENGTH_SCALE = 10_000  # Tokens are counted in these, so that the length term's sigmoid does not saturate.


def length_term(slope_and_offset: Tensor, notes: Notes, codes: Codes) -> Tensor:
    """σ(a n + c): (B, L) from each code's two numbers and each note's length n."""
    slope, offset = slope_and_offset.index_select(1, codes.places)
    lengths = to_device(notes.lengths[:, None] / LENGTH_SCALE, slope.device).to(slope.dtype)
    return (slope * lengths + offset).sigmoid()


class MvcLda(Caml):
    """CAML with four views, and a term for the note's length."""

    name, label, colour, version = "mvc-lda", "MVC-LDA-style", "#999933", 1
    paper = {
        "max_tokens": 10_000,
        "embedding_dropout": 0.2,
        "kernels": (6, 8, 10, 12),
        "width": 70,
        "learning_rate": 1e-3,
        "batch_size": 4,
        "stop_on": "micro_f1",
    }
    trial = "more dropout"

    def build(self) -> None:
        super().build()
        self.length_term = nn.Parameter(torch.zeros(2, len(self.labels)))

    def forward(self, notes: Notes, codes: Codes) -> Tensor:
        return length_term(self.length_term, notes, codes) + super().forward(notes, codes)


class MvcRlda(MvcLda):
    """MVC-LDA, with each gold code's query pulled towards an encoding of its title."""

    name, label, colour, version = "mvc-rlda", "MVC-RLDA-style", "#BBBB66", 1
    Settings = DrCamlSettings
    paper = {**MvcLda.paper, "width": 90, "pull_strength": 5e-4}

    def build(self) -> None:
        super().build()
        settings = self.settings
        widths = settings.vector_width, settings.width, self.encoder.width
        self.pull = TitleConvolution(*widths, settings.gain, settings.shortcut, squash=True)

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        loss, logits = super().loss(notes, gold, codes)
        gaps, shares = self.pull.gaps(self.queries, gold, codes, self.table)
        return loss + self.settings.pull_strength * (shares * gaps.norm(dim=1)).sum(), logits
