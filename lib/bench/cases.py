"""The benchmark's cases, and the running of each side in turn."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch

from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus
from data_prep.errors import UserError
from lib.bench.linear import linear_problem, tfidf_coder
from lib.bench.measure import run
from lib.bench.workloads import (
    MIMIC_LABELS,
    Workload,
    grid_workload,
    mimic_shaped_corpus,
    mimic_workload,
    real_workload,
)
from lib.models.settings import ModelSettings
from lib.processes import ProcessDied, call_in_process
from lib.recipes import settings_for
from lib.training.hardware import CPU, best_device, device_name, has_bfloat16, instructions

MODELS = ("caml", "discnet-re", "ontological")
# By what a case's name says of them. The first gives the exact gradient.
SAMPLING = {
    "": {},
    "sampled gradients, ": {"sampled_gradients": 256},
    "sampled labels, ": {"sampled_labels": 1024},
}
HELD_TO_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
MIMIC_TEST_NOTES, TOKENISED_NOTES = 3_372, 2_000
Job = dict[str, Any]


class Group(NamedTuple):
    """One baseline and the cases that are compared with it. `jobs` gives the baseline's job, then theirs."""

    baseline: str
    cases: list[str]
    jobs: Callable[[], list[Job]]


@contextmanager
def _busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def measure(job: Job, avx2: bool = False) -> dict[str, Any]:
    """Both sides get the same threads and instructions, and huge pages, without which the baselines are much slower."""
    environment = {"THP_MEM_ALLOC_ENABLE": "1", **(HELD_TO_AVX2 if avx2 else {})}
    if is_busy := job.pop("beside_a_busy_process", False):
        environment["GOMP_SPINCOUNT"] = ""  # So that it chooses for itself, as a user's process would.
    try:
        with _busy_process() if is_busy else nullcontext():
            return call_in_process(run, job, environment=environment)
    except ProcessDied as death:
        cause = str(death) or "it was killed; the baselines need 8 GB"
        raise UserError(f"A benchmark process failed: {cause}") from None


def _job(workload: Workload, settings: ModelSettings, side: str = "ours", training: bool = True) -> Job:
    return {"task": "network", "workload": workload, "settings": settings, "side": side, "training": training}


def _network_group(model: str, shape: str, corpus: Corpus | None, training: bool, bfloat16: bool) -> Group:
    settings = settings_for(model, "paper")
    samplings = SAMPLING if training and not corpus else {"": {}}
    if best_device() != CPU:  # Drawing gradients saves time only on a CPU.
        samplings = {name: changes for name, changes in samplings.items() if "gradients" not in name}
    stem = f"{model} {'training' if training else 'prediction'}"
    variants = {
        f"{stem}, {sampling}{precision}, {shape}": settings.changed({"precision": precision, **changes})
        for sampling, changes in samplings.items()
        for precision in (["float32", "bfloat16"] if bfloat16 else ["float32"])
    }
    peer = model == "caml" and find_spec("libmultilabel")

    def jobs() -> list[Job]:
        workload = real_workload(corpus, settings) if corpus else mimic_workload(settings)
        ours = [_job(workload, variant, training=training) for variant in variants.values()]
        return [_job(workload, settings, "peer" if peer else "plain", training), *ours]

    return Group("LibMultiLabel" if peer else "plain PyTorch", list(variants), jobs)


def _growth_group(model: str) -> Group:
    def jobs() -> list[Job]:
        settings = replace(settings_for(model, "paper"), batch_size=4)
        return [
            _job(grid_workload(settings, 4_500 // shrink, 26_000 // shrink), settings) for shrink in (4, 1)
        ]

    return Group(
        "the same at 1,125 tokens and 6,500 labels", [f"{model} growth, 4,500 tokens and 26,000 labels"], jobs
    )


def _tokens_group(shape: str, read: Callable[[], Corpus]) -> Group:
    def jobs() -> list[Job]:
        corpus = read()
        texts = [*(document.text for document in corpus.documents), *corpus.background]
        return [
            {"task": "tokens", "side": side, "texts": texts, "language": corpus.language}
            for side in ("plain", "ours")
        ]

    return Group("nlp.pipe", [f"tokens, lemmas and sentences, {shape}"], jobs)


def _busy_group(corpus: Corpus) -> Group:
    def jobs() -> list[Job]:
        settings = settings_for("discnet-re", corpus)
        job = _job(real_workload(corpus, settings), settings) | {"beside_a_busy_process": True}
        return [job | {"threads": 1}, job]

    return Group("one thread beside it", ["discnet-re, all threads beside a busy process, CodiEsp"], jobs)


def _linear_group() -> Group:
    def jobs() -> list[Job]:
        corpus = load_corpus("medline")
        problem = linear_problem(corpus, tfidf_coder(corpus))
        return [{"task": "linear", "side": side, "problem": problem} for side in ("peer", "ours")]

    return Group("Omikuji", ["tfidf training, MEDLINE"], jobs)


def groups(codiesp: Corpus | None, bfloat16: bool) -> Iterator[Group]:
    for training in (True, False):
        yield from (_network_group(model, "MIMIC shape", None, training, bfloat16) for model in MODELS)
    sizes = {"task": "metrics", "notes": MIMIC_TEST_NOTES, "codes": MIMIC_LABELS}
    yield Group(
        "scikit-learn",
        ["metric report, MIMIC shape"],
        lambda: [sizes | {"side": side} for side in ("plain", "ours")],
    )
    yield _tokens_group("MIMIC shape", lambda: mimic_shaped_corpus(TOKENISED_NOTES))
    if codiesp:
        yield _tokens_group("CodiEsp", lambda: codiesp)
        yield from (_network_group(model, "CodiEsp", codiesp, True, bfloat16) for model in MODELS)
        yield _busy_group(codiesp)
        if find_spec("omikuji"):
            yield _linear_group()
    yield from map(_growth_group, MODELS)


def run_benchmark(only: str, avx2: bool, tell: Callable[[str], None]) -> Iterator[dict[str, Any]]:
    """A row for each case whose name contains `only`. Ratios are ours over the baseline's.

    Args:
        avx2: Hold both sides to the instructions that most laptops have.
    """
    if avx2 and not (best_device() == CPU and torch.cpu.get_capabilities().get("avx2")):
        raise UserError("--avx2 needs a processor with AVX2, and on a machine with a GPU also --device cpu.")
    if not (find_spec("libmultilabel") and find_spec("omikuji")):
        tell(
            "Without LibMultiLabel, CAML is compared with plain PyTorch, and without Omikuji, tfidf is left out. "
            '`pip install ".[bench]"` and `pip install --no-deps libmultilabel==0.10.0` add them.'
        )
    try:
        codiesp = load_corpus("codiesp-d")
    except UserError as error:
        codiesp = None
        tell(f"The cases on real text are left out. {error}")
    bfloat16 = has_bfloat16(best_device()) and not avx2
    chosen = [group for group in groups(codiesp, bfloat16) if any(only in case for case in group.cases)]
    if not chosen:
        raise UserError(
            f"No case has '{only}' in its name. Try a model, training, prediction, metric, tokens or growth."
        )
    for number, group in enumerate(chosen, start=1):
        tell(f"[{number}/{len(chosen)}] {group.cases[0]}")
        baseline_job, *jobs = group.jobs()
        theirs = measure(baseline_job, avx2)
        for case, job in zip(group.cases, jobs, strict=True):
            if only in case:
                ours = measure(job, avx2)
                yield {
                    "case": case,
                    "baseline": group.baseline,
                    "speed_ratio": ours["notes_per_second"] / theirs["notes_per_second"],
                    "memory_ratio": ours["megabytes"] / theirs["megabytes"],
                    **ours,
                    **{f"baseline_{name}": value for name, value in theirs.items()},
                    "device": device_name(best_device()),
                    "instructions": "AVX2" if avx2 else instructions(best_device()),
                }
