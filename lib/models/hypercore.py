"""HyperCore, in the style of Cao et al. 2020. We could not check it against its paper."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array
from torch import Tensor, nn
from torch.nn import functional

from lib.models.caml import Caml
from lib.nn.attention import dot
from lib.nn.inputs import Codes, LabelSpace, Notes
from lib.nn.layers import free_vectors, linear, projection
from lib.nn.titles import mean_vectors

GRAPH_LAYERS, DISTANCE_WEIGHT, EDGE = 2, 0.2, 1 - 1e-5
BALL_WIDTH, BALL_EPOCHS, BALL_NEGATIVES = 50, 20, 10


def cooccurrence(targets: csr_array) -> dict[str, np.ndarray]:
    """Δ^(-1/2) (A + I) Δ^(-1/2), where A counts the notes that two different codes share."""
    counts = (targets.T @ targets + eye_array(targets.shape[1])).tocoo()
    rows, columns = counts.coords
    counts.data[rows == columns] = 1
    degrees = counts.sum(axis=1)
    strengths = counts.data / np.sqrt(degrees[rows] * degrees[columns])
    return {"pairs": np.stack([rows, columns]).astype(np.int64), "strengths": strengths.astype(np.float32)}


def poincare_points(labels: LabelSpace) -> np.ndarray:
    """(L, 50) places of the codes in the Poincaré ball, fitted to the edges of the tree."""
    from gensim.models.poincare import PoincareModel

    named = [[f"{level} {node}" for node in nodes] for level, nodes in enumerate(labels.names)]
    lines = zip(*named, ["root"] * len(labels), strict=True)
    edges = sorted({edge for line in lines for edge in pairwise(line)})
    model = PoincareModel(edges, BALL_WIDTH, negative=min(BALL_NEGATIVES, len(edges) // 2), burn_in=2, seed=0)
    model.train(BALL_EPOCHS, batch_size=32)
    return model.kv[named[0]].astype(np.float32)


def poincare_distance(first: Tensor, second: Tensor) -> Tensor:
    """The distance between points of the unit ball, along their last dimension."""
    rooms = (1 - first.square().sum(dim=-1)) * (1 - second.square().sum(dim=-1))
    return torch.acosh((1 + 2 * (first - second).square().sum(dim=-1) / rooms).clamp(min=1 + 1e-6))


class HyperCore(Caml):
    """A code scores by a distance in the hyperbolic ICD tree, plus a graph of the codes that occur with it."""

    name, label, colour, version = "hypercore", "HyperCore-style", "#332288", 1
    paper = {**Caml.paper, "width": 200, "embedding_dropout": 0.4}
    trial = "more dropout"
    points: Tensor
    adjacency: Tensor

    @staticmethod
    def graphs(labels: LabelSpace, targets: csr_array) -> Mapping[str, np.ndarray]:
        return cooccurrence(targets) | {"points": poincare_points(labels)}

    def build(self) -> None:
        self.encoder = self.make_encoder()
        settings, size, width = self.settings, len(self.labels), self.encoder.width
        pairs, strengths, points = (
            torch.tensor(self.labels.graphs[name]) for name in ("pairs", "strengths", "points")
        )
        adjacency = torch.sparse_coo_tensor(pairs, strengths, (size, size), check_invariants=True)
        self.register_buffer("adjacency", adjacency.coalesce(), persistent=False)
        self.register_buffer("points", points, persistent=False)
        self.to_query = projection(settings.vector_width, width, settings.identity_start)
        self.layers = nn.ModuleList(linear(width, width, settings.gain) for _ in range(GRAPH_LAYERS))
        self.weights, self.bias = free_vectors(size, width), self.starting_bias()
        self.direction = linear(width, points.shape[1], bias=True)
        self.radius = linear(width, 1, settings.gain, bias=True)
        self.distance_weights = nn.Parameter(-torch.ones(size))

    def two_queries(self, codes: Codes) -> Sequence[Tensor]:
        """(L, 2 × d): each code's mean title vector, and that vector mixed with its companions'."""
        with torch.autocast(self.device.type, enabled=False):  # Sparse products have no bfloat16 form.
            mixed = own = self.to_query(mean_vectors(self.labels.titles, self.table))
            for layer in self.layers:
                mixed = torch.sparse.mm(self.adjacency, layer(mixed)).relu()
        return [codes.of(torch.cat([own, mixed + own if self.settings.shortcut else mixed], dim=1))]

    def count_heads(self) -> int:
        return 2 * len(self.labels)

    def forward(self, notes: Notes, codes: Codes) -> Tensor:
        (queries,) = self.remembered(self.two_queries, codes)
        pooled = self.pool(queries.view(2 * len(codes), -1), self.read(notes), notes.lengths)
        by_title, by_graph, exact = pooled[:, 0::2], pooled[:, 1::2], self.points.dtype  # (B, L, d) each
        direction = functional.normalize(self.direction(by_title).to(exact), dim=-1)
        in_ball = self.radius(by_title).to(exact).sigmoid().clamp(max=EDGE) * direction
        distance = poincare_distance(in_ball, codes.of(self.points)) * codes.of(self.distance_weights)
        return DISTANCE_WEIGHT * distance + dot(by_graph, codes.of(self.weights)) + codes.of(self.bias)
