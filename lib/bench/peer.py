"""The peer that CAML is timed against."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from lib.models.base import Model
from lib.nn.inputs import Notes, to_device


class PeerCaml(nn.Module):
    """LibMultiLabel's CAML at a network's sizes. Its loss is the same mean cross-entropy."""

    all_codes = None  # It always scores them all.

    def __init__(self, network: Model) -> None:
        from libmultilabel.nn.networks.caml import CAML

        super().__init__()
        settings, vectors = network.settings, network.embedding.words.weight.detach()
        self.caml = CAML(
            vectors,
            len(network.labels),
            list(settings.kernels),
            settings.width,
            settings.embedding_dropout,
        )
        self.to(vectors.device)

    def outputs(self, notes: Notes, codes: None) -> list[Tensor]:
        return [self.caml({"text": notes.words})["logits"]]

    def loss(self, notes: Notes, gold: np.ndarray, codes: None) -> tuple[Tensor, Tensor]:
        (logits,) = self.outputs(notes, codes)
        return functional.binary_cross_entropy_with_logits(logits, to_device(gold, logits.device)), logits
