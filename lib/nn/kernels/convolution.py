"""A wide convolution in a third of the multiplications, through the Fourier transform.

Over a block of tokens, a convolution is a product at each frequency. A filter that is ten tokens wide takes ten
multiplications for each token, and its frequencies take about two. The transforms are small matrices, so all of it is
matrix products, and autograd gives the gradient.
"""

from functools import cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from lib.nn.inputs import rounded_up

BLOCK = 32  # Tokens.
TOKENS_KEPT = 1 << 15
# Kernel widths. A narrower one saves too little, and a wider one fills the block.
WORTH_TRANSFORMING = range(5, 17)


@cache
def _transforms(kernel: int, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """(R, BLOCK) for tokens, (R, kernel) for filters, and (outputs, R) to turn their R products into outputs.

    A complex product (a + bi)(c + di) takes three real ones: (a + b)c, a(d − c) and b(c + d). Its real part is the
    first less the third, and its imaginary part is the first plus the second.
    """
    tokens = np.fft.rfft(np.eye(BLOCK), axis=0)
    # The conjugate, because PyTorch's convolution does not flip its filter.
    filters = tokens[:, :kernel].conj()
    a, b, c, d = tokens.real, tokens.imag, filters.real, filters.imag
    from_real, from_imaginary = (np.fft.irfft(unit * np.eye(len(a)), axis=0) for unit in (1, 1j))
    inner = slice(1, -1)  # The lowest and the highest frequency are real, and need only the first product.
    matrices = (
        np.vstack([a + b, a[inner], b[inner]]),
        np.vstack([c, (d - c)[inner], (c + d)[inner]]),
        np.hstack([from_real + from_imaginary, from_imaginary[:, inner], -from_real[:, inner]]),
    )
    of_tokens, of_filters, to_outputs = (torch.tensor(matrix, dtype=dtype) for matrix in matrices)
    return of_tokens, of_filters, to_outputs[: BLOCK - kernel + 1]  # The later outputs wrap round the block.


def _products(vectors: Tensor, filters: Tensor) -> Tensor:
    """(R, blocks, outputs): each block of each note times each filter, at every frequency."""
    (notes, tokens, inputs), (outputs, _, kernel) = vectors.shape, filters.shape
    of_tokens, of_filters, to_outputs = _transforms(kernel, vectors.dtype)
    step = len(to_outputs)
    whole = rounded_up(tokens, step)
    padded = functional.pad(vectors, (0, 0, kernel // 2, whole - tokens + (kernel - 1) // 2))
    # The blocks overlap. Row t holds token t of every block.
    firsts = torch.arange(notes)[:, None] * padded.shape[1] + torch.arange(0, whole, step)
    places = torch.arange(BLOCK)[:, None] + firsts.flatten()
    blocks = padded.flatten(0, 1).index_select(0, places.flatten()).view(BLOCK, -1)
    spectra = (of_tokens @ blocks).view(len(of_tokens), -1, inputs)  # (R, blocks, inputs)
    weights = (of_filters @ filters.permute(2, 1, 0).flatten(1)).view(-1, inputs, outputs)
    return spectra @ weights


def _by_frequency(vectors: Tensor, filters: Tensor) -> Tensor:
    (notes, tokens, _), (outputs, _, kernel) = vectors.shape, filters.shape
    *_, to_outputs = _transforms(kernel, vectors.dtype)
    multiply = _products
    # The spectra take twice the vectors' memory. For a large batch the backward pass works them out again.
    if torch.is_grad_enabled() and notes * tokens > TOKENS_KEPT:
        multiply = partial(checkpoint, _products, use_reentrant=False)
    convolved = to_outputs @ multiply(vectors, filters).flatten(1)
    by_note = convolved.view(len(to_outputs), notes, -1, outputs).permute(1, 2, 0, 3)
    return by_note.reshape(notes, -1, outputs)[:, :tokens]


def convolve(vectors: Tensor, filters: Tensor, bias: Tensor | None) -> Tensor:
    if vectors.is_cpu and filters.shape[-1] in WORTH_TRANSFORMING and not torch.is_autocast_enabled("cpu"):
        convolved = _by_frequency(vectors, filters)
        return convolved if bias is None else convolved + bias
    image = vectors[:, None].permute(0, 3, 1, 2)  # Channels last: the fastest layout, and no copy.
    convolved = functional.conv2d(image, filters[:, :, None], bias, padding=(0, filters.shape[-1] // 2))
    return convolved.permute(0, 2, 3, 1)[:, 0, : vectors.shape[1]]
