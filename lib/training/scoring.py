"""Scoring notes against all labels."""

from collections.abc import Sequence

import numpy as np
import torch

from data_prep.text.preprocessor import EncodedNote
from lib.models.base import Model
from lib.training.batches import collate, lengths_of, scoring_batches
from lib.training.hardware import autocast


@torch.no_grad()
def score(network: Model, notes: Sequence[EncodedNote], precision: str = "float32") -> np.ndarray:
    """(notes, L) logits."""
    network.eval()
    scores = np.empty((len(notes), len(network.labels)), np.float32)
    for batch in scoring_batches(lengths_of(notes)):
        collated = collate([notes[index] for index in batch], network.device)
        with autocast(network.device, precision):
            scores[batch] = network.outputs(collated, network.all_codes)[0].float().cpu().numpy()
    return scores
