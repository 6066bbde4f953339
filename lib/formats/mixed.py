"""Networks of format 1 that mixed the parts of several papers, such as DiscNet with ancestors. They only predict."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.models import discnet, discnet_released, hypercore, isd, laat, msatt_kg, multirescnn, mvc
from lib.models.base import Model, Output
from lib.models.caml import Caml
from lib.models.settings import ModelSettings
from lib.nn.attention import attend, dot
from lib.nn.inputs import Codes, Notes
from lib.nn.layers import fit_width, free_vectors, linear
from lib.nn.recurrent import BiRecurrent
from lib.nn.titles import mean_vectors


class _AnyEncoder(Model):
    """The encoder, the sentence level, the output projection and the length term, as the old settings chose them."""

    def make_encoder(self) -> nn.Module:
        settings, released = self.settings, self.settings.equations == "released"
        self.family: Any = discnet_released.AsReleased if released else discnet.BiGru
        gru, self.embedding.unit_sections = self.family.Reconciled.Gru, released
        encoder: Any = {
            "convolution": lambda: Caml.make_encoder(self),  # type: ignore[arg-type]
            "concatenated": lambda: isd.ViewsSideBySide(settings),
            "residual": lambda: multirescnn.ResidualViews(settings),
            "dense": lambda: msatt_kg.DenseConvolution(settings),
            "gru": lambda: gru(settings.vector_width, settings),
            "lstm": lambda: BiRecurrent(settings.vector_width, settings.width, nn.LSTM),
        }[settings.encoder]()
        if settings.sentence_level:
            self.sentence_gru = gru(settings.width, settings)
            self.sentence_projection = linear(2 * settings.width, settings.width, bias=released)
        self.projection = (
            linear(encoder.width, encoder.width, bias=released) if settings.output_projection else None
        )
        # DiscNet as released took this setting, and never used the term.
        has_length_term = settings.length_term and not released
        self.length_term = nn.Parameter(torch.zeros(2, len(self.labels))) if has_length_term else None
        return encoder

    def read_levels(self, notes: Notes, *released_needs: object) -> Tensor:
        """The words' states. The sentences' are kept for `pool`."""
        self.sentences = []
        if self.settings.sentence_level:
            embedded = self.embedding(notes)
            both = self.encoder.both_directions(embedded, notes.lengths)
            states = self.family.read_sentences(self, both, notes, embedded, *released_needs)
            self.sentences.append((states, notes.sentence_counts))
        return super().read(notes)

    def read(self, notes: Notes) -> Tensor:
        return self.read_levels(notes)

    def pool(self, queries: Tensor, states: Tensor, lengths: np.ndarray, to_key: Any = None) -> Tensor:
        readings = [(states, lengths), *self.sentences]
        found = [
            attend(queries, part, counts, to_key(part).tanh() if to_key else None)
            for part, counts in readings
        ]
        pooled = reduce(torch.maximum, found)
        return (
            functional.leaky_relu(self.projection(pooled), self.settings.leak) if self.projection else pooled
        )

    def forward(self, notes: Notes, codes: Codes) -> Output:
        output = super().forward(notes, codes)
        logits, *rest = [output] if isinstance(output, Tensor) else output
        if self.length_term is not None:
            logits = logits + mvc.length_term(self.length_term, notes, codes)
        return logits, *rest


class _AnyAttention(Model):
    """Label attention with any kind of code vector, and any number of heads and levels."""

    make_encoder: Any
    read_levels: Any
    family: Any

    def build(self) -> None:
        self.encoder = self.make_encoder()
        settings, width, kind = self.settings, self.encoder.width, self.settings.label_vectors
        key_width, sizes = (
            settings.attention_width or width,
            list(map(len, self.labels.counts[: settings.levels])),
        )
        if kind == "reconciled":
            self.reconciled = self.family.Reconciled(self.labels, settings, self.table)
        elif kind == "tree":
            self.tree = msatt_kg.TreeQueries(settings, key_width)
        else:
            self.queries = free_vectors(sizes[0], settings.heads * key_width)
        if kind in ("separate", "tree"):
            self.weights = free_vectors(sizes[0], settings.heads * width)
        self.ancestor_queries = nn.ParameterList(
            free_vectors(size, settings.heads * key_width) for size in sizes[1:]
        )
        # The codes' output weights for each level's pooled vectors. JointLAAT's codes read only their own.
        reads = ["1_1"] if settings.output == "joint" else [f"0_{above}" for above in range(1, len(sizes))]
        self.ancestor_weights = nn.ParameterDict(
            {name: free_vectors(sizes[int(name[0])], settings.heads * width) for name in reads}
        )
        self.keys = nn.ModuleList(linear(width, key_width) for _ in sizes if settings.attention_width)
        self.biases = nn.ParameterList(map(self.starting_bias, range(len(sizes))))
        if settings.output == "joint":
            self.summarise = linear(sizes[1], laat.SUMMARY_WIDTH)
            self.from_summary = linear(laat.SUMMARY_WIDTH, sizes[0])

    def levels(self, codes: Codes) -> list[Codes]:
        joint = self.settings.output == "joint"
        return [codes, self.all_codes.parents] if joint else codes.with_ancestors(self.settings.levels)

    def code_vectors(self, codes: Codes) -> Sequence[Tensor]:
        kind = self.settings.label_vectors
        if kind == "reconciled":
            return self.reconciled(codes, self.table)[:2]
        queries = self.tree(codes, self.table) if kind == "tree" else codes.of(self.queries)
        if kind == "mean":
            queries = queries + fit_width(mean_vectors(codes.titles, self.table), queries.shape[1])
        return queries, codes.of(self.weights) if kind in ("separate", "tree") else queries

    def forward(self, notes: Notes, codes: Codes) -> Output:
        queries, weights = self.remembered(self.code_vectors, codes)
        states, levels, pooled = self.read_levels(notes, queries, codes), self.levels(codes), []
        for nodes in levels:
            own = nodes.of(self.ancestor_queries[nodes.level - 1]) if nodes.level else queries
            heads = own.reshape(len(nodes) * self.settings.heads, -1)
            found = self.pool(heads, states, notes.lengths, *self.keys[nodes.level :][:1])
            pooled.append(found.reshape(len(found), len(nodes), -1))
        logits = dot(pooled[0], weights) + codes.of(self.biases[0])
        if self.settings.output == "joint":
            parents = dot(pooled[1], self.ancestor_weights["1_1"]) + self.biases[1]
            return logits + self.from_summary(self.summarise(parents.sigmoid()).sigmoid())[:, codes.places]
        for nodes, found in zip(levels[1:], pooled[1:], strict=True):
            logits = logits + dot(
                found, codes.of(self.ancestor_weights[f"0_{nodes.level}"]), codes.places_in(nodes)
            )
        return logits


def mixed_model(old: Mapping[str, Any]) -> tuple[type[Model], Any]:
    """A class for the old settings, and those settings."""
    output = {"hyperbolic": hypercore.HyperCore, "shared": isd.Isd}.get(old["output"], _AnyAttention)
    settings = type("Mixed", (ModelSettings,), {"__annotations__": dict.fromkeys(old, Any)})
    return type("Mixed", (_AnyEncoder, output), {}), settings(**old)
