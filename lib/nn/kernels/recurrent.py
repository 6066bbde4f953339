"""Recurrent layers without PyTorch's packed sequences, whose backward pass is slow on any device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lib.nn.inputs import is_padding, to_device


def recurrent_states(cell: nn.RNNBase, inputs: Tensor, lengths: np.ndarray) -> Tensor:
    if inputs.is_cuda:
        return read_twice(cell, inputs, lengths)
    return (_gru if isinstance(cell, nn.GRU) else _lstm)(cell, inputs, lengths)


def read_twice(cell: nn.RNNBase, inputs: Tensor, lengths: np.ndarray) -> Tensor:
    """Each direction must meet a note before its padding. So we add a copy of each note with its padding in front.

    That is twice the arithmetic, but a GPU spends its time on starting each small step, and not on the sums.
    """
    batch, tokens, _ = inputs.shape

    def rolled(sequences: Tensor, shifts: np.ndarray) -> Tensor:
        places = to_device((np.arange(tokens) + shifts[:, None]) % tokens, inputs.device)
        return sequences.gather(1, places[..., None].expand_as(sequences))

    forward, backward = cell(torch.cat([inputs, rolled(inputs, lengths)]))[0].chunk(2, dim=-1)
    states = torch.cat([forward[:batch], rolled(backward[batch:], -lengths)], dim=-1)
    return states.masked_fill(is_padding(states, lengths)[..., None], 0)


def _lstm(cell: nn.RNNBase, inputs: Tensor, lengths: np.ndarray) -> Tensor:
    """Padded, which oneDNN runs fast. Reversing each sequence within its length keeps padding last."""
    steps = np.arange(inputs.shape[1])
    real = steps < lengths[:, None]
    mirror = torch.from_numpy(np.where(real, lengths[:, None] - 1 - steps, steps))
    one_way = nn.LSTM(cell.input_size, cell.hidden_size, batch_first=True, device="meta")
    names = [name for name, _ in one_way.named_parameters()]

    def read(weights: Any, sequences: Tensor) -> Tensor:
        return torch.func.functional_call(one_way, dict(zip(names, weights, strict=True)), sequences)[0]

    def mirrored(sequences: Tensor) -> Tensor:
        return sequences.gather(1, mirror[..., None].expand_as(sequences))

    forward, backward = cell.all_weights
    states = torch.cat([read(forward, inputs), mirrored(read(backward, mirrored(inputs)))], dim=-1)
    return states * torch.from_numpy(real)[..., None]


def _gru(cell: nn.RNNBase, inputs: Tensor, lengths: np.ndarray) -> Tensor:
    batch, tokens, _ = inputs.shape
    places, sizes = _reading_order(lengths, tokens)
    input_weight, state_weight, input_bias, state_bias = map(torch.stack, zip(*cell.all_weights, strict=True))
    read = inputs.flatten(0, 1).index_select(0, places.flatten()).unflatten(0, (2, -1))
    driven = torch.baddbmm(input_bias[:, None], read, input_weight.mT)
    with torch.autocast("cpu", enabled=False):
        states = _GruScan.apply(driven, state_weight, state_bias, sizes)
    rows = (2 * places + torch.tensor([[0], [1]])).flatten()
    spread = states.new_zeros(batch * tokens * 2, states.shape[-1]).index_copy_(0, rows, states.flatten(0, 1))
    return spread.view(batch, tokens, -1)


def _reading_order(lengths: np.ndarray, tokens: int) -> tuple[Tensor, list[int]]:
    """(2, T) flat places of all real tokens, step by step in each direction, and each step's size.

    The longest sequence comes first in every step, so those still running are always a prefix.
    """
    order = np.argsort(-lengths, kind="stable")
    step, rank = np.nonzero(np.arange(lengths.max())[:, None] < lengths[order])
    sequence = order[rank]
    places = sequence * tokens + np.stack([step, lengths[sequence] - 1 - step])
    return torch.from_numpy(places), np.bincount(step).tolist()


class _GruScan(torch.autograd.Function):
    """The recurrence of `nn.GRU`, for both directions at once, with its gradient written out.

    reset = σ(x_r + W_r h), update = σ(x_z + W_z h), new = tanh(x_n + reset ⊙ W_n h),
    h' = new + update ⊙ (h − new), where x is the input's share and is given.
    """

    @staticmethod
    def forward(context: Any, driven: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]) -> Tensor:
        width = weight.shape[-1]
        gates = driven.to(weight.dtype, copy=True)  # Rounding would pile up over the steps in bfloat16.
        new = gates[..., 2 * width :].clone()
        gates[..., 2 * width :] = 0
        gates += bias[:, None]
        reset, update, recalled = gates.chunk(3, dim=-1)
        states = torch.empty_like(new)
        state, transposed = new.new_zeros(2, sizes[0], width), weight.mT.contiguous()
        parts = (gates, gates[..., : 2 * width], reset, update, recalled, new, states)
        for size, *step in zip(sizes, *(part.split(sizes, dim=1) for part in parts), strict=True):
            step_gates, step_sigmoids, step_reset, step_update, step_recalled, step_new, step_state = step
            state = state if size == state.shape[1] else state[:, :size]
            step_gates.add_(torch.bmm(state, transposed))
            step_sigmoids.sigmoid_()
            step_new.addcmul_(step_reset, step_recalled).tanh_()
            state = torch.lerp(step_new, state, step_update, out=step_state)
        context.save_for_backward(gates, new, states, weight)
        context.sizes = sizes
        return states

    @staticmethod
    def backward(context: Any, d_states: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, new, states, weight = context.saved_tensors
        sizes = context.sizes
        reset, update, recalled = gates.chunk(3, dim=-1)
        back = np.repeat([0, *sizes[:-1]], sizes)
        previous = states.index_select(1, torch.from_numpy(np.arange(len(back)) - back))
        previous[:, : sizes[0]] = 0
        # Every gate's gradient is the state's times a factor that needs no loop.
        d_gates = 1 - gates
        d_reset, d_update, d_recalled = d_gates.chunk(3, dim=-1)
        to_new = new.square().neg_().add_(1).mul_(d_update)  # (1 − new²)(1 − update)
        d_update.mul_(torch.sub(states, new, out=d_recalled))  # (1 − update)(h' − new)
        torch.mul(to_new, reset, out=d_recalled)
        d_reset.mul_(recalled).mul_(d_recalled)

        d_states = d_states.clone(memory_format=torch.contiguous_format)
        parts = (d_states, d_states[:, :, None], d_gates, d_gates.unflatten(-1, (3, -1)), update)
        carried = None
        steps = zip(sizes, *(part.split(sizes, dim=1) for part in parts), strict=True)
        for size, step_state, step_spread, step_gates, step_thirds, step_update in reversed(list(steps)):
            if carried is not None:
                (step_state if size == carried.shape[1] else step_state[:, : carried.shape[1]]).add_(carried)
            step_thirds.mul_(step_spread)
            carried = torch.bmm(step_gates, weight).addcmul_(step_state, step_update)
        d_weight, d_bias = d_gates.mT @ previous, d_gates.sum(1)
        torch.mul(to_new, d_states, out=d_recalled)  # The input reaches `new` without passing the reset gate.
        return d_gates, d_weight, d_bias, None
