"""Reading the codes' titles."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lib.nn.inputs import Codes, to_device
from lib.nn.kernels import faster
from lib.nn.kernels import layers as kernel
from lib.nn.layers import Convolution, fit_width, linear

TITLE_KERNEL = 10


def mean_vectors(titles: np.ndarray, table: Tensor) -> Tensor:
    """(L, d) mean word vectors of (L, T) titles."""
    return functional.embedding_bag(to_device(titles, table.device), table, mode="mean", padding_idx=0)


@faster(kernel.read_titles)
def read_titles(read: Callable[[Tensor, np.ndarray], Tensor], titles: np.ndarray, table: Tensor) -> Tensor:
    """(L, d): what `read` makes of the word vectors and the lengths of (L, T) titles."""
    lengths = (titles > 0).sum(axis=1)
    words = to_device(titles[:, : lengths.max()], table.device)
    return read(functional.embedding(words, table, padding_idx=0), lengths)


class TitleConvolution(nn.Module):
    """The title encoder of DR-CAML and MVC-RLDA: a convolution, a maximum over tokens, and a linear layer."""

    def __init__(
        self, inputs: int, filters: int, outputs: int, gain: float, shortcut: bool, squash: bool
    ) -> None:
        super().__init__()
        self.shortcut, self.squash = shortcut, squash
        self.convolution = Convolution(inputs, filters, TITLE_KERNEL)
        self.output = linear(filters, outputs, gain, bias=True)

    def forward(self, titles: np.ndarray, table: Tensor) -> Tensor:
        words = to_device(titles, table.device)
        states = self.convolution(functional.embedding(words, table, padding_idx=0)).tanh()
        encoded = self.output(states.masked_fill((words == 0)[..., None], -1).amax(dim=1))
        encoded = encoded.sigmoid() if self.squash else encoded
        return (
            encoded + fit_width(mean_vectors(titles, table), encoded.shape[1]) if self.shortcut else encoded
        )

    def gaps(self, vectors: Tensor, gold: np.ndarray, codes: Codes, table: Tensor) -> tuple[Tensor, Tensor]:
        """For the G codes that any note has: (G, d) vectors less their titles, and (G,) shares of the notes."""
        present = np.flatnonzero(gold.any(axis=0))
        chosen = codes.chosen[present]
        own = vectors.index_select(0, to_device(chosen, table.device))
        gaps = own - self(codes.labels.titles[chosen], table) if len(chosen) else torch.zeros_like(own)
        return gaps, to_device(gold[:, present].mean(axis=0), table.device)
