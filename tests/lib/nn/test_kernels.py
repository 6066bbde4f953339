"""The fast attention and GRU against PyTorch's plain forms, in outputs and gradients."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lib.nn.attention import attend, weighted_mean
from lib.nn.kernels import attention
from lib.nn.kernels.attention import fused_attention
from lib.nn.layers import dropout
from lib.nn.recurrent import BiRecurrent, packed_states
from tests.support import needs_cuda

LENGTHS = np.array([37, 70, 1, 64])


def plain_attention(queries, keys, values, lengths):
    padding = (
        torch.arange(keys.shape[1], device=keys.device) >= torch.tensor(lengths, device=keys.device)[:, None]
    )
    return (queries @ keys.mT).masked_fill(padding[:, None], -torch.inf).softmax(-1) @ values


def with_gradients(function, *inputs):
    output = function(*inputs)
    upstream = torch.randn(output.shape, generator=torch.Generator().manual_seed(1)).to(output)
    return [output, *torch.autograd.grad(output, inputs, upstream)]


def attention_inputs(dtype=torch.float32, device="cpu"):
    torch.manual_seed(0)
    return [
        (0.5 * torch.randn(shape)).to(device, dtype).requires_grad_()
        for shape in [(600, 10), (4, 70, 10), (4, 70, 13)]
    ]


@pytest.mark.parametrize(
    ("function", "dtype", "device"),
    [
        (weighted_mean, torch.float64, "cpu"),
        (weighted_mean, torch.float32, "cpu"),
        (fused_attention, torch.float32, "cpu"),
        pytest.param(weighted_mean, torch.float32, "cuda", marks=needs_cuda),
    ],
)
def test_attention_matches_the_whole_matrix(function, dtype, device, monkeypatch):
    monkeypatch.setattr(attention, "BLOCK_SCORES", 4096)
    inputs = attention_inputs(dtype, device)
    ours, plain = (
        with_gradients(lambda *arguments, f=f: f(*arguments, LENGTHS), *inputs)
        for f in (function, plain_attention)
    )
    tolerance = 1e-12 if dtype == torch.float64 else 1e-4
    torch.testing.assert_close(ours, plain, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_bfloat16_attention_is_within_two_percent(device):
    inputs = attention_inputs(device=device)
    ours = with_gradients(
        torch.autocast(device, torch.bfloat16)(lambda *arguments: weighted_mean(*arguments, LENGTHS)), *inputs
    )
    plain = with_gradients(lambda *arguments: plain_attention(*arguments, LENGTHS), *inputs)
    for rounded, exact in zip(ours, plain, strict=True):
        assert (rounded - exact).norm() < 0.02 * exact.norm()


class LargestTensor(TorchDispatchMode):
    largest = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        if isinstance(result, torch.Tensor):
            self.largest = max(self.largest, result.numel())
        return result


def test_no_tensor_grows_with_codes_times_tokens():
    largest = []
    for codes, tokens in [(4096, 1024), (8192, 2048)]:
        queries, states = (
            torch.randn(codes, 4, requires_grad=True),
            torch.randn(2, tokens, 4, requires_grad=True),
        )
        with LargestTensor() as watch:
            attend(queries, states, np.array([tokens, tokens])).sum().backward()
        largest.append(watch.largest)
    assert largest[0] == largest[1] <= attention.BLOCK_SCORES


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("kind", [torch.nn.GRU, torch.nn.LSTM])
def test_recurrent_layer_matches_the_packed_one(kind, device):
    torch.manual_seed(0)
    layer, inputs = (
        BiRecurrent(5, 7, kind).double(),
        torch.randn(4, 72, 5, dtype=torch.float64, requires_grad=True),
    )
    plain = with_gradients(lambda x, *_: packed_states(layer.cell, x, LENGTHS), inputs, *layer.parameters())
    layer.to(device)
    ours = with_gradients(lambda x, *_: layer(x.to(device), LENGTHS), inputs, *layer.parameters())
    torch.testing.assert_close(ours, plain, rtol=1e-10, atol=1e-12, check_device=False)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    ones = torch.ones(400, 500)
    dropped = dropout(ones, 0.2, training=True)
    assert (dropped == 0).float().mean() == pytest.approx(0.2, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.005)
    assert not torch.equal(dropped, dropout(ones, 0.2, training=True))
    assert torch.equal(dropout(ones, 0.2, training=False), ones)
