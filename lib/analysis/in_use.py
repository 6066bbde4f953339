"""What a coder would be like to work with: its official scores, its evidence, and how far to trust its scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from data_prep.corpus import Corpus, Document, Span
from lib.metrics.counts import Counts, ratio
from lib.runs import Run

SLACK = 10  # CodiEsp-X allows this many more characters on each side.
PRECISIONS, SUGGESTED = (0.9, 0.95), 10
BIN_EDGES = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.01)


def span_is_right(span: Span, document: Document, code: str) -> bool:
    """CodiEsp-X's rule. A broken phrase runs from its first start to its last end."""
    marked = (mark.spans for mark in document.evidence if mark.code == code)
    return any(
        0 <= min(spans)[0] - span[0] <= SLACK and 0 <= span[1] - max(spans)[1] <= SLACK for spans in marked
    )


def span_scores(run: Run, documents: Sequence[Document], assigned: np.ndarray) -> dict[str, float]:
    """An assigned code counts only if its first span is right. `of_right_codes` is that share of the gold ones."""
    columns = [
        [column for column in np.flatnonzero(row).tolist() if run.labels.codes[column] in document.codes]
        for document, row in zip(documents, assigned, strict=True)
    ]
    evidence = run.coder.evidence(run.coder.encode(document.text for document in documents), columns)
    right = sum(
        bool(spans) and span_is_right(spans[0], document, run.labels.codes[column])
        for document, chosen, found in zip(documents, columns, evidence, strict=True)
        for column, spans in zip(chosen, found, strict=True)
    )
    coded = sum(map(len, columns))
    counts = Counts(
        *np.array([[right], [assigned.sum()], [sum(len(document.codes) for document in documents)]])
    )
    return counts.micro()._asdict() | {"of_right_codes": float(ratio(right, coded))}


def calibration(scores: np.ndarray, gold: np.ndarray) -> dict[str, Any]:
    """For bins of the score from 0.02 up: the mean score, the share that is gold, and the pairs.

    `error` is their mean gap. Lower scores are left out, because their millions of easy pairs would hide any gap.
    """
    bins = np.digitize(chances := expit(scores), BIN_EDGES)
    pairs, said, right = (
        np.bincount(bins.ravel(), values, len(BIN_EDGES))[1:]
        for values in (None, chances.ravel(), gold.ravel())
    )
    return {
        "score": (said[pairs > 0] / pairs[pairs > 0]).tolist(),
        "gold": (right[pairs > 0] / pairs[pairs > 0]).tolist(),
        "pairs": pairs[pairs > 0].tolist(),
        "error": float(ratio(float(np.abs(said - right).sum()), float(pairs.sum()))),
    }


def threshold_for_precision(scores: np.ndarray, gold: np.ndarray, precision: float) -> float:
    """The lowest threshold that reaches a precision; infinity if none does."""
    right, every = np.sort(scores[gold & np.isfinite(scores)]), np.sort(scores, axis=None)
    reached = len(right) - right.searchsorted(right) >= precision * (len(every) - every.searchsorted(right))
    return float(right[reached].min(initial=np.inf))


def automation(scores: np.ndarray, gold: np.ndarray, threshold: float) -> dict[str, float]:
    """Shares of the gold codes: assigned with no check, among the ten next suggestions, and left to be found."""
    automatic = scores >= threshold
    rest = np.where(automatic, -np.inf, scores)
    best = np.argsort(-rest, axis=1, kind="stable")[:, :SUGGESTED]
    offered = np.take_along_axis(gold & np.isfinite(rest), best, axis=1).sum() / gold.sum()
    precision, recall, _ = Counts.of(automatic, gold).micro()
    return {"precision": precision, "automatic": recall, "suggested": offered, "left": 1 - recall - offered}


def in_use(run: Run, corpus: Corpus, split: str) -> dict[str, Any]:
    """All of the above on one split. The thresholds come from dev."""
    documents, dev = corpus.split(split), run.labels.gold(corpus.split("dev"))
    gold, scores = run.labels.gold(documents), run.scores(split)
    thresholds = (
        threshold_for_precision(dev.widen(run.scores("dev")), dev.present, wanted) for wanted in PRECISIONS
    )
    return {
        "spans": span_scores(run, documents, scores >= run.threshold)
        if any(document.evidence for document in documents)
        else None,
        "calibration": calibration(gold.widen(scores), gold.present),
        "automation": {
            f"{precision:.0%}": automation(gold.widen(scores), gold.present, threshold)
            for precision, threshold in zip(PRECISIONS, thresholds, strict=True)
        },
    }
