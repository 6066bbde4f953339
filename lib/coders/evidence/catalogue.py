"""Which of a code system's codes coders are likely to use, before any note is read."""

import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from data_prep.codes import CodeSystem
from data_prep.codes.tabled import OTHER
from data_prep.corpus import Corpus

MOST_UNSEEN_CODES = 20_000


def traits(codes: Sequence[str], titles: Iterable[Sequence[str]] | None = None) -> csr_array:
    """(codes, hashed traits): each code's length, prefixes and characters, and its title's words."""
    from sklearn.feature_extraction import FeatureHasher

    def of(code: str, title: Sequence[str]) -> list[str]:
        size = len(code)
        return [
            *(f"prefix {code[:end]}" for end in range(1, min(size, 6))),
            *(f"{character} at {place} of {size}" for place, character in enumerate(code)),
            f"{code[0]} ends in {code[3:]}",
            f"{code[:2]} has {size}",
            f"ends in {code[-1]}",
            *set(title),
        ]

    return FeatureHasher(1 << 17, input_type="string").transform(map(of, codes, titles or [()] * len(codes)))


def odds_of_use(features: csr_array, used: np.ndarray) -> np.ndarray:
    """(codes,) log-odds that a code like this one is ever used."""
    from sklearn.linear_model import LogisticRegression

    if used.all() or not used.any():
        return np.zeros(len(used), np.float32)
    # scikit-learn 1.12 will drop this solver. Another would choose other codes, and so change the stored scores.
    model = LogisticRegression(alpha=5, solver="liblinear", dual=True, tol=0.1, random_state=0)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return model.fit(features, used).decision_function(features).astype(np.float32)


def likely_codes(corpus: Corpus) -> list[str]:
    """The codes of the system that are most like those of the training notes. MIMIC's label set is fixed."""
    if corpus.kind == "mimic":
        return list(corpus.labels)
    codes = corpus.system.catalogue()
    if len(codes) <= MOST_UNSEEN_CODES:
        return codes
    return _likeliest(corpus.system, frozenset(corpus.training_counts))


@lru_cache(maxsize=1)
def _likeliest(system: CodeSystem, used: frozenset[str]) -> list[str]:
    codes = system.catalogue()
    # An ICD code's characters show its place in the tree. Those of another system may mean nothing.
    places = [system.lineage(code)[1:] for code in codes] if system.name == OTHER else None
    odds = odds_of_use(traits(codes, places), np.array([code in used for code in codes]))
    return [codes[place] for place in np.argsort(-odds, kind="stable")[:MOST_UNSEEN_CODES]]
