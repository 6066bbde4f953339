"""The bidirectional recurrent layer, shared by every model that has one."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from lib.nn.inputs import to_device
from lib.nn.kernels import faster
from lib.nn.kernels import recurrent as kernel


@faster(kernel.recurrent_states)
def packed_states(cell: nn.RNNBase, inputs: Tensor, lengths: np.ndarray) -> Tensor:
    # Sorted here, because `enforce_sorted=False` copies the order back from a GPU at every step.
    order = np.argsort(-lengths, kind="stable")
    packed = pack_padded_sequence(
        inputs[to_device(order, inputs.device)], lengths[order].tolist(), batch_first=True
    )
    states, _ = pad_packed_sequence(cell(packed)[0], batch_first=True, total_length=inputs.shape[1])
    return states[to_device(order.argsort(), inputs.device)]


class BiRecurrent(nn.Module):
    """A bidirectional GRU or LSTM that reads each sequence to its own end, whatever the padding."""

    def __init__(self, inputs: int, width: int, kind: type[nn.GRU | nn.LSTM] = nn.GRU) -> None:
        super().__init__()
        self.cell, self.width = kind(inputs, width, batch_first=True, bidirectional=True), 2 * width

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        """(B, N, d) inputs to (B, N, 2 × width) forward and backward states, zero at padding."""
        if inputs.is_cpu:
            return packed_states(self.cell, inputs, lengths)
        with torch.autocast("cuda", enabled=False):  # cuDNN may pick float16, where gradients underflow.
            return packed_states(self.cell, inputs.to(next(self.parameters()).dtype), lengths)


def boundary_states(states: Tensor, spans: Tensor) -> Tensor:
    """For (B, S, 2) spans, the forward state at the last token beside the backward state at the first."""
    places = spans.flip(-1).repeat_interleave(states.shape[-1] // 2, dim=-1)
    return states.gather(1, places)
