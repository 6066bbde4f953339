"""MSATT-KG, in the style of Xie et al. 2019. We could not check it against its paper."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from lib.models.base import Model
from lib.models.settings import ModelSettings
from lib.nn.attention import dot
from lib.nn.inputs import Codes, Notes, to_device
from lib.nn.layers import Convolution, TokenNorm, free_vectors, linear, masked, projection
from lib.nn.titles import mean_vectors
from lib.settings import Sizes

GRAPH_LAYERS = 2


class MsattSettings(ModelSettings):
    """
    Attributes:
        kernels: How many tokens each layer's convolution sees at once.
    """

    kernels: Sizes = (1, 3, 3, 3, 3, 3)


class DenseConvolution(nn.Module):
    """Each layer reads all before it, and each token chooses among the layers."""

    def __init__(self, settings: MsattSettings) -> None:
        super().__init__()
        self.width, (first, *kernels), scales = settings.width, settings.kernels, len(settings.kernels)
        self.first = Convolution(settings.vector_width, self.width, first, settings.gain)
        self.layers = nn.ModuleList()
        for depth, kernel in enumerate(kernels, start=1):
            convolution = Convolution(depth * self.width, self.width, kernel)
            self.layers.append(nn.Sequential(convolution, TokenNorm(self.width, settings.gain), nn.ReLU()))
        self.choose = nn.Sequential(
            nn.Linear(scales, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, scales)
        )

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Tensor:
        scales = [masked(self.first(embedded), lengths)]
        for layer in self.layers:
            scales.append(masked(layer(torch.cat(scales, dim=-1)), lengths))
        stacked = torch.stack(scales, dim=2)  # (B, N, scales, d)
        shares = self.choose(stacked.sum(dim=-1)).softmax(dim=-1)
        return (shares[..., None] * stacked).sum(dim=2)


def children_mean(children: Tensor, parents: np.ndarray) -> Tensor:
    sizes = to_device(np.bincount(parents), children.device)
    sums = children.new_zeros(len(sizes), children.shape[1]).index_add(
        0, to_device(parents, sizes.device), children
    )
    return sums / sizes[:, None]


class TreeQueries(nn.Module):
    """Mean title vectors, passed up and down the tree by a graph network."""

    def __init__(self, settings: ModelSettings, outputs: int) -> None:
        super().__init__()
        self.shortcut, width = settings.shortcut, settings.vector_width
        self.layers = nn.ModuleList(
            linear(3 * width, width, settings.gain, bias=True) for _ in range(GRAPH_LAYERS)
        )
        self.to_query = projection(width, outputs, settings.identity_start)

    def forward(self, codes: Codes, table: Tensor) -> Tensor:
        tree, start = codes.labels.parents, mean_vectors(codes.labels.titles, table)
        nodes = [start]  # For each level, (nodes, d).
        for parents in tree:  # An ancestor starts as the mean of its children.
            nodes.append(children_mean(nodes[-1], parents))
        for layer in self.layers:
            above = [
                nodes[level + 1].index_select(0, to_device(tree[level], table.device)) for level in range(3)
            ]
            below = [children_mean(nodes[level], tree[level]) for level in range(3)]
            neighbours = zip(nodes, [*above, 0 * nodes[-1]], [0 * nodes[0], *below], strict=True)
            nodes = [layer(torch.cat(parts, dim=1)).relu() for parts in neighbours]
        return self.to_query(codes.of(nodes[0] + start if self.shortcut else nodes[0]))


class MsattKg(Model):
    """Convolutions at several scales, read by queries that come from the titles and the tree."""

    name, label, colour, version = "msatt-kg", "MSATT-KG-style", "#44AA99", 1
    Settings = MsattSettings
    paper = {"max_tokens": 4000, "embedding_dropout": 0.2, "learning_rate": 1e-3, "stop_on": "precision_at_8"}
    trial = "more dropout"

    def make_encoder(self) -> nn.Module:
        return DenseConvolution(self.settings)

    def build(self) -> None:
        self.encoder = self.make_encoder()
        self.tree = TreeQueries(self.settings, self.encoder.width)
        self.weights = free_vectors(len(self.labels), self.encoder.width)
        self.bias = self.starting_bias()

    def code_vectors(self, codes: Codes) -> Sequence[Tensor]:
        return self.tree(codes, self.table), codes.of(self.weights)

    def forward(self, notes: Notes, codes: Codes) -> Tensor:
        queries, weights = self.remembered(self.code_vectors, codes)
        pooled = self.pool(queries, self.read(notes), notes.lengths)  # (B, L, d)
        return dot(pooled, weights) + codes.of(self.bias)
