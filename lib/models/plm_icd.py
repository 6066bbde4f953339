"""PLM-ICD: Huang et al. 2022. Two settings put the main ideas of DiscNet and of Ontological Attention on top of it."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.models.base import Output
from lib.models.pretrained import PretrainedModel, PretrainedSettings
from lib.nn.attention import attend, dot
from lib.nn.inputs import Codes, Notes, to_device
from lib.nn.layers import dropout, free_vectors, projection
from lib.nn.loss import cross_entropy, gold_of_ancestors
from lib.settings import Amount, Count, Limits

# How much a title counts in a query and in an output weight, and what the best match in a note then adds by chance.
TITLE_IN_QUERY, TITLE_IN_WEIGHT, CHANCE_MATCH = 1.5, 2.0, 4.0


class PlmIcdSettings(PretrainedSettings):
    """
    Attributes:
        titles: Add each code's encoded title to its query and to its output weight.
        levels: Levels of the tree that have attention heads: 1 is the codes alone, and 3 reaches grandparents.
        ancestor_weight: What the loss of each level above counts for.
        state_norm: If not 0, every state is scaled to this length. A frozen encoder's are of very different lengths.
        neighbours: Add to each state the mean of those up to this far from it, so that it stands for a phrase.
    """

    titles: bool = False
    levels: Annotated[int, Limits(ge=1, le=4)] = 1
    ancestor_weight: Amount = 0.1
    state_norm: Amount = 0.0
    neighbours: Count = 0

    def idle(self) -> dict[str, str]:
        return super().idle() | ({"ancestor_weight": "levels above 1"} if self.levels == 1 else {})


class PlmIcd(PretrainedModel):
    """A pretrained encoder reads the note in segments, and LAAT's attention reads the encoder's states."""

    name, label, colour, version = "plm-icd", "PLM-ICD", "#2F4B7C", 1
    Settings = PlmIcdSettings
    paper = {
        "max_tokens": 3072,
        "learning_rate": 5e-5,
        "schedule": "linear",
        "batch_size": 8,
        "epochs": 20,
        "patience": 20,
    }
    small = {
        "tokens": "spacy",
        "max_tokens": 6000,
        "segment": 32,
        "markers": "segment",
        "state_norm": 3.0,
        "neighbours": 2,
        "learning_rate": 5e-3,
        "sampled_labels": 400,
    }
    sized = {"titles": True}  # The small recipe is for comparisons, so it adds no other paper's idea.
    trial = "more dropout"

    def build(self) -> None:
        settings, width = self.settings, self.embedding.width
        sizes = [len(counts) for counts in self.labels.counts[: settings.levels]]
        self.to_key = projection(width, width, settings.identity_start)  # W
        # A table for the codes, and then one for each level of ancestors.
        self.level_queries = nn.ParameterList(free_vectors(size, width) for size in sizes)
        self.level_weights = nn.ParameterList(free_vectors(size, width) for size in sizes)
        self.biases = nn.ParameterList(map(self.starting_bias, range(settings.levels)))
        # What a code makes of its parent's pooled vector, of its grandparent's, and so on.
        self.ancestor_weights = nn.ParameterList(torch.zeros(sizes[0], width) for _ in sizes[1:])
        if settings.titles:
            self.title_to_query = projection(width, width, identity_start=True)
            self.title_to_weight = projection(width, width, identity_start=True)
            self.keep_titles()

    def keep_titles(self) -> None:
        """What all titles share tells no code from another, so it goes. An ancestor has the mean title of its codes."""
        titles = torch.from_numpy(self.labels.graphs["titles"])
        titles = titles - titles.mean(dim=0)
        for level in range(self.settings.levels):
            if level:
                sums = titles.new_zeros(len(self.labels.counts[level]), titles.shape[1])
                titles = sums.index_add_(0, torch.from_numpy(self.labels.parents[level - 1]), titles)
            self.register_buffer(f"titles_{level}", functional.normalize(titles), persistent=False)

    def levels(self, codes: Codes) -> list[Codes]:
        return codes.with_ancestors(self.settings.levels)

    def read(self, notes: Notes) -> Tensor:
        """H: (B, N, d). As published, these are just the encoder's states."""
        states, reach = self.embedding(notes), self.settings.neighbours
        if self.settings.state_norm:
            states = self.settings.state_norm * functional.normalize(states, dim=-1)
        states = dropout(states, self.settings.embedding_dropout, self.training)
        if reach:
            states = states + functional.avg_pool1d(states.mT, 2 * reach + 1, stride=1, padding=reach).mT
        return states

    def node_vectors(self, nodes: Codes) -> Sequence[Tensor]:
        """The (nodes, d) queries and output weights of one level, and its (nodes,) biases."""
        queries, weights = (
            nodes.of(self.level_queries[nodes.level]),
            nodes.of(self.level_weights[nodes.level]),
        )
        biases = nodes.of(self.biases[nodes.level])
        if not self.settings.titles:
            return queries, weights, biases
        titles = nodes.of(self.get_buffer(f"titles_{nodes.level}"))
        queries = queries + TITLE_IN_QUERY * self.title_to_query(titles)
        weights = weights + TITLE_IN_WEIGHT * self.title_to_weight(titles)
        return queries, weights, biases - CHANCE_MATCH

    def forward(self, notes: Notes, codes: Codes) -> Output:
        """(B, nodes) logits for each level."""
        states = self.read(notes)
        keys = self.to_key(states).tanh()  # Z = tanh(W H): (B, N, d)
        logits = []
        for nodes in self.levels(codes):
            queries, weights, biases = self.node_vectors(nodes)
            pooled = attend(queries, states, notes.lengths, keys)  # (B, nodes, d): each node reads the note
            logits.append(dot(pooled, weights) + biases)
            if nodes.level:  # Falis's equation 5: a code is also scored on what its ancestors found.
                of_codes = codes.of(self.ancestor_weights[nodes.level - 1])
                logits[0] = logits[0] + dot(pooled, of_codes, codes.places_in(nodes))
        return logits

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        outputs, targets = self.outputs(notes, codes), to_device(gold, self.device)
        total = cross_entropy(outputs[0], targets, codes)
        for nodes, logits in zip(self.levels(codes)[1:], outputs[1:], strict=True):
            of_level = cross_entropy(logits, gold_of_ancestors(targets, codes, nodes), nodes)
            total = total + self.settings.ancestor_weight**nodes.level * of_level
        return total, outputs[0]
