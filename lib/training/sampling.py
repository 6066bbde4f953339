"""Scoring a sample of the codes at each training step."""

import numpy as np
import torch
from torch import Tensor

from lib.models.base import Model
from lib.nn.inputs import Codes, to_device

HARD_NEGATIVES = 16
RANDOM_SHARE = 0.25


class LabelSampler:
    """Takes the batch's gold codes, its notes' hard negatives, and a random draw of the rest.

    A note's hard negatives are the wrong codes that scored highest when it was last trained on.
    The drawn codes are weighted up, so the sampled loss is an unbiased estimate of the full one.

    Args:
        size: About how many codes a step scores. At 0, or above the number of codes, it scores all.
    """

    def __init__(self, network: Model, notes: int, size: int) -> None:
        self.network, self.size, self.device = network, size, network.device
        self.codes = len(network.labels)
        self.exact = not 0 < size < self.codes
        self.everything = network.all_codes
        # Written on the device at every step and read once an epoch, so that no step waits for a GPU.
        self.latest = torch.full((notes, HARD_NEGATIVES), -1, device=self.device)
        self.start_epoch()

    def start_epoch(self) -> None:
        self.hard = self.latest.cpu().numpy().copy()

    def draw(self, batch: np.ndarray, gold: np.ndarray, generator: np.random.Generator) -> Codes:
        """The codes to score for the notes in `batch`, whose gold codes together are `gold`."""
        if self.exact:
            return self.everything
        certain = np.zeros(self.codes, bool)
        certain[gold] = True
        certain[self.hard[batch][self.hard[batch] >= 0]] = True
        wanted = max(self.size - int(certain.sum()), RANDOM_SHARE * self.size)
        chances = np.where(certain, 1.0, min(1.0, wanted / max(1, int((~certain).sum()))))
        drawn = generator.random(self.codes) < chances
        return (
            Codes(self.network.labels, self.device, np.flatnonzero(drawn), chances)
            if drawn.any()
            else self.everything
        )

    def remember(self, batch: np.ndarray, codes: Codes, logits: Tensor, gold: np.ndarray) -> None:
        if not self.exact:
            wrong = logits.detach().masked_fill(to_device(gold > 0, self.device), -torch.inf)
            hardest = wrong.topk(min(HARD_NEGATIVES, wrong.shape[1])).indices
            self.latest[to_device(batch, self.device), : hardest.shape[1]] = codes.places[hardest]
