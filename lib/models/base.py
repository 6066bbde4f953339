"""What every network is built on. B is notes, N tokens, L codes, and d the width of a vector."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from data_prep.errors import UserError
from lib.models.settings import ModelSettings
from lib.nn.attention import attend, calls_of_attend
from lib.nn.inputs import Codes, LabelSpace, Notes, to_device
from lib.nn.layers import Embedding, fit_width
from lib.nn.loss import cross_entropy, prior_log_odds
from lib.settings import Card

# (B, L) logits, alone or followed by whatever else the model's loss needs.
Output = Tensor | Sequence[Tensor]
SHARED_LAYERS = (
    nn.Linear,
    nn.Conv1d,
    nn.Conv2d,
    nn.RNNBase,
    nn.LayerNorm,
    nn.BatchNorm1d,
    nn.MultiheadAttention,
)


class Model(Card, nn.Module):
    """A network that scores codes. A subclass makes its layers in `build`, and uses them in `forward`.

    Attributes:
        settings: The run's settings.
        labels: What is known of the codes. `len(labels)` is their number.
        embedding: Turns a batch of notes into (B, N, `vector_width`) word vectors, which are zero at padding.
    """

    Settings = ModelSettings
    settings: Any
    embedding: Any
    encoder: Any

    def __init__(
        self, settings: ModelSettings, labels: LabelSpace, vectors: Tensor | nn.Module, section_types: int
    ) -> None:
        """`vectors` are the words' starting vectors, or a module that takes the place of looking them up."""
        super().__init__()
        self.settings, self.labels = settings, labels
        if isinstance(vectors, Tensor):
            rates = settings.embedding_dropout, settings.section_dropout
            vectors = Embedding(vectors, section_types, *rates, frozen=settings.freeze_vectors)
        self.embedding = vectors
        self._remembered: dict[str, Sequence[Tensor]] = {}
        self.register_load_state_dict_post_hook(lambda model, _: model._remembered.clear())
        self.build()

    def build(self) -> None:
        """Make the layers."""
        raise NotImplementedError(f"{type(self).__name__} needs a method `build`, which makes its layers.")

    def forward(self, notes: Notes, codes: Codes) -> Output:
        """(B, L) logits of the given codes. In training they may be a sample of all the codes."""
        raise NotImplementedError(f"{type(self).__name__} needs a method `forward`, which scores the codes.")

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        """The training loss and the logits, given (B, L) ones and zeros for the gold codes."""
        logits, *_ = self.outputs(notes, codes)
        return cross_entropy(logits, to_device(gold, self.device), codes), logits

    # Steps that most models share.

    def read(self, notes: Notes) -> Tensor:
        """(B, N, d) states: what `self.encoder` makes of each token."""
        embedded = self.embedding(notes)
        return self.with_shortcut(self.encoder(embedded, notes.lengths), embedded)

    def pool(self, queries: Tensor, states: Tensor, lengths: np.ndarray) -> Tensor:
        """(B, L, d): each of (L, d) queries reads each note's (B, N, d) states, of which `lengths` are real."""
        return attend(queries, states, lengths)

    def with_shortcut(self, states: Tensor, embedded: Tensor) -> Tensor:
        return states + fit_width(embedded, states.shape[-1]) if self.settings.shortcut else states

    def starting_bias(self, level: int = 0) -> nn.Parameter:
        """One bias for each code, which starts as the setting `bias` says."""
        prior = prior_log_odds(self.labels.counts[level], self.labels.documents)
        start = torch.tensor(prior * (self.settings.bias == "prior"), dtype=torch.float32)
        return nn.Parameter(start, requires_grad=self.settings.bias != "none")

    def remembered(self, compute: Callable[[Codes], Sequence[Tensor]], codes: Codes) -> Sequence[Tensor]:
        """`compute(codes)`, for rows that do not depend on the notes. Outside training they are worked out once."""
        if self.training or torch.is_grad_enabled():
            return compute(codes)
        if compute.__name__ not in self._remembered:
            with torch.autocast(self.device.type, enabled=False):
                self._remembered[compute.__name__] = compute(self.all_codes)
        return [codes.of(rows) for rows in self._remembered[compute.__name__]]

    # What only a few models change.

    @staticmethod
    def graphs(labels: LabelSpace, targets: csr_array) -> Mapping[str, np.ndarray]:
        """Arrays made once from the training notes' (notes, L) codes. They come back as `self.labels.graphs`."""
        return {}

    def levels(self, codes: Codes) -> list[Codes]:
        """The codes, and then any ancestors that have attention heads."""
        return [codes]

    def count_heads(self) -> int:
        return sum(map(len, self.levels(self.all_codes)))

    def finish_epoch(self) -> None:
        """Anything to do between two passes over the notes."""

    def attention(self, notes: Notes, codes: Codes) -> list[tuple[Tensor, Tensor]]:
        """For each level, the (B, L, heads, d) queries that served each code, and the words' (B, N, d) keys."""
        with calls_of_attend() as calls:
            self(notes, codes)
        over_words = [(queries, keys) for queries, keys, lengths in calls if lengths is notes.lengths]
        found = []
        for nodes, (queries, keys) in zip(self.levels(codes), over_words, strict=False):
            if len(queries) % len(nodes) == 0:
                by_code = queries.unflatten(0, (len(nodes), -1))[codes.places_in(nodes)]
                found.append((by_code.expand(len(keys), -1, -1, -1), keys))
        return found

    # What training asks of a model.

    @property
    def table(self) -> Tensor:
        """(vocabulary, `vector_width`) word vectors."""
        return self.embedding.words.weight

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @cached_property
    def all_codes(self) -> Codes:
        return Codes(self.labels, self.device)

    def outputs(self, notes: Notes, codes: Codes) -> Sequence[Tensor]:
        output = self(notes, codes)
        outputs = [output] if isinstance(output, Tensor) else output
        if outputs[0].shape != (len(notes.words), len(codes)):
            raise UserError(
                f"`forward` must give a logit for each of {len(notes.words)} notes and {len(codes)} codes, but its "
                f"shape is {tuple(outputs[0].shape)}. Take the given codes' rows of a table with `codes.of(table)`."
            )
        return outputs

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._remembered.clear()
        return super().train(mode)

    def rate_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        """Groups of parameters, each with its share of the learning rate.

        First come those with a row for each word, section type or code, and then those that all rows share.
        """
        layers = (layer for layer in self.modules() if isinstance(layer, SHARED_LAYERS))
        shared = dict.fromkeys(weight for layer in layers for weight in layer.parameters())
        tables = [weight for weight in self.parameters() if weight not in shared]
        return [(tables, 1), (list(shared), self.settings.shared_rate)]
