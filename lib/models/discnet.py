"""DiscNet with Reconciled Embedding: Zhang et al. 2022. Its ablations are settings, down to a plain BiGRU."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.models.base import Model, Output
from lib.models.settings import ModelSettings
from lib.nn.attention import dot
from lib.nn.inputs import Codes, LabelSpace, Notes, to_device
from lib.nn.layers import IDENTITY_START_GAIN, dropout, fit_width, free_vectors, largest, linear, projection
from lib.nn.loss import cross_entropy
from lib.nn.recurrent import BiRecurrent, boundary_states
from lib.nn.titles import mean_vectors, read_titles
from lib.settings import Amount, Dropout

# τ and λ were chosen for MIMIC-III: these are its training notes, and those with its commonest code.
MIMIC_NOTES, MIMIC_COMMONEST = 47_719, 17_903


class DiscNetSettings(ModelSettings):
    """
    Attributes:
        state_dropout: Dropout on the GRUs' states.
        sentence_level: Attend to sentences as well as words.
        label_vectors: Where a code's one vector comes from. `tied` learns it from the notes alone, `reconciled`
            builds it from the code's title, and `mean` adds the title's mean word vector to a learned one.
        gate: `learned`, or `open` to hold every gate at 1.
        gate_penalty: λ, the strength of the reward for open gates.
        tau: τ. The higher it is, the more that reward is kept for the rarest codes.
        scale_to_corpus: Scale τ and λ, which were chosen for MIMIC-III, to the size of the corpus.
        leak: The slope below zero of the output's ReLU.
        equations: DiscNet as its paper has `described` it, or as its code was `released`.
    """

    state_dropout: Dropout = 0.2
    sentence_level: bool = False
    label_vectors: Literal["tied", "reconciled", "mean"] = "tied"
    gate: Literal["learned", "open"] = "learned"
    gate_penalty: Amount = 0.0
    tau: Amount = 1000.0
    scale_to_corpus: bool = False
    leak: Amount = 0.0
    equations: Literal["described", "released"] = "described"

    def conflicts(self) -> dict[str, bool]:
        no_sentences = self.sentence_level and self.tokens != "spacy"
        return super().conflicts() | {"sentence_level=true needs tokens=spacy.": no_sentences}

    def idle(self) -> dict[str, str]:
        idle = {}
        if not self.gate_penalty or self.gate == "open":
            idle = dict.fromkeys(("tau", "scale_to_corpus"), "gate=learned and gate_penalty above 0")
        if self.label_vectors != "reconciled":
            idle |= dict.fromkeys(
                ("gate", "gate_penalty", "tau", "scale_to_corpus"), "label_vectors=reconciled"
            )
        return super().idle() | idle


class ProjectedGru(nn.Module):
    """Equation 1: H = (forward states ‖ backward states) W."""

    has_bias = False

    def __init__(self, inputs: int, settings: DiscNetSettings) -> None:
        super().__init__()
        self.rate, self.width = settings.state_dropout, settings.width
        self.recurrent = BiRecurrent(inputs, settings.width)
        self.projection = linear(2 * settings.width, settings.width, settings.gain, self.has_bias)

    def both_directions(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        return dropout(self.recurrent(inputs, lengths), self.rate, self.training)

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        return self.projection(self.both_directions(inputs, lengths))


def rarity(counts: np.ndarray, settings: DiscNetSettings) -> np.ndarray:
    """Equation 7's weight r: 1 for the rarest code, falling to 0 for the commonest."""
    tau = settings.tau * (counts.max() / MIMIC_COMMONEST if settings.scale_to_corpus else 1)
    return ((counts.max() - counts) / max(1, np.ptp(counts))) ** tau


class ReconciledEmbedding(nn.Module):
    """Equations 5 to 7: a gate decides how much of its title each code's vector takes."""

    Gru: ClassVar = ProjectedGru
    rarity: Tensor

    def __init__(self, labels: LabelSpace, settings: DiscNetSettings, table: Tensor) -> None:
        super().__init__()
        self.settings, width, bias = settings, settings.width, self.Gru.has_bias
        self.title_gru = self.Gru(settings.vector_width, settings)
        self.own = free_vectors(len(labels), width)  # O, which the paper calls U
        self.gate = nn.Sequential(
            linear(2 * width, width, bias=bias), nn.ReLU(), linear(width, width, bias=bias), nn.Sigmoid()
        )
        self.mix = projection(width, width, settings.identity_start, bias)
        self.norm = nn.LayerNorm(width)
        nn.init.constant_(self.norm.weight, IDENTITY_START_GAIN if settings.identity_start else 1)
        self.register_buffer(
            "rarity", torch.tensor(rarity(labels.counts[0], settings)).float(), persistent=False
        )

    def describe(self, codes: Codes, table: Tensor) -> Tensor:
        """Section 3.2.1, C̃: (L, d) projected final states of a BiGRU over each title."""

        def read(embedded: Tensor, lengths: np.ndarray) -> Tensor:
            whole = to_device(np.stack([0 * lengths, lengths - 1], axis=1)[:, None], embedded.device)
            final = boundary_states(self.title_gru.both_directions(embedded, lengths), whole)[:, 0]
            described = self.title_gru.projection(final)
            if self.settings.shortcut:
                mean = embedded.sum(dim=1) / (whole[:, :, 1] + 1)
                described = described + fit_width(mean, described.shape[1])
            return described

        return read_titles(read, codes.titles, table)

    def gates(self, described: Tensor, own: Tensor) -> Tensor:
        """Equation 5: (L, d) gates Γ, from C̃ and O."""
        if self.settings.gate == "open":
            return torch.ones_like(own)
        return self.gate(torch.cat([described, own], dim=1))

    def reconcile(self, gated: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
        """Equation 6: C, which is both query and output weight, from Γ ⊙ C̃ and O."""
        vectors = self.norm(self.mix(gated + own).tanh().to(own.dtype))
        return vectors, vectors

    def forward(self, codes: Codes, table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(L, d) queries and output weights, and each code's reward for its open gate."""
        described, own = self.describe(codes, table), codes.of(self.own)
        gates = self.gates(described, own)
        rewards = codes.of(self.rarity) * gates.square().mean(dim=1)  # Equation 7
        return *self.reconcile(gates * described, own), rewards


class BiGru(Model):
    """The network of all three models. Section types, which DiscNet adds to the words, are in `self.embedding`."""

    name, label, colour, version = "bigru", "BiGRU", "#CC79A7", 1
    Settings = DiscNetSettings
    paper = {
        "tokens": "spacy",
        "lemmas": True,
        "max_tokens": 4000,
        "bias": "none",
        "batch_size": 12,
        "patience": 5,
        "stop_on": "precision_at_8_and_15",
    }
    # At the small recipe's rates the output's ReLU can die in every unit, before attention has found any word.
    small = {"leak": 0.5, "scale_to_corpus": True}
    trial = "faster layers"
    Reconciled: ClassVar = ReconciledEmbedding

    def build(self) -> None:
        settings, width, gru = self.settings, self.settings.width, self.Reconciled.Gru
        self.encoder = gru(settings.vector_width, settings)
        if settings.sentence_level:
            self.sentence_gru = gru(width, settings)
            self.sentence_projection = linear(2 * width, width, bias=gru.has_bias)
        if settings.label_vectors == "reconciled":
            self.reconciled = self.Reconciled(self.labels, settings, self.table)
        else:
            self.queries = free_vectors(len(self.labels), width)
        self.projection = projection(width, width, settings.identity_start, gru.has_bias)
        self.bias = self.starting_bias()

    def code_vectors(self, codes: Codes) -> Sequence[Tensor]:
        """(L, d) queries and output weights; and with Reconciled Embedding, the gates' (L,) rewards."""
        if self.settings.label_vectors == "reconciled":
            return self.reconciled(codes, self.table)
        vectors = codes.of(self.queries)
        if self.settings.label_vectors == "mean":
            vectors = vectors + fit_width(mean_vectors(codes.titles, self.table), vectors.shape[1])
        return vectors, vectors

    def read_sentences(self, both_directions: Tensor, notes: Notes, *for_released_code: object) -> Tensor:
        """Equation 3: (B, S, d) states of a second BiGRU, which reads the first one's at each sentence's ends."""
        sentences = self.sentence_projection(boundary_states(both_directions, notes.sentences))
        return self.sentence_gru(sentences, notes.sentence_counts)

    def forward(self, notes: Notes, codes: Codes) -> Output:
        queries, weights, *rewards = self.remembered(self.code_vectors, codes)  # C: (L, d)
        embedded = self.embedding(notes)
        both_directions = self.encoder.both_directions(embedded, notes.lengths)
        words = self.encoder.projection(both_directions)  # Equation 1, H: (B, N, d)
        words = self.with_shortcut(words, embedded)
        pooled = self.pool(queries, words, notes.lengths)  # Equation 2: (B, L, d)
        if self.settings.sentence_level:
            sentences = self.read_sentences(both_directions, notes, embedded, queries, codes)
            pooled = largest([pooled, self.pool(queries, sentences, notes.sentence_counts)])  # Equation 4
        hidden = functional.leaky_relu_(self.projection(pooled), self.settings.leak)
        return dot(hidden, weights) + codes.of(self.bias), *rewards  # Equation 8: (B, L)

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        """Equation 9: cross-entropy, less λ times the mean reward."""
        logits, *rewards = self.outputs(notes, codes)
        loss = cross_entropy(logits, to_device(gold, self.device), codes)
        if rewards:
            # A note weighs 1/n in the loss, so scaling keeps the reward worth the same number of notes.
            scale = MIMIC_NOTES / self.labels.documents if self.settings.scale_to_corpus else 1
            loss = loss - self.settings.gate_penalty * scale * (rewards[0] * codes.shares).sum()
        return loss, logits


class DiscNet(BiGru):
    """A BiGRU that knows each word's section, and also reads by sentence."""

    name, label, colour, version = "discnet", "DiscNet", "#56B4E9", 1
    paper = {**BiGru.paper, "section_types": 100, "sentence_level": True}


class DiscNetRe(DiscNet):
    """DiscNet with Reconciled Embedding: the paper's whole model."""

    name, label, colour, version = "discnet-re", "DiscNet+RE", "#0072B2", 1
    paper = {**DiscNet.paper, "label_vectors": "reconciled", "gate_penalty": 1e-4}
