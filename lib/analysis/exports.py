"""All that the analysis figures need from a run, small enough to keep without its weights.

It holds no note text and no note's codes. It does name section headings, which can be any line of a note.
"""

from pathlib import Path
from typing import Any

from data_prep.corpus import Corpus
from data_prep.storage import cached, digest, read_json, write_json
from data_prep.text.section_types import commonest_headings
from lib.analysis import attention
from lib.analysis.clusters import clustering
from lib.analysis.errors import error_distances
from lib.analysis.gates import gate_norms
from lib.coders.neural import NeuralCoder
from lib.metrics.counts import Counts
from lib.runs import Run

VERSION = 4
HEADINGS = 16


def _network_exports(coder: NeuralCoder, corpus: Corpus) -> dict[str, Any]:
    norms = gate_norms(coder.network)
    exports: dict[str, Any] = {"gate_norms": None if norms is None else norms.astype(float).round(4).tolist()}
    if "queries" in dict(coder.network.named_parameters()):
        networks = coder.network, coder.untrained()
        queries = [network.get_parameter("queries").detach().cpu().numpy() for network in networks]
        if queries[0].ndim == 2 and len(queries[0]) == len(coder.labels.codes):
            exports["clustering"] = found = clustering(coder.labels, *queries)
            if found:
                found["parent_titles"] = dict(corpus.system.ancestors(code)[0] for code in found["codes"])
    return exports


def compute_exports(run: Run, corpus: Corpus) -> dict[str, Any]:
    """Everything is measured on dev."""
    coder, dev = run.coder, corpus.split("dev")
    gold, size = run.labels.gold(dev), len(run.labels.codes)
    assigned = run.scores("dev") >= run.threshold
    counts = Counts.of(assigned, gold.present[:, :size])
    items = list(attention.attended(coder, attention.sample(dev)))
    headings = commonest_headings(
        [document.text for document in attention.sample(corpus.split("train"))], HEADINGS
    )
    return {
        "counts": run.labels.counts[0],
        "f1_by_code": [
            round(f1, 3) if present else None
            for f1, present in zip(counts.f1_by_code().tolist(), counts.gold, strict=True)
        ],
        "error_distances": error_distances(assigned, dev, run.labels, corpus),
        "sections": attention.by_section(items, headings),
        "evidence": attention.evidence_agreement(items, coder),
        "deletion": attention.deletion_test(items, coder),
        "levels_differ": attention.levels_differ(items),
        "gate_norms": None,
        "clustering": None,
    } | (_network_exports(coder, corpus) if isinstance(coder, NeuralCoder) else {})


def without_headings(exported: dict[str, Any]) -> dict[str, Any]:
    """For private notes: the headings are numbered, commonest first."""
    shares = exported["sections"].values()
    return exported | {
        "sections": {f"heading {number}": share for number, share in enumerate(shares, start=1)}
    }


def exports(run: Run, corpus: Corpus) -> dict[str, Any]:
    """A run's exports, from the cache if they are there."""

    def write(folder: Path) -> None:
        write_json(folder / "exports.json", compute_exports(run, corpus))

    return read_json(cached("exports", digest(VERSION, run.record), write) / "exports.json")
