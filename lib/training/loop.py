"""The one training loop, for every neural model."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from data_prep.errors import UserError
from data_prep.progress import progress
from data_prep.text.preprocessor import EncodedNote
from lib.models.base import Model
from lib.models.settings import ModelSettings
from lib.nn.kernels.gradients import sampled_gradients
from lib.training.augment import shuffled
from lib.training.averaging import WeightAverage
from lib.training.batches import collate, lengths_of, stratified_batches
from lib.training.checkpoints import load_checkpoint, save_checkpoint
from lib.training.hardware import autocast
from lib.training.sampling import LabelSampler
from lib.training.schedules import rate_factor

STEPS_BETWEEN_CHECKS = 100  # Reading the loss makes the CPU wait for a GPU.


class Epoch(NamedTuple):
    """An epoch's mean loss, its dev score by the stopping criterion, and its training time."""

    loss: float
    dev: float
    seconds: float


def diverged(settings: ModelSettings, what: str, epoch: int) -> UserError:
    return UserError(
        f"The {what} of {settings.model.partition('@')[0]} stopped being finite in epoch {epoch}. "
        f"Try a learning_rate below {settings.learning_rate:g}."
    )


class Trainer:
    """Trains a network on encoded notes and their (notes, codes) 0/1 targets."""

    def __init__(self, network: Model, notes: Sequence[EncodedNote], targets: csr_array):
        settings: ModelSettings = network.settings
        self.network, self.settings, self.notes, self.targets = network, settings, notes, targets
        self.device = network.device
        self.sampler = LabelSampler(network, len(notes), settings.sampled_labels)
        groups = [{"params": weights, "share": share} for weights, share in network.rate_groups()]
        self.optimiser = torch.optim.Adam(groups, settings.learning_rate, fused=True)
        self.average = WeightAverage(network, settings.averaging)
        self.history: list[Epoch] = []
        self.best = deepcopy(network.state_dict())

    def step(self, batch: np.ndarray, generator: np.random.Generator) -> Tensor:
        notes, targets = [self.notes[index] for index in batch], self.targets[batch]
        if self.settings.shuffle:
            notes = [shuffled(note, self.settings.shuffle, generator) for note in notes]
        codes = self.sampler.draw(batch, targets.indices, generator)
        gold = targets.toarray()[:, codes.chosen]
        # With numbers of its own, so that runs with and without it see the same batches and codes.
        gradients = sampled_gradients(self.settings.sampled_gradients, generator.spawn(1)[0])
        with autocast(self.device, self.settings.precision), gradients:
            loss, logits = self.network.loss(collate(notes, self.device), gold, codes)
        loss.backward()
        if self.settings.clip_norm:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.clip_norm)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.sampler.remember(batch, codes, logits, gold)
        return loss.detach()

    def set_rates(self, step: int, steps: int) -> None:
        factor = rate_factor(self.settings, [epoch.dev for epoch in self.history], step, steps)
        for group in self.optimiser.param_groups:
            group["lr"] = group["share"] * (self.settings.learning_rate * factor)

    def epoch(self) -> float:
        """One pass over the notes. Its randomness depends only on the seed and the epoch's number."""
        number = len(self.history) + 1
        generator = np.random.default_rng([self.settings.seed, number])
        torch.manual_seed(generator.integers(1 << 62))
        self.network.train()
        self.sampler.start_epoch()
        batches = stratified_batches(lengths_of(self.notes), self.settings.batch_size, generator)
        total = torch.zeros((), device=self.device)
        for done, batch in enumerate(progress(batches, f"Epoch {number}"), start=1):
            self.set_rates(done, len(batches))
            total += self.step(batch, generator)
            self.average.after_step(number, done, len(batches))
            if (done % STEPS_BETWEEN_CHECKS == 0 or done == len(batches)) and not total.isfinite():
                raise diverged(self.settings, "loss", number)
        self.network.finish_epoch()
        return float(total) / len(batches)

    def epochs_since_best(self) -> int:
        scores = [epoch.dev for epoch in self.history]
        # An F1 is 0 until the first code passes the threshold, and that is no reason to stop.
        return len(scores) - 1 - int(np.argmax(scores)) if any(scores) else 0

    def fit(self, dev_score: Callable[[], float], checkpoint: Path | None = None) -> list[Epoch]:
        """Train until the dev score stops rising, and keep the best epoch's weights.

        Args:
            checkpoint: A file to resume from if it is there, and to write after each epoch.
        """
        if checkpoint:
            self.history = [Epoch(*epoch) for epoch in load_checkpoint(self, checkpoint)]
        with progress(None, f"{self.settings.model}, epochs", self.settings.epochs) as bar:
            while (
                len(self.history) < self.settings.epochs and self.epochs_since_best() < self.settings.patience
            ):
                start = time.perf_counter()
                loss = self.epoch()
                seconds = time.perf_counter() - start
                with self.average.in_use():
                    self.history.append(Epoch(loss, dev_score(), seconds))
                    if self.epochs_since_best() == 0:
                        self.best = deepcopy(self.network.state_dict())
                if checkpoint:
                    save_checkpoint(self, checkpoint)
                bar.set_postfix({f"dev {self.settings.stop_on}": self.history[-1].dev}, refresh=False)
                bar.update()
        self.network.load_state_dict(self.best)
        return self.history
