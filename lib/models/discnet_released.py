"""Where DiscNet's released code departs from its paper. The setting `equations=released` puts these in."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.models.discnet import BiGru, DiscNetSettings, ProjectedGru, ReconciledEmbedding
from lib.nn.attention import attend
from lib.nn.inputs import Codes, LabelSpace, Notes
from lib.nn.layers import dropout, fit_width, projection
from lib.nn.recurrent import boundary_states


class ReleasedGru(ProjectedGru):
    """It starts orthogonal, and has its dropout before it. Every linear layer near it has a bias."""

    has_bias = True

    def __init__(self, inputs: int, settings: DiscNetSettings) -> None:
        super().__init__(inputs, settings)
        for weight in self.recurrent.parameters():
            (nn.init.orthogonal_ if weight.ndim == 2 else nn.init.zeros_)(weight)

    def both_directions(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        return self.recurrent(dropout(inputs, self.rate, self.training), lengths)


class ReleasedEmbedding(ReconciledEmbedding):
    """It has its own word vectors, LayerNorm comes first, and query and output weight have a projection each."""

    Gru = ReleasedGru

    def __init__(self, labels: LabelSpace, settings: DiscNetSettings, table: Tensor) -> None:
        super().__init__(labels, settings, table)
        self.own_table = nn.Parameter(table.detach().clone())
        self.output_mix = projection(settings.width, settings.width, settings.identity_start, bias=True)

    def describe(self, codes: Codes, table: Tensor) -> Tensor:
        return super().describe(codes, self.own_table)

    def reconcile(self, gated: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.norm(gated + functional.normalize(own, dim=1))
        return self.mix(normed).tanh(), self.output_mix(normed).tanh()


def sentence_maxima(embedded: Tensor, notes: Notes) -> Tensor:
    """(B, S, d): in each dimension, the largest value among a sentence's tokens."""
    count = notes.sentences.shape[1]
    openings = torch.zeros_like(notes.words).scatter_(1, notes.sentences[..., 0], 1)
    # Padding goes to one more sentence, which is thrown away.
    places = torch.where(notes.words > 0, openings.cumsum(dim=1) - 1, count)[..., None].expand_as(embedded)
    empty = embedded.new_zeros(len(embedded), count + 1, embedded.shape[-1])
    return empty.scatter_reduce(1, places, embedded, "amax", include_self=False)[:, :count]


class AsReleased(BiGru):
    Reconciled = ReleasedEmbedding

    def build(self) -> None:
        super().build()
        self.embedding.unit_sections = True

    def read_sentences(self, both_directions: Tensor, notes: Notes, *others: Any) -> Tensor:
        """Each sentence attends over the *codes*, and gains the maximum of its tokens' vectors."""
        embedded, vectors, codes = others
        sentences = self.sentence_projection(boundary_states(both_directions, notes.sentences))
        # One more dimension carries each sampled code's share into the softmax. With all codes it is constant.
        shares = (codes.shares / codes.shares.min()).log()[:, None].to(vectors.dtype)
        queries, keys = (
            functional.pad(sentences.flatten(0, 1), (0, 1), value=1),
            torch.cat([vectors, shares], dim=1),
        )
        recalled = attend(queries, vectors[None], np.array([len(codes)]), keys[None]).view_as(sentences)
        enriched = (recalled + fit_width(sentence_maxima(embedded, notes), vectors.shape[1])).relu()
        return self.sentence_gru(enriched, notes.sentence_counts)
