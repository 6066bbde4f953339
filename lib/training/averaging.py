"""A moving average of the weights.

At a high learning rate the weights jitter round a good value. Their average lies nearer to it than any one step's, as
if the rate had been lowered at the end, and without having to know when the end is.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import torch

from lib.models.base import Model

UPDATES_IN_AN_EPOCH = 16


class WeightAverage:
    """With `epochs` at 0 it does nothing.

    Args:
        epochs: About how many epochs the average reaches back.
    """

    def __init__(self, network: Model, epochs: float) -> None:
        self.network, self.epochs = network, epochs
        self.weights = deepcopy(network.state_dict()) if epochs else {}

    @torch.no_grad()
    def after_step(self, epoch: int, done: int, steps: int) -> None:
        """Step number `done` of the `steps` of an epoch, both counted from 1. Only a few steps are taken in."""
        between = max(1, steps // UPDATES_IN_AN_EPOCH)
        if not self.epochs or (steps - done) % between:
            return
        # Early weights are soon out of date, so the average reaches back over at most a quarter of the training.
        reach = min(self.epochs * steps, ((epoch - 1) * steps + done) / 4)
        for name, weight in self.network.state_dict().items():
            if weight.is_floating_point():
                self.weights[name].lerp_(weight, min(1, between / reach))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """A block in which the network has the averaged weights."""
        if not self.epochs:
            yield
            return
        latest = deepcopy(self.network.state_dict())
        self.network.load_state_dict(self.weights)
        self.network.finish_epoch()
        yield
        self.network.load_state_dict(latest)
