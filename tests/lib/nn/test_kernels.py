"""The fast attention and GRU against PyTorch's plain forms, in outputs and gradients."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lib.nn.attention import attend, weighted_mean
from lib.nn.kernels import attention, convolution, plain_pytorch, products
from lib.nn.kernels.attention import fused_attention
from lib.nn.kernels.gradients import chances_by_size, sampled_gradients
from lib.nn.kernels.recurrent import read_twice
from lib.nn.layers import convolve, dropout, largest
from lib.nn.recurrent import BiRecurrent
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


@pytest.fixture(params=["MKL", "oneDNN"])
def either_library(request, monkeypatch):
    monkeypatch.setattr(products, "ON_ONEDNN", request.param == "oneDNN")
    monkeypatch.setattr(products, "FEWEST_FOR_ONEDNN", 0)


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
@pytest.mark.parametrize("kept", [0, 1 << 30])
def test_attention_matches_the_whole_matrix(function, dtype, device, kept, either_library, monkeypatch):
    monkeypatch.setattr(attention, "KEPT_SCORES", kept)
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
    sizes = []
    for codes, tokens in [(8192, 1024), (16384, 2048)]:
        queries, states = (
            torch.randn(codes, 4, requires_grad=True),
            torch.randn(2, tokens, 4, requires_grad=True),
        )
        with LargestTensor() as watch:
            attend(queries, states, np.array([tokens, tokens])).sum().backward()
        sizes.append(watch.largest)
    assert sizes[0] == sizes[1] <= attention.BLOCK_SCORES


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("kind", [torch.nn.GRU, torch.nn.LSTM])
def test_recurrent_layer_matches_the_packed_one(kind, device):
    torch.manual_seed(0)
    layer, inputs = (
        BiRecurrent(5, 7, kind).double(),
        torch.randn(4, 72, 5, dtype=torch.float64, requires_grad=True),
    )
    with plain_pytorch():
        plain = with_gradients(lambda x, *_: layer(x, LENGTHS), inputs, *layer.parameters())
    layer.to(device)
    for read in (layer, partial(read_twice, layer.cell)):
        ours = with_gradients(lambda x, *_, f=read: f(x.to(device), LENGTHS), inputs, *layer.parameters())
        torch.testing.assert_close(ours, plain, rtol=1e-10, atol=1e-12, check_device=False)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    ones = torch.ones(400, 500)
    dropped = dropout(ones, 0.2, training=True)
    assert (dropped == 0).float().mean() == pytest.approx(0.2, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.005)
    assert not torch.equal(dropped, dropout(ones, 0.2, training=True))
    assert torch.equal(dropout(ones, 0.2, training=False), ones)


def test_huge_scores_do_not_overflow(either_library):
    queries, keys, values = attention_inputs()
    ours, plain = (
        function(100 * queries, keys, values, LENGTHS) for function in (weighted_mean, plain_attention)
    )
    torch.testing.assert_close(ours, plain, atol=1e-3, rtol=1e-3)


def test_sampled_gradients_are_exact_on_average(either_library):
    inputs, draws = attention_inputs(), 400
    # As in training, a few codes have most of the gradient.
    upstream = torch.randn(4, 600, 13) * (2 * torch.randn(4, 600, 1)).exp()
    exact = torch.autograd.grad(weighted_mean(*inputs, LENGTHS), inputs, upstream)
    with sampled_gradients(40, np.random.default_rng(0)):
        pooled = weighted_mean(*inputs, LENGTHS)
    samples = [torch.autograd.grad(pooled, inputs, upstream, retain_graph=True) for _ in range(draws)]
    assert samples[0][0].any(dim=1).sum() < 200
    for wanted, drawn in zip(exact, zip(*samples, strict=True), strict=True):
        of_one, of_mean = (drawn[0] - wanted).norm(), (torch.stack(drawn).mean(dim=0) - wanted).norm()
        # With no bias, the error of a mean falls with the root of the number of draws.
        assert 0 < of_mean < 2 * of_one / draws**0.5


@pytest.mark.parametrize("scores_at_once", [1, 1 << 30])
def test_drawn_gradients_are_exact_if_all_that_have_any_are_drawn(
    either_library, scores_at_once, monkeypatch
):
    monkeypatch.setattr(attention, "DRAWN_SCORES", scores_at_once)
    inputs, upstream = attention_inputs(), torch.zeros(4, 600, 13)
    upstream[0, 7], upstream[1, :20], upstream[3, 590:] = 1, -1, 2  # The third note has none at all.
    exact = torch.autograd.grad(plain_attention(*inputs, LENGTHS), inputs, upstream)
    with sampled_gradients(40, np.random.default_rng(0)):
        drawn = torch.autograd.grad(weighted_mean(*inputs, LENGTHS), inputs, upstream)
    torch.testing.assert_close(drawn, exact, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_gpus_kernel_draws_the_same_gradients_as_the_cpus(device):
    upstream = torch.randn(4, 600, 13) * (2 * torch.randn(4, 600, 1)).exp()
    found = []
    for function, place in ((weighted_mean, "cpu"), (fused_attention, device)):
        inputs = attention_inputs(device=place)
        with sampled_gradients(40, np.random.default_rng(0)):
            found.append(torch.autograd.grad(function(*inputs, LENGTHS), inputs, upstream.to(place)))
    assert found[1][0].any(dim=1).sum() < 200
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-2, check_device=False)


def test_every_code_with_a_gradient_has_a_chance_and_they_add_up():
    sizes = (3 * torch.randn(3, 500, generator=torch.Generator().manual_seed(0))).exp()
    sizes[2] = 0
    chances = chances_by_size(sizes, 50)
    assert torch.equal(chances > 0, sizes > 0) and chances.max() == 1
    assert chances[:2].sum(dim=1).tolist() == pytest.approx([50, 50], rel=0.25)


@pytest.mark.parametrize("tokens_kept", [0, 1000])
@pytest.mark.parametrize("tokens", [1, 23, 70])
@pytest.mark.parametrize("kernel", [1, 5, 10, 16, 25])
def test_the_convolution_matches_pytorchs(kernel, tokens, tokens_kept, monkeypatch):
    monkeypatch.setattr(convolution, "TOKENS_KEPT", tokens_kept)
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape).double().requires_grad_() for shape in [(2, tokens, 3), (4, 3, kernel), (4,)]
    ]
    torch.testing.assert_close(
        with_gradients(convolve, *inputs), plain_pytorch()(with_gradients)(convolve, *inputs)
    )


def test_a_tied_maximum_sends_its_gradient_back_once():
    views = [torch.tensor(view, requires_grad=True) for view in ([1.0, 0, 0], [1.0, 2, 0], [1.0, 2, 3])]
    assert torch.equal(torch.stack(torch.autograd.grad(largest(views).sum(), views)), torch.eye(3))
