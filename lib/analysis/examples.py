"""Picking something to show by a stated rule, and tracing a threshold."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import logit

from data_prep.corpus import Corpus, Document
from lib.metrics.counts import Counts
from lib.metrics.report import Gold

if TYPE_CHECKING:
    from lib.runs import Run


def typical_note(corpus: Corpus, split: str = "train") -> Document:
    """The split's note of median length."""
    documents = sorted(corpus.split(split), key=lambda document: len(document.text))
    return documents[len(documents) // 2]


def surest_code(run: "Run", document: Document) -> str:
    """The note's gold code that the run scores highest; failing any, its best code."""
    scores = dict(zip(run.labels.codes, run.coder.scores([document.text])[0], strict=True))
    return max([code for code in document.codes if code in scores] or scores, key=scores.__getitem__)


def threshold_curve(scores: np.ndarray, gold: Gold) -> pd.DataFrame:
    """Micro precision, recall and F1 by threshold."""
    scores, probabilities = gold.widen(scores), np.linspace(0.02, 0.98, 49)
    rows = [Counts.of(scores >= logit(probability), gold.present).micro() for probability in probabilities]
    return pd.DataFrame(rows, probabilities, ["Precision", "Recall", "Micro-F1"])
