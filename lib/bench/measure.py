"""One side of one benchmark case. It runs in a process of its own."""

import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from lib.bench.workloads import Workload
    from lib.models.settings import ModelSettings

SHORTEST_SECONDS = {"cpu": 6.0, "cuda": 2.0}


def rate(steps: list[Callable[[], object]], items: int, device: str) -> float:
    """Items a second, over whole passes of the steps, after a warm-up."""
    import torch

    # A GPU chooses its algorithms when it first meets each shape, and its work goes on after a step returns.
    warm_up, wait = (steps, torch.cuda.synchronize) if device == "cuda" else (steps[:1], lambda: None)
    for step in warm_up:
        step()
    wait()
    start, passes = time.perf_counter(), 0
    while time.perf_counter() - start < SHORTEST_SECONDS[device]:
        for step in steps:
            step()
        wait()
        passes += 1
    return passes * items / (time.perf_counter() - start)


def network_rate(
    workload: "Workload", settings: "ModelSettings", side: str, training: bool, threads: int = 0
) -> float:
    """Notes a second through whole steps: collating, forward, and in training the loss, backward and Adam."""
    import torch

    from lib.bench.peer import PeerCaml
    from lib.nn.kernels import plain_pytorch
    from lib.recipes import model_class
    from lib.training.batches import collate
    from lib.training.hardware import best_device
    from lib.training.loop import Trainer
    from lib.training.scoring import score

    torch.manual_seed(0)
    if threads:
        torch.set_num_threads(threads)
    vectors = (
        torch.randn(workload.vocabulary, settings.vector_width)
        * settings.vector_norm
        / settings.vector_width**0.5
    )
    vectors[0] = 0
    model: Any = model_class(settings.model)
    device, notes = best_device(), workload.notes
    network = model(settings, workload.labels, vectors, workload.section_types).to(device)
    batches = list(np.arange(len(notes)).reshape(-1, settings.batch_size))
    steps: list[Callable[[], object]]
    if side == "ours" and not training:
        steps = [
            partial(score, network, [notes[row] for row in batch], settings.precision) for batch in batches
        ]
        return rate(steps, len(notes), device.type)
    if side == "ours":
        trainer, generator = Trainer(network, notes, workload.targets), np.random.default_rng(0)
        steps = [partial(trainer.step, batch, generator) for batch in batches]
        return rate([*steps, trainer.sampler.start_epoch], len(notes), device.type)

    # The baseline is the peer, or our own model's file on the plain functions, in the loop that anyone would write.
    network = (PeerCaml(network) if side == "peer" else network).train(training)
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)

    @plain_pytorch()
    @torch.set_grad_enabled(training)
    def step(batch: np.ndarray) -> None:
        padded = collate([notes[row] for row in batch], device)
        longest = padded.lengths.max()
        collated = padded._replace(words=padded.words[:, :longest], sections=padded.sections[:, :longest])
        if training:
            network.loss(collated, workload.targets[batch].toarray(), network.all_codes)[0].backward()
            optimiser.step()
            optimiser.zero_grad()
        else:
            network.outputs(collated, network.all_codes)[0].cpu()

    return rate([partial(step, batch) for batch in batches], len(notes), device.type)


def metrics_rate(side: str, notes: int, codes: int) -> float:
    """Notes a second through a full report. scikit-learn is asked for less: one threshold, and no P@k."""
    generator = np.random.default_rng(0)
    gold = generator.random((notes, codes), np.float32) < np.minimum(
        0.4, 2.5 / np.arange(1, codes + 1) ** 1.05
    )
    scores = generator.standard_normal((notes, codes), np.float32) + np.float32(3) * gold - 3
    if side == "ours":
        from lib.metrics.report import Gold, full_report

        report = partial(full_report, scores, Gold([""] * codes, gold, 14 * gold.sum(axis=0)), 0.0)
    else:
        from lib.bench.plain_text_and_metrics import scikit_learn_report

        report = partial(scikit_learn_report, scores, gold, 0.0)
    start = time.perf_counter()
    report()
    return notes / (time.perf_counter() - start)


def tokens_rate(side: str, texts: list[str], language: str) -> float:
    """Notes a second to lemmas and sentences, in one pass from a cold cache."""
    from data_prep.text.tokens import SpacyWords, Tokenizer, mask_deidentified
    from lib.bench.plain_text_and_metrics import plain_tokens

    words = SpacyWords(language, lemmas=True)
    start = time.perf_counter()
    for _ in (
        map(Tokenizer(words, mask_deidentified), texts) if side == "ours" else plain_tokens(words, texts)
    ):
        pass
    return len(texts) / (time.perf_counter() - start)


def peak_megabytes() -> float:
    """The GPU's peak if one was used, and otherwise this whole process's."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 1e6
    # On Linux, `ru_maxrss` starts at the parent's size.
    if (status := Path("/proc/self/status")).exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    import resource  # Windows has neither.

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def run(job: dict[str, Any]) -> dict[str, float]:
    task = job.pop("task")
    if task == "files":
        from lib.bench.scale import raw_to_ids

        return raw_to_ids(**job) | {"megabytes": peak_megabytes()}
    if task == "linear":
        from lib.bench.linear import linear_rate

        return linear_rate(**job) | {"megabytes": peak_megabytes()}
    rates: dict[str, Callable[..., float]] = {
        "network": network_rate,
        "metrics": metrics_rate,
        "tokens": tokens_rate,
    }
    return {"notes_per_second": rates[task](**job), "megabytes": peak_megabytes()}
