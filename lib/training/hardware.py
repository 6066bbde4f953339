"""What this machine computes on."""

import os
import platform
import re
import warnings
from functools import cache

import torch
from threadpoolctl import threadpool_info
from torch.nn import functional

from data_prep.errors import UserError
from lib.nn import kernels

CPU = torch.device("cpu")


@cache
def why_unusable(gpu: str) -> str:
    """The error that a GPU gives, or nothing if it works. PyTorch also lists cards that it has no code for."""
    try:
        with warnings.catch_warnings(action="ignore"):
            numbers = torch.ones(1, 8, 8, device=gpu)
            # One step each for PyTorch's own kernels, for cuBLAS and for cuDNN.
            functional.conv1d(numbers.tanh() @ numbers, numbers).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return ""


def _choice() -> str:
    choice = os.environ.get("ICDBOOK_DEVICE", "").strip().lower() or "auto"
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", choice):
        raise UserError(f"Unknown device '{choice}'. Choose from: auto, cpu, cuda, or a card such as cuda:1.")
    return choice


def best_device() -> torch.device:
    """The device that `ICDBOOK_DEVICE` names. By default it is the GPU if there is one that works, or else the CPU."""
    choice = _choice()
    if choice == "auto":
        return torch.device("cuda") if torch.cuda.is_available() and not why_unusable("cuda") else CPU
    if choice != "cpu" and why_unusable(choice):
        raise UserError(f"The device {choice} does not work: {why_unusable(choice)}")
    return torch.device(choice)


def device_notice() -> str:
    """Which device networks will use, and why not the GPU if one was passed over."""
    device = best_device()
    notice = f"Networks run on the {'CPU' if device == CPU else 'GPU'}: {device_name(device)}."
    if device == CPU and _choice() == "auto" and torch.cuda.is_available():
        notice += f" The GPU does not work with this build of PyTorch: {why_unusable('cuda')}"
    return notice


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native. Emulated, it is slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def autocast(device: torch.device, precision: str) -> torch.autocast:
    if precision == "bfloat16" and not has_bfloat16(device):
        raise UserError("This machine has no native bfloat16. Use precision=float32.")
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}, {torch.get_num_threads()} threads"


def instructions(device: torch.device) -> str:
    """Such as AVX2 or AVX512: how many numbers a processor works on at once, which decides much of its speed."""
    return "CUDA" if device.type == "cuda" else torch.backends.cpu.get_cpu_capability()


def arithmetic() -> dict[str, str]:
    """What decides how sums are rounded here. A processor's name does not: one name can cover several kinds."""
    capabilities = torch.cpu.get_capabilities()
    limits = ("ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS", "NVIDIA_TF32_OVERRIDE")
    return {
        "kernels": str(kernels.VERSION),
        "torch": torch.backends.cpu.get_cpu_capability(),
        "blas": ", ".join(sorted({kind for pool in threadpool_info() if (kind := pool.get("architecture"))})),
        "instructions": " ".join(sorted(name for name, has in capabilities.items() if has is True)),
        # oneDNN cuts a product into blocks that fit the caches, and adds the blocks up one by one.
        "caches": " ".join(str(size) for name, size in sorted(capabilities.items()) if "cache" in name),
        **{name: os.environ[name] for name in limits if name in os.environ},
    }
