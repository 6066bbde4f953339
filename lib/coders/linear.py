"""The two baselines that any model has to beat."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from data_prep.corpus import Corpus
from data_prep.text.preprocessor import UNKNOWN
from data_prep.text.section_types import word_counts
from data_prep.text.settings import TokenStyle
from lib.coders.base import Coder, Encoded, Fitted, TokenWeights, Weights
from lib.coders.ridge import fit_ridge
from lib.metrics.report import Gold
from lib.nn.loss import prior_log_odds
from lib.settings import Settings

MOST_FEATURES = 20_000  # A run holds a coefficient for each of these words and each code.


class FrequencyCoder(Coder):
    """Gives every note the same scores: how common each code is in training."""

    name, label, colour, version = "frequency", "Frequency", "#767676", 1

    def fit(self, corpus: Corpus, training: Encoded, dev: Encoded, checkpoint: Path | None) -> Fitted:
        return Fitted()

    def score_notes(self, notes: Encoded, precision: str = "float32") -> np.ndarray:
        prior = prior_log_odds(np.array(self.labels.counts[0]), self.labels.documents)
        return np.tile(prior.astype(np.float32), (len(notes), 1))

    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        for place, (note, chosen) in enumerate(zip(notes, columns, strict=True)):
            yield place, np.zeros((1, len(chosen), len(note.words)))

    def weights(self) -> Weights:
        return {}

    def restore(self, weights: Weights) -> None:
        """The label counts are all there is."""


def _weighting() -> Any:
    # It is slow to import, and networks do without.
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer(sublinear_tf=True)


class TfidfSettings(Settings):
    """
    Attributes:
        tokens: `plain` words, or `spacy`'s tokens.
        lemmas: Replace spaCy's tokens by their lemmas.
    """

    tokens: TokenStyle = "plain"
    lemmas: bool = False

    def conflicts(self) -> dict[str, bool]:
        return {"lemmas=true needs tokens=spacy.": self.lemmas and self.tokens != "spacy"}


class TfidfCoder(Coder):
    """Ridge regression on TF-IDF. Dev chooses the penalty, and the one slope and offset that make logits."""

    name, label, colour, version = "tfidf", "TF-IDF", "#000000", 2
    Settings = TfidfSettings
    paper = {"max_tokens": 4500}

    def problem(
        self, corpus: Corpus, training: Encoded, dev: Encoded
    ) -> tuple[csr_array, csr_array, csr_array, Gold]:
        """Fit the words' weights. Returns the training notes' features and codes, and then the dev notes'."""
        counts = self._counts(training)
        notes_with = np.bincount(counts.indices, minlength=len(self.preprocessor.words))
        notes_with[UNKNOWN] = 0
        size = np.clip(np.count_nonzero(notes_with), 1, MOST_FEATURES)
        self.words = np.sort(np.argsort(-notes_with, kind="stable")[:size])
        self.tfidf = _weighting().fit(counts[:, self.words])
        targets, gold = self.labels.targets(corpus.split("train")), self.labels.gold(corpus.split("dev"))
        return self.features(training), targets, self.features(dev), gold

    def fit(self, corpus: Corpus, training: Encoded, dev: Encoded, checkpoint: Path | None) -> Fitted:
        self.coefficients, self.bias = fit_ridge(*self.problem(corpus, training, dev))
        return Fitted()

    def fits_vocabulary(self) -> bool:
        return int(self.words.max()) < len(self.preprocessor.words)

    def _counts(self, notes: Encoded) -> csr_array:
        return word_counts([note.words for note in notes], len(self.preprocessor.words))

    def features(self, notes: Encoded) -> csr_array:
        return csr_array(self.tfidf.transform(self._counts(notes)[:, self.words]))

    def score_notes(self, notes: Encoded, precision: str = "float32") -> np.ndarray:
        return self.features(notes) @ self.coefficients + self.bias

    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        """What each word adds to a code's score, where that is positive."""
        for place, (note, chosen) in enumerate(zip(notes, columns, strict=True)):
            features = self.features([note])
            added = np.zeros((len(self.preprocessor.words), len(chosen)), np.float32)
            added[self.words[features.indices]] = (
                features.data[:, None] * self.coefficients[np.ix_(features.indices, chosen)]
            )
            yield place, added[note.words].clip(min=0).T[None]

    def weights(self) -> Weights:
        return {
            "words": self.words,
            "idf": self.tfidf.idf_,
            "coefficients": self.coefficients,
            "bias": self.bias,
        }

    def restore(self, weights: Weights) -> None:
        self.words, self.tfidf = weights["words"], _weighting()
        self.tfidf.idf_ = weights["idf"]
        self.coefficients, self.bias = weights["coefficients"], weights["bias"]
