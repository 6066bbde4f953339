"""Reading a long note with a pretrained encoder, which can only take a short stretch of text at a time."""

from collections.abc import Callable

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from lib.nn.inputs import Notes, to_device
from lib.nn.layers import masked

# From (S, T) pieces of S segments, and how many of each one's pieces are real, to (S, T, d) states.
Encode = Callable[[Tensor, np.ndarray], Tensor]


class Segments(nn.Module):
    """PLM-ICD's segment pooling: cut each note into segments, encode each one alone, and join their states again.

    Args:
        encode: If it is a module, it is trained and stored with the model. A frozen encoder is a plain function.
        length: T, the pieces in a segment.
        width: d, the width of a state.
    """

    def __init__(self, encode: Encode, length: int, width: int) -> None:
        super().__init__()
        self.encode, self.length, self.width = encode, length, width

    def forward(self, notes: Notes) -> Tensor:
        """(B, N, d) states, zero at padding."""
        size, longest = notes.words.shape
        segments = functional.pad(notes.words, (0, -longest % self.length)).view(-1, self.length)
        starts = np.arange(0, longest, self.length)
        lengths = np.clip(notes.lengths[:, None] - starts, 0, self.length).ravel()
        # A short note's last segments are all padding, and are not worth encoding.
        used = to_device(np.flatnonzero(lengths), segments.device)
        encoded = self.encode(segments[used], lengths[lengths > 0])
        states = encoded.new_zeros(len(segments), self.length, self.width).index_copy_(0, used, encoded)
        return masked(states.view(size, -1, self.width)[:, :longest], notes.lengths)
