"""Our ridge regression against Omikuji, a fast tool for many labels, on the same TF-IDF features."""

import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from data_prep.corpus import Corpus
from lib.metrics.report import Gold

if TYPE_CHECKING:
    from lib.coders.linear import TfidfCoder

# With its default of 10 branches in the beam, Omikuji scores only some codes, which would lower its MAP.
BEAM, LISTED = 100, 1000


class LinearProblem(NamedTuple):
    features: csr_array
    targets: csr_array
    dev: csr_array
    gold: Gold


def tfidf_coder(corpus: Corpus, same_tokens: bool = False) -> "TfidfCoder":
    """Not yet trained."""
    from data_prep.text.preprocessor import preprocessor_for
    from lib.coders.labels import Labels
    from lib.coders.linear import TfidfCoder
    from lib.recipes import settings_for

    settings = settings_for("tfidf", corpus, same_tokens=same_tokens)
    return TfidfCoder(settings, Labels.of(corpus), preprocessor_for(corpus, settings))


def linear_problem(corpus: Corpus, coder: "TfidfCoder") -> LinearProblem:
    training, dev = (coder.encode([note.text for note in corpus.split(name)]) for name in ("train", "dev"))
    return LinearProblem(*coder.problem(corpus, training, dev))


def _ours(problem: LinearProblem) -> tuple[float, np.ndarray]:
    """The time includes choosing the penalty on dev, which Omikuji does not do."""
    from lib.coders.ridge import fit_ridge

    start = time.perf_counter()
    coefficients, bias = fit_ridge(*problem)
    return time.perf_counter() - start, problem.dev @ coefficients + bias


def train_omikuji(problem: LinearProblem) -> tuple[float, Any]:
    """Its time and its model. It has Bonsai's settings, wide and shallow trees, and reads only from a file."""
    import omikuji
    from sklearn.datasets import dump_svmlight_file

    settings = omikuji.Model.default_hyper_param()
    settings.cluster_balanced, settings.cluster_k, settings.max_depth = False, 100, 3
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "train.txt")).open("wb") as file:
            file.write("{} {} {}\n".format(*problem.features.shape, problem.targets.shape[1]).encode())
            dump_svmlight_file(problem.features, problem.targets, file, multilabel=True)
        start = time.perf_counter()
        model = omikuji.Model.train_on_data(str(path), settings)
        return time.perf_counter() - start, model


def omikuji_scores(model: Any, features: csr_array, codes: int) -> np.ndarray:
    """(notes, codes) scores from 0 to 1. A code that it does not list has 0."""
    scores = np.zeros((features.shape[0], codes), np.float32)
    for row, note in zip(scores, features, strict=True):
        words = list(zip(note.indices.tolist(), note.data.tolist(), strict=True))
        for code, score in model.predict(words, beam_size=BEAM, top_k=LISTED):
            row[code] = score
    return scores


def _omikuji(problem: LinearProblem) -> tuple[float, np.ndarray]:
    seconds, model = train_omikuji(problem)
    return seconds, omikuji_scores(model, problem.dev, problem.targets.shape[1])


def linear_rate(side: str, problem: LinearProblem) -> dict[str, float]:
    """It does not use `dev_score`, which would load torch and so add to the memory that is measured."""
    from lib.metrics.ranking import gold_ranks, mean_average_precision

    seconds, scores = (_ours if side == "ours" else _omikuji)(problem)
    dev_map = mean_average_precision(gold_ranks(problem.gold.widen(scores), problem.gold.present))
    return {"notes_per_second": problem.features.shape[0] / seconds, "dev_map": dev_map}
