"""The benchmark's cases, and the running of each side in turn."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus
from data_prep.errors import UserError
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
from lib.training.hardware import best_device, device_name, has_bfloat16

MODELS = ("caml", "discnet-re", "ontological")
SAMPLED_LABELS = 1024
MIMIC_TEST_NOTES, TOKENISED_NOTES = 3_372, 2_000
Job = dict[str, Any]


class Group(NamedTuple):
    """One baseline and the cases that are compared with it. `jobs` gives the baseline's job, then theirs."""

    baseline: str
    cases: list[str]
    jobs: Callable[[], list[Job]]


def measure(job: Job) -> dict[str, float]:
    """Both sides get the same threads, and huge pages, without which the baselines are much slower."""
    try:
        return call_in_process(run, job, environment={"THP_MEM_ALLOC_ENABLE": "1"})
    except ProcessDied as death:
        cause = str(death) or "it was killed; the baselines need 8 GB"
        raise UserError(f"A benchmark process failed: {cause}") from None


def _job(workload: Workload, settings: ModelSettings, side: str = "ours", training: bool = True) -> Job:
    return {"task": "network", "workload": workload, "settings": settings, "side": side, "training": training}


def _network_group(model: str, shape: str, corpus: Corpus | None, training: bool) -> Group:
    settings = settings_for(model, "paper")
    precisions: list[Any] = ["float32", "bfloat16"] if has_bfloat16(best_device()) else ["float32"]
    samples = [0, SAMPLED_LABELS] if training and not corpus else [0]
    stem = f"{model} {'training' if training else 'prediction'}"
    variants = {
        f"{stem}, {'sampled labels, ' * bool(sample)}{precision}, {shape}": replace(
            settings, precision=precision, sampled_labels=sample
        )
        for sample in samples
        for precision in precisions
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


def groups(codiesp: Corpus | None) -> Iterator[Group]:
    for training in (True, False):
        yield from (_network_group(model, "MIMIC shape", None, training) for model in MODELS)
    sizes = {"task": "metrics", "notes": MIMIC_TEST_NOTES, "codes": MIMIC_LABELS}
    yield Group(
        "scikit-learn",
        ["metric report, MIMIC shape"],
        lambda: [sizes | {"side": side} for side in ("plain", "ours")],
    )
    yield _tokens_group("MIMIC shape", lambda: mimic_shaped_corpus(TOKENISED_NOTES))
    if codiesp:
        yield _tokens_group("CodiEsp", lambda: codiesp)
        yield from (_network_group(model, "CodiEsp", codiesp, training=True) for model in MODELS)
    yield from map(_growth_group, MODELS)


def run_benchmark(only: str, tell: Callable[[str], None]) -> Iterator[dict[str, Any]]:
    """A row for each case whose name contains `only`. Ratios are ours over the baseline's."""
    if not find_spec("libmultilabel"):
        tell(
            'LibMultiLabel is not installed, so CAML is compared with plain PyTorch. `pip install ".[bench]"` adds it.'
        )
    try:
        codiesp = load_corpus("codiesp-d")
    except UserError as error:
        codiesp = None
        tell(f"The CodiEsp cases are left out. {error}")
    chosen = [group for group in groups(codiesp) if any(only in case for case in group.cases)]
    if not chosen:
        raise UserError(
            f"No case has '{only}' in its name. Try a model, training, prediction, metric, tokens or growth."
        )
    for number, group in enumerate(chosen, start=1):
        tell(f"[{number}/{len(chosen)}] {group.cases[0]}")
        baseline_job, *jobs = group.jobs()
        theirs = measure(baseline_job)
        for case, job in zip(group.cases, jobs, strict=True):
            if only in case:
                ours = measure(job)
                yield {
                    "case": case,
                    "baseline": group.baseline,
                    "speed_ratio": ours["notes_per_second"] / theirs["notes_per_second"],
                    "memory_ratio": ours["megabytes"] / theirs["megabytes"],
                    **ours,
                    **{f"baseline_{name}": value for name, value in theirs.items()},
                    "device": device_name(best_device()),
                }
