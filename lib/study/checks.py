"""Before a study, how long it will take; after it, whether its runs repeat."""

import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from data_prep.text.preprocessor import PADDING
from lib.coders.neural import WORD_VECTORS, NeuralCoder
from lib.recipes import settled, untrained_coder
from lib.runs import train_run
from lib.study.tasks import Task
from lib.training.batches import quantile_batches
from lib.training.hardware import best_device, has_bfloat16
from lib.training.loop import Trainer

SAME_MACHINE_TOLERANCE, OTHER_MACHINE_TOLERANCE = 1e-6, 0.02


def epoch_seconds(task: Task) -> float:
    """One epoch and its dev scoring, projected from a few timed steps on notes of typical lengths."""
    return _epoch_seconds(replace(task, settings=task.settings.changed({"seed": 0})))


@cache
def _epoch_seconds(task: Task) -> float:
    corpus = task.source.load()
    settings: Any = settled(corpus, task.settings)
    coder, training = untrained_coder(corpus, settings), corpus.split("train")
    assert isinstance(coder, NeuralCoder)
    space, targets = coder.label_space(), coder.labels.targets(training)
    vectors = np.random.default_rng(0).normal(0, 0.1, (len(coder.preprocessor.words), settings.vector_width))
    vectors[PADDING] = 0
    coder.build(
        coder.stored_vectors({WORD_VECTORS: vectors.astype(np.float32)}), space, coder.graphs(space, targets)
    )
    batches = quantile_batches([len(document.text) for document in training], settings.batch_size)
    notes = coder.encode([training[row].text for row in batches.ravel()])
    trainer, generator = (
        Trainer(coder.network, coder.network_inputs(notes), targets[batches.ravel()]),
        np.random.default_rng(0),
    )

    def seconds_per_note() -> tuple[float, float]:
        start = time.perf_counter()
        coder.network.train()
        for batch in np.arange(batches.size).reshape(batches.shape):
            trainer.step(batch, generator).item()
        trained = time.perf_counter()
        coder.score_notes(notes)
        return (trained - start) / len(notes), (time.perf_counter() - trained) / len(notes)

    seconds_per_note()  # The first pass also compiles kernels.
    return float(np.dot(seconds_per_note(), [len(training), len(corpus.split("dev"))]))


def _what_differs(first: Mapping[str, Any], second: Mapping[str, Any]) -> str:
    """Why two records of one run need not agree in every digit. Our own release is no reason: it is what we check."""
    versions = [{**record["versions"], "icdbook": None} for record in (first, second)]
    differences = {
        "other data": first["corpus"]["key"] != second["corpus"]["key"],
        "another precision": first["settings"].get("precision") != second["settings"].get("precision"),
        "another processor or order of sums": any(
            first.get(name) != second.get(name) for name in ("device", "arithmetic")
        ),
        "other packages": versions[0] != versions[1],
        "a GPU, which adds in no fixed order": best_device().type != "cpu",
    }
    return " and ".join(name for name, differs in differences.items() if differs)


def largest_change(task: Task, stored: Mapping[str, Any]) -> tuple[float, str]:
    """Train a run again with its threads. Returns how far dev MAP and micro-F1 moved, and any reason that they may."""
    settings = task.settings
    if hasattr(settings, "precision") and not has_bfloat16(best_device()):
        settings = settings.changed({"precision": "float32"})
    threads = torch.get_num_threads()
    torch.set_num_threads(stored["threads"])
    try:
        with tempfile.TemporaryDirectory() as folder:
            again = train_run(task.source.load(), settings, Path(folder, "run"))
    finally:
        torch.set_num_threads(threads)
    change = max(
        abs(again.metrics["dev"][name] - stored["metrics"]["dev"][name]) for name in ("map", "micro_f1")
    )
    return change, _what_differs(again.record, stored)
