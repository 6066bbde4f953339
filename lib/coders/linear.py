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
from lib.nn.loss import prior_log_odds
from lib.settings import Settings
from lib.training.criteria import dev_score

RIDGE_PENALTIES = (0.03, 0.1, 0.3, 1.0)
MOST_FEATURES = 20_000  # Ridge regression's work grows with the cube of this, on a large corpus.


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

    name, label, colour, version = "tfidf", "TF-IDF", "#000000", 1
    Settings = TfidfSettings
    paper = {"max_tokens": 4500}

    def fit(self, corpus: Corpus, training: Encoded, dev: Encoded, checkpoint: Path | None) -> Fitted:
        from sklearn.linear_model import LogisticRegression, Ridge

        notes_with = np.bincount(self._counts(training).indices, minlength=len(self.preprocessor.words))
        notes_with[UNKNOWN] = 0
        self.words = np.sort(
            np.argsort(-notes_with, kind="stable")[: np.clip(np.count_nonzero(notes_with), 1, MOST_FEATURES)]
        )
        self.tfidf = _weighting().fit(self._counts(training)[:, self.words])
        targets = self.labels.targets(corpus.split("train")).toarray()
        self.bias = targets.mean(axis=0)
        targets -= self.bias
        features, dev_features = self._features(training), self._features(dev)
        dev_gold = self.labels.gold(corpus.split("dev"))
        ridges = (Ridge(penalty, fit_intercept=False, solver="cholesky") for penalty in RIDGE_PENALTIES)
        trials = (ridge.fit(features, targets).coef_.reshape(len(self.bias), -1).T for ridge in ridges)
        best = max(
            trials,
            key=lambda coefficients: dev_score("map", dev_features @ coefficients + self.bias, dev_gold),
        )
        self.coefficients = np.ascontiguousarray(best, np.float32)

        gold = dev_gold.present[:, : len(self.bias)].ravel()
        if gold.any() and not gold.all():
            platt = LogisticRegression().fit(self.score_notes(dev).reshape(-1, 1), gold)
            slope = np.float32(max(platt.coef_.item(), 1))  # Never turn the ranking round.
            self.coefficients *= slope
            self.bias = slope * self.bias + np.float32(platt.intercept_.item())
        return Fitted()

    def fits_vocabulary(self) -> bool:
        return self.words.max() < len(self.preprocessor.words)

    def _counts(self, notes: Encoded) -> csr_array:
        return word_counts([note.words for note in notes], len(self.preprocessor.words))

    def _features(self, notes: Encoded) -> csr_array:
        return self.tfidf.transform(self._counts(notes)[:, self.words])

    def score_notes(self, notes: Encoded, precision: str = "float32") -> np.ndarray:
        return self._features(notes) @ self.coefficients + self.bias

    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        """What each word adds to a code's score, where that is positive."""
        for place, (note, chosen) in enumerate(zip(notes, columns, strict=True)):
            features = self._features([note])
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
