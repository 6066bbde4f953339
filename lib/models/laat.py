"""LAAT and JointLAAT: Vu et al. 2020."""

import numpy as np
from torch import Tensor, nn

from lib.models.base import Model, Output
from lib.models.settings import ModelSettings
from lib.nn.attention import attend, dot
from lib.nn.inputs import Codes, Notes, to_device
from lib.nn.layers import free_vectors, linear, projection
from lib.nn.loss import cross_entropy, gold_of_ancestors
from lib.nn.recurrent import BiRecurrent
from lib.settings import Size

SUMMARY_WIDTH = 128


class LaatSettings(ModelSettings):
    """
    Attributes:
        attention_width: Width of the keys, tanh(W h), that the queries are compared with.
    """

    attention_width: Size = 512


class Laat(Model):
    """A BiLSTM. The queries meet a projection of its states, but pool the states themselves."""

    name, label, colour, version = "laat", "LAAT", "#882255", 1
    Settings = LaatSettings
    paper = {
        "max_tokens": 4000,
        "freeze_vectors": True,
        "embedding_dropout": 0.3,
        "width": 512,
        "learning_rate": 1e-3,
        "schedule": "plateau",
        "batch_size": 8,
        "epochs": 50,
        "patience": 6,
        "stop_on": "micro_f1",
    }
    small = {"width": 32, "attention_width": 64}
    trial = "more dropout"

    def make_encoder(self) -> nn.Module:
        return BiRecurrent(self.settings.vector_width, self.settings.width, nn.LSTM)

    def make_keys(self) -> nn.Linear:
        return projection(self.encoder.width, self.settings.attention_width, self.settings.identity_start)

    def make_vectors(self, level: int) -> tuple[nn.Parameter, nn.Parameter, nn.Parameter]:
        """Each node's query, output weight and bias."""
        nodes = len(self.labels.counts[level])
        queries = free_vectors(nodes, self.settings.attention_width)
        return queries, free_vectors(nodes, self.encoder.width), self.starting_bias(level)

    def build(self) -> None:
        self.encoder = self.make_encoder()
        self.queries, self.weights, self.bias = self.make_vectors(level=0)
        self.to_key = self.make_keys()

    def score(self, states: Tensor, notes: Notes, codes: Codes) -> Tensor:
        keys = self.to_key(states).tanh()  # (B, N, attention_width)
        pooled = attend(codes.of(self.queries), states, notes.lengths, keys)  # (B, L, d)
        return dot(pooled, codes.of(self.weights)) + codes.of(self.bias)

    def forward(self, notes: Notes, codes: Codes) -> Output:
        return self.score(self.read(notes), notes, codes)


class JointLaat(Laat):
    """LAAT that also predicts the parents, and lets every code see a summary of that prediction."""

    name, label, colour, version = "jointlaat", "JointLAAT", "#AA4499", 1

    def build(self) -> None:
        self.encoder = self.make_encoder()
        self.queries, self.weights, self.bias = self.make_vectors(level=0)
        self.parent_queries, self.parent_weights, self.parent_bias = self.make_vectors(level=1)
        self.to_key, self.to_parent_key = self.make_keys(), self.make_keys()
        self.summarise = linear(len(self.parent_bias), SUMMARY_WIDTH)
        # As a shared layer: with a table's rate, 128 near-constant inputs would swamp each code's bias.
        self.from_summary = linear(SUMMARY_WIDTH, len(self.labels), self.settings.gain)

    def levels(self, codes: Codes) -> list[Codes]:
        """The summary reads every parent, whichever codes were drawn."""
        return [codes, self.all_codes.parents]

    def forward(self, notes: Notes, codes: Codes) -> Output:
        states = self.read(notes)
        logits = self.score(states, notes, codes)
        pooled = attend(self.parent_queries, states, notes.lengths, self.to_parent_key(states).tanh())
        parent_logits = dot(pooled, self.parent_weights) + self.parent_bias  # (B, parents)
        summary = self.summarise(parent_logits.sigmoid()).sigmoid()  # (B, 128)
        return logits + self.from_summary(summary).index_select(1, codes.places), parent_logits

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        """Each level counts by its number of labels."""
        logits, parent_logits = self.outputs(notes, codes)
        parents, targets = self.all_codes.parents, to_device(gold, self.device)
        of_parents = cross_entropy(parent_logits, gold_of_ancestors(targets, codes, parents), parents)
        share = len(parents) / (len(parents) + len(self.labels))
        return (1 - share) * cross_entropy(logits, targets, codes) + share * of_parents, logits
