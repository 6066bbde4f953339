"""A few small networks, averaged, that turn a row of features into a logit."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.coders.evidence.features import Features

WIDTH, BATCH, LEAST_STEPS = 64, 512, 300


class Ranker(nn.Module):
    """The members are stacked along a first axis, so that one pass trains them all."""

    centre: Tensor
    spread: Tensor

    def __init__(self, names: tuple[str, ...], members: int) -> None:
        super().__init__()
        self.names, features = names, len(names)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        shapes = [(features, WIDTH), (WIDTH, WIDTH), (WIDTH, 1)]
        self.weights = nn.ParameterList(torch.randn(members, *shape) * shape[0] ** -0.5 for shape in shapes)
        self.biases = nn.ParameterList(torch.zeros(members, 1, shape[1]) for shape in shapes)

    def squashed(self, values: np.ndarray) -> Tensor:
        """(rows, features) in units of their spread, with far outliers pulled in."""
        standard = (values - self.centre.numpy()) / self.spread.numpy()
        # This is asinh, written out: the logarithm runs on many numbers at once, and NumPy's asinh may not.
        pulled_in = np.log(np.abs(standard) + np.sqrt(np.square(standard) + 1))
        return torch.from_numpy(np.copysign(pulled_in, standard, out=pulled_in))

    def forward(self, states: Tensor) -> Tensor:
        """(members, rows) logits of squashed (rows, features), or of each member's own (members, rows, features)."""
        states = states.expand(len(self.weights[0]), -1, -1)
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            states = functional.silu(torch.baddbmm(bias, states, weights))
        return (states @ self.weights[-1] + self.biases[-1])[..., 0]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    @classmethod
    def of(cls, names: tuple[str, ...], arrays: dict[str, np.ndarray]) -> "Ranker":
        ranker = cls(names, len(arrays["weights.0"]))
        ranker.load_state_dict({name: torch.tensor(arrays[name]) for name in ranker.state_dict()})
        return ranker

    @torch.no_grad()
    def logits(self, features: Features) -> np.ndarray:
        rows = features.in_order(self.names, self.centre.numpy())
        return self(self.squashed(rows)).mean(dim=0).numpy()


def fit_ranker(
    rows: Iterable[tuple[Features, np.ndarray, np.ndarray]], members: int, epochs: int, seed: int
) -> Ranker:
    """Minimise the cross-entropy over the rows of all notes: their features, their truths and their weights."""
    tables, truths, weights = zip(*rows, strict=True)
    features = Features.stacked(tables)
    torch.manual_seed(seed)
    table = torch.from_numpy(features.values)
    targets, counts = (
        torch.tensor(np.concatenate(parts), dtype=torch.float32) for parts in (truths, weights)
    )
    ranker = Ranker(features.names, members)
    ranker.centre, ranker.spread = table.mean(dim=0), table.std(dim=0, correction=0) + 1e-3
    table = ranker.squashed(features.values)
    steps = max(LEAST_STEPS, epochs * len(table) // BATCH)
    optimiser = torch.optim.AdamW(ranker.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        batch = torch.randint(len(table), (members, BATCH))
        functional.binary_cross_entropy_with_logits(
            ranker(functional.embedding(batch, table)), targets[batch], counts[batch]
        ).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return ranker
