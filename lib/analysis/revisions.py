"""Falis 5.2: scoring the same predictions under an older edition of the codes."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from data_prep.codes.revisions import fy2008_codes, map_back
from data_prep.corpus import Corpus
from data_prep.simulator.catalogue import SPLIT_FROM
from lib.coders.labels import Labels
from lib.metrics.report import full_report
from lib.metrics.thresholds import tune_threshold
from lib.runs import Run


def fy2008_mapping(corpus: Corpus) -> dict[str, str | None]:
    """The corpus's codes that FY2008 lacks. The simulator gives the splits that it planted, with no download."""
    codes = sorted({code for document in corpus.documents for code in document.codes})
    if corpus.kind == "simulated":
        return {code: SPLIT_FROM[code] for code in codes if code in SPLIT_FROM}
    return map_back(codes, fy2008_codes())


def merged_scores(
    scores: np.ndarray, codes: list[str], mapping: Mapping[str, str | None], merged: list[str]
) -> np.ndarray:
    """(notes, merged) logits. A note has at most one edition's form of a code, so their probabilities add."""
    column = {code: index for index, code in enumerate(merged)}
    sources: list[list[int]] = [[] for _ in merged]
    for index, code in enumerate(codes):
        if (target := mapping.get(code) or code) in column:
            sources[column[target]].append(index)
    result = scores[:, [columns[0] for columns in sources]]
    for index, columns in enumerate(sources):
        if len(columns) > 1:
            result[:, index] = logit(
                expit(scores[:, columns].astype(float)).sum(axis=1).clip(1e-12, 1 - 1e-12)
            )
    return result


def rescore(
    run: Run, corpus: Corpus, mapping: Mapping[str, str | None], mask: bool, split: str = "dev"
) -> dict[str, float]:
    """Every metric with codes mapped back, and the threshold tuned on dev again.

    Args:
        mask: Leave out codes that can't be mapped, from both gold and predictions.
    """
    older = corpus.recoded(mapping, mask)
    labels = Labels.of(older)
    scores = {
        name: merged_scores(run.scores(name), run.labels.codes, mapping, labels.codes)
        for name in {"dev", split}
    }
    dev = labels.gold(older.split("dev"))
    threshold = tune_threshold(scores["dev"], dev)
    return full_report(scores[split], labels.gold(older.split(split)), threshold)
