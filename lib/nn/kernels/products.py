"""Matrix products, by whichever of PyTorch's two libraries is faster on this processor."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from lib.nn.inputs import STRIDE

# `@` runs float32 on MKL, which leaves AVX-512 unused on AMD processors. oneDNN uses it, and is twice as fast there.
ON_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512"
FEWEST_FOR_ONEDNN = 20_480  # PyTorch gives a convolution of fewer numbers to a slow loop of its own.
IN_A_REGISTER = 8  # How many float32 numbers AVX2 works on at once.


def size_step(dtype: torch.dtype) -> int:
    """What sizes should be multiples of. oneDNN compiles a kernel for every new shape, and MKL does not."""
    return STRIDE if ON_ONEDNN or dtype == torch.bfloat16 else 1


def token_step(dtype: torch.dtype) -> int:
    """What a row of scores should be a multiple of. MKL is a sixth slower if rows do not fill whole registers."""
    return max(size_step(dtype), IN_A_REGISTER)


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`."""
    if not (ON_ONEDNN and left.dtype == torch.float32 and left.numel() > FEWEST_FOR_ONEDNN):
        return left @ right
    if not left.is_contiguous():
        return product(right.T, left.T).T if right.T.is_contiguous() else _convolve(right.T, left).T
    return _convolve(left, right.T)


def products(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for two stacks of matrices. Only a single pair is large enough to gain from oneDNN."""
    return product(left[0], right[0])[None] if len(left) == 1 else left @ right


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    """`total += left @ right`, for a total that may have more digits than they have."""
    if size_step(left.dtype) == 1:
        total.addmm_(left, right)
    else:
        total += product(left, right)


def _convolve(rows: Tensor, filters: Tensor, bias: Tensor | None = None) -> Tensor:
    # A product is a 1×1 convolution. The dilation changes nothing, but one thread alone gets oneDNN only with it.
    image = rows[None, :, None].permute(0, 3, 1, 2)
    return functional.conv2d(image, filters[:, :, None, None], bias, dilation=2)[0, :, :, 0].T


class _LinearLayers(TorchFunctionMode):
    def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is functional.linear and len(arguments) == 3 and arguments[0].is_cpu:
            inputs, weight, bias = arguments
            outputs = _convolve(
                inputs.flatten(end_dim=-2) if inputs.dim() > 1 else inputs[None], weight, bias
            )
            return outputs.reshape(*inputs.shape[:-1], -1)
        return function(*arguments, **options or {})


def fast_linear_layers() -> AbstractContextManager[Any]:
    """A block in which the linear layers of another library's network use the faster of the two as well."""
    return _LinearLayers() if ON_ONEDNN else nullcontext()
