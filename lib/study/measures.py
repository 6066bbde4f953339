"""What a claim can be measured by, beyond the metrics. These come from the exports, and so from dev."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from data_prep.splits import GROUPS
from lib.analysis.gates import rarity_correlation
from lib.metrics.report import scaled_bands
from lib.study.summaries import Summary

Exports = Mapping[str, Any]


def f1_by_count(exports: Exports) -> float:
    """Spearman's ρ between a code's training notes and its F1, over the codes in dev."""
    pairs = [
        pair for pair in zip(exports["counts"], exports["f1_by_code"], strict=True) if pair[1] is not None
    ]
    return float(spearmanr(pairs).statistic)


def head_gate_norm(exports: Exports) -> float:
    counts = np.array(exports["counts"])
    return float(np.mean(np.array(exports["gate_norms"])[counts >= scaled_bands(counts)[1]]))


FROM_EXPORTS: dict[str, Callable[[Exports], float]] = {
    "gate_rarity": lambda exported: rarity_correlation(exported["gate_norms"], exported["counts"]),
    "head_gate_norm": head_gate_norm,
    "top_token": lambda exported: exported["evidence"]["attention"]["top_token"],
    "top_token_above_chance": lambda exported: (
        FROM_EXPORTS["top_token"](exported) - exported["evidence"]["random"]["top_token"]
    ),
    "purity": lambda exported: exported["clustering"]["purity"],
    "purity_above_chance": lambda exported: (
        exported["clustering"]["purity"] - exported["clustering"]["shuffled"]
    ),
    "levels_differ": lambda exported: exported["levels_differ"],
    "f1_by_count": f1_by_count,
    "f1_unexplained": lambda exported: 1 - f1_by_count(exported) ** 2,
}


def _of_one(run: Summary, measure: str) -> np.ndarray | float:
    if measure in FROM_EXPORTS:
        return FROM_EXPORTS[measure](run.record["exports"])
    if measure in run.record["sizes"]:
        return run.record["sizes"][measure]
    if measure == "tail_less_head":
        return run.replicates("macro_f1_harmonic_tail", "test") - run.replicates(
            "macro_f1_harmonic_head", "test"
        )
    return run.replicates(measure, "test")


def replicates(runs: Sequence[Summary], measure: str) -> np.ndarray:
    """(seeds, 1 + groups) for `paired_interval`. A measure that is not a metric varies only with the seed."""
    return np.array([np.broadcast_to(_of_one(run, measure), 1 + GROUPS) for run in runs], float)
