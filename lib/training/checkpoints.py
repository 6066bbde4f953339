"""A trainer's whole state after an epoch, so that a killed run goes on to the same result."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor


def save_checkpoint(trainer: Any, path: Path) -> None:
    parts = {
        "network": trainer.network.state_dict(),
        "best": trainer.best,
        "average": trainer.average.weights,
        "sampler": {"latest": trainer.sampler.latest},
    }
    parts |= {str(number): state for number, state in trainer.optimiser.state_dict()["state"].items()}
    tensors = {
        f"{part}/{name}": tensor.contiguous()
        for part, state in parts.items()
        for name, tensor in state.items()
    }
    save_file(tensors, path.with_suffix(".draft"), {"history": json.dumps(trainer.history)})
    path.with_suffix(".draft").replace(path)


def load_checkpoint(trainer: Any, path: Path) -> list[list[float]]:
    """Put the state back, and return the history. Without a readable file, training starts from the beginning."""
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts[part][name] = file.get_tensor(key).clone()
            history = json.loads(file.metadata()["history"])
    except (FileNotFoundError, SafetensorError):
        return []
    trainer.network.load_state_dict(parts.pop("network"))
    trainer.best = parts.pop("best")
    for name, weight in parts.pop("average", {}).items():
        trainer.average.weights[name].copy_(weight)
    trainer.sampler.latest.copy_(parts.pop("sampler")["latest"])
    moments = {int(number): state for number, state in parts.items()}
    trainer.optimiser.load_state_dict(trainer.optimiser.state_dict() | {"state": moments})
    return history
