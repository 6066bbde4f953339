"""For any code, the notes where a model most disagrees with the coder: the review queue that Falis proposes."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from data_prep.corpus import Corpus
from data_prep.errors import UserError

FOLDS, FEWEST_NOTES, MOST_FEATURES, MOST_FITTING_NOTES = 5, 10, 50_000, 10_000


def has_code(corpus: Corpus, code: str) -> np.ndarray:
    return np.array([code in document.codes for document in corpus.documents])


def can_rank(corpus: Corpus, coded: np.ndarray, margin: int = 1) -> bool:
    fitted = coded[[document.split != "test" for document in corpus.documents]]
    return min(fitted.sum(), (~fitted).sum()) >= margin * FEWEST_NOTES


@lru_cache(maxsize=1)
def _words_and_pairs(corpus: Corpus) -> csr_array:
    """(notes, features) ones and zeros. They take longer than the models, and serve for every code."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    fitted = [document.text for document in corpus.documents if document.split != "test"]
    vectoriser = TfidfVectorizer(
        ngram_range=(1, 2), binary=True, norm=None, use_idf=False, max_features=MOST_FEATURES
    )
    vectoriser.fit(fitted[:: -(-len(fitted) // MOST_FITTING_NOTES)])
    return vectoriser.transform(document.text for document in corpus.documents)


def out_of_fold_chances(corpus: Corpus, coded: np.ndarray) -> np.ndarray:
    """Each note's chance of having a code, from models that saw no note of that patient and no test note."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedGroupKFold

    if not can_rank(corpus, coded):
        raise UserError(
            f"A review queue needs {FEWEST_NOTES} train or dev notes with the code, and as many without it."
        )
    features, patients = _words_and_pairs(corpus), [document.patient_id for document in corpus.documents]
    held_out = np.array([document.split == "test" for document in corpus.documents])
    rows, chances = np.flatnonzero(~held_out), np.zeros(len(held_out))
    for fit, rest in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(
        rows, coded[rows], np.array(patients)[rows]
    ):
        if len(set(coded[rows[fit]])) < 2:
            raise UserError("A review queue needs notes with and without the code from several patients.")
        # A code rests on a few phrases, which is what an L1 penalty looks for.
        model = LogisticRegression(l1_ratio=1, alpha=2, solver="newton-cd", random_state=0)
        predicted = model.fit(features[rows[fit]], coded[rows[fit]]).predict_proba(features)[:, 1]
        chances[rows[rest]] = predicted[rows[rest]]
        chances[held_out] += predicted[held_out] / FOLDS
    return chances


def review_queue(corpus: Corpus, coded: np.ndarray) -> pd.DataFrame:
    """Every note, most doubtful first. The index is its place in the corpus."""
    chances = out_of_fold_chances(corpus, coded)
    notes = pd.DataFrame(
        {"doc_id": [document.doc_id for document in corpus.documents], "coded": coded, "chance": chances}
    )
    return notes.iloc[np.argsort(-np.abs(coded - chances), kind="stable")]


def precision_on(queue: pd.DataFrame, errors: np.ndarray) -> dict[str, float]:
    """The share of known errors in a queue as long as there are errors, and in a random one."""
    count = int(errors.sum())
    return {
        "Errors": count,
        "Precision": float(errors[queue.index[:count]].mean()),
        "By chance": float(errors.mean()),
    }


def planted_precision(corpus: Corpus, code: str, share: float = 0.1) -> dict[str, float]:
    """Take the code from a share of its notes, give it to as many others, and see what the queue finds."""
    generator, coded = np.random.default_rng(0), has_code(corpus, code)
    errors = np.zeros(len(coded), bool)
    for side in (coded, ~coded):
        errors[
            generator.permutation(np.flatnonzero(side))[
                : max(1, round(share * min(coded.sum(), (~coded).sum())))
            ]
        ] = True
    return precision_on(review_queue(corpus, coded ^ errors), errors)
