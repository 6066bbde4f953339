"""Ontological Attention: Falis et al. 2019. Level 0 is the codes, level 1 their parents, and so on."""

from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from lib.metrics.report import FEWEST_COMMON
from lib.models.base import Model, Output
from lib.models.settings import ModelSettings
from lib.nn.attention import dot
from lib.nn.inputs import Codes, Notes, to_device
from lib.nn.layers import MultiViewConvolution, free_vectors
from lib.nn.loss import cross_entropy, gold_of_ancestors
from lib.nn.titles import TitleConvolution
from lib.settings import Amount, Count, Limits, Size, Sizes


class OntologicalSettings(ModelSettings):
    """
    Attributes:
        kernels: How many tokens each view of the convolution sees at once.
        filters: If not 0, the convolution has only this many filters. Its states stay `width` wide, so that the
            shortcut still carries whole word vectors.
        levels: Levels of the tree that have attention heads: 1 is the codes alone, and 3 reaches grandparents.
        heads: Attention heads for each node.
        random_ontology: Shuffle which node lies under which.
        ancestor_weight: w_h, what the loss of each level above counts for. At 0 the ancestors are not supervised.
        class_weight_power: The power in equations 8 and 9. At 0 all classes weigh the same.
        pull_strength: If not 0, gold codes' queries are pulled towards their titles, as in MVC-RLDA.
    """

    kernels: Sizes = (6, 8, 10, 12)
    filters: Count = 0
    levels: Annotated[int, Limits(ge=1, le=4)] = 3
    heads: Size = 1
    random_ontology: bool = False
    ancestor_weight: Amount = 0.1
    class_weight_power: Amount = 0.25
    pull_strength: Amount = 0.0

    def conflicts(self) -> dict[str, bool]:
        return super().conflicts() | {"filters must not be above width.": self.filters > self.width}

    def idle(self) -> dict[str, str]:
        of_ancestors = ("random_ontology", "ancestor_weight") if self.levels == 1 else ()
        return super().idle() | dict.fromkeys(of_ancestors, "levels above 1")


def class_weights(counts: np.ndarray, documents: int, power: float) -> np.ndarray:
    """Equations 8 and 9: (2, nodes) weights of negative and of positive examples."""
    negative = (documents / np.maximum(documents - counts, 1)) ** power
    positive = np.where(counts >= FEWEST_COMMON, (documents / np.maximum(counts, 1)) ** power, 1)
    return np.stack([negative, positive])


class OntologicalAttention(Model):
    """A code, its parent and its grandparent each read the note, and the code is scored on what all three found."""

    name, label, colour, version = "ontological", "Ontological Attention", "#D55E00", 1
    Settings = OntologicalSettings
    paper = {"max_tokens": 4500, "embedding_dropout": 0.2, "width": 256, "stop_on": "macro_f1"}

    def make_encoder(self) -> nn.Module:
        settings = self.settings
        sizes = settings.vector_width, settings.width, settings.kernels
        return MultiViewConvolution(*sizes, settings.gain, settings.filters)

    def build(self) -> None:
        self.encoder = self.make_encoder()
        settings, width = self.settings, self.settings.heads * self.encoder.width
        sizes = [len(counts) for counts in self.labels.counts[: settings.levels]]
        self.queries, self.weights = free_vectors(sizes[0], width), free_vectors(sizes[0], width)
        self.ancestor_queries = nn.ParameterList(free_vectors(size, width) for size in sizes[1:])
        # Entry "0_1" is the part of a code's output weight that meets its parent's pooled vector, and so on.
        self.ancestor_weights = nn.ParameterDict()
        for level, size in enumerate(sizes):
            for above in range(max(level, 1), settings.levels):
                self.ancestor_weights[f"{level}_{above}"] = free_vectors(size, width)
            weights = class_weights(
                self.labels.counts[level], self.labels.documents, settings.class_weight_power
            )
            self.register_buffer(f"class_weights_{level}", torch.tensor(weights).float(), persistent=False)
        self.biases = nn.ParameterList(map(self.starting_bias, range(settings.levels)))
        if settings.pull_strength:
            widths = settings.vector_width, settings.width, width
            self.pull = TitleConvolution(*widths, settings.gain, settings.shortcut, squash=True)

    def levels(self, codes: Codes) -> list[Codes]:
        return codes.with_ancestors(self.settings.levels)

    def count_heads(self) -> int:
        return self.settings.heads * super().count_heads()

    def forward(self, notes: Notes, codes: Codes) -> Output:
        """(B, nodes) logits for each level."""
        states = self.read(notes)  # Equation 1, H: (B, N, d)
        levels, pooled = self.levels(codes), []
        for nodes, queries in zip(levels, [self.queries, *self.ancestor_queries], strict=True):
            heads = nodes.of(queries).view(-1, states.shape[-1])
            found = self.pool(heads, states, notes.lengths)  # Equations 2 and 3
            pooled.append(found.reshape(len(found), len(nodes), -1))  # Equation 4: heads side by side
        return [self.logits(nodes, levels, pooled) for nodes in levels]

    def logits(self, nodes: Codes, levels: list[Codes], pooled: list[Tensor]) -> Tensor:
        """Equation 5 for codes, 6 for parents and 7 for grandparents: W · [own v; parent's v; grandparent's v] + b."""
        logits = nodes.of(self.biases[nodes.level])
        # A dot product with joined vectors is the sum of the dot products with their parts.
        for above in range(nodes.level, len(levels)):
            part_of_w = self.ancestor_weights[f"{nodes.level}_{above}"] if above else self.weights
            ancestor = nodes.places_in(levels[above]) if above > nodes.level else None
            logits = logits + dot(pooled[above], nodes.of(part_of_w), ancestor)
        return logits

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        """Equation 10: the codes' loss, plus w_h times the parents', plus w_h² times the grandparents'."""
        outputs, total = self.outputs(notes, codes), self.table.new_zeros(())
        for nodes, logits in zip(self.levels(codes), outputs, strict=False):
            targets = gold_of_ancestors(to_device(gold, self.device), codes, nodes)
            negative, positive = self.get_buffer(f"class_weights_{nodes.level}").index_select(1, nodes.places)
            weights = torch.lerp(negative, positive, targets)  # Equations 8 and 9
            of_level = cross_entropy(logits, targets, nodes, weights)
            total = total + self.settings.ancestor_weight**nodes.level * of_level
        if self.settings.pull_strength:
            gaps, shares = self.pull.gaps(self.queries, gold, codes, self.table)
            total = total + self.settings.pull_strength * (shares * gaps.norm(dim=1)).sum()
        return total, outputs[0]
