"""The two baselines that any model has to beat."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from data_prep.corpus import Corpus
from data_prep.text.preprocessor import UNKNOWN, EncodedNote
from data_prep.text.section_types import word_counts
from lib.coders.base import Coder, TokenWeights, Weights
from lib.models.network import prior_log_odds
from lib.training.criteria import dev_score
from lib.training.loop import Epoch

RIDGE_PENALTIES = (0.03, 0.1, 0.3, 1.0)
MOST_FEATURES = 20_000  # Ridge regression's work grows with the cube of this, on a large corpus.


class FrequencyCoder(Coder):
    """Gives every note the same scores: how common each code is in training."""

    def fit(
        self,
        corpus: Corpus,
        training: Sequence[EncodedNote],
        dev: Sequence[EncodedNote],
        checkpoint: Path | None,
    ) -> list[Epoch]:
        return []

    def score_notes(self, notes: Sequence[EncodedNote], precision: str = "float32") -> np.ndarray:
        prior = prior_log_odds(np.array(self.labels.counts[0]), self.labels.documents)
        return np.tile(prior.astype(np.float32), (len(notes), 1))

    def token_weights(self, notes: Sequence[EncodedNote], columns: Sequence[np.ndarray]) -> TokenWeights:
        for place, (note, chosen) in enumerate(zip(notes, columns, strict=True)):
            yield place, np.zeros((1, len(chosen), len(note.words)))

    def weights(self) -> Weights:
        return {}

    def restore(self, weights: Weights) -> None:
        """The label counts are all there is."""


class TfidfCoder(Coder):
    """Ridge regression on TF-IDF. Dev chooses the penalty, and the one slope and offset that make logits."""

    def fit(
        self,
        corpus: Corpus,
        training: Sequence[EncodedNote],
        dev: Sequence[EncodedNote],
        checkpoint: Path | None,
    ) -> list[Epoch]:
        from sklearn.linear_model import LogisticRegression, Ridge

        notes_with = np.bincount(self._counts(training).indices, minlength=len(self.preprocessor.words))
        notes_with[UNKNOWN] = 0
        self.words = np.sort(
            np.argsort(-notes_with, kind="stable")[: np.clip(np.count_nonzero(notes_with), 1, MOST_FEATURES)]
        )
        self.idf = (1 + np.log((1 + len(training)) / (1 + notes_with[self.words]))).astype(np.float32)
        targets = self.labels.targets(corpus.split("train")).toarray()
        self.bias = targets.mean(axis=0)
        targets -= self.bias
        features, dev_features = self._features(training), self._features(dev)
        dev_gold = self.labels.gold(corpus.split("dev"))
        ridges = (Ridge(penalty, fit_intercept=False, solver="cholesky") for penalty in RIDGE_PENALTIES)
        trials = (ridge.fit(features, targets).coef_.reshape(len(self.bias), -1).T for ridge in ridges)
        best = max(trials, key=lambda each: dev_score("map", dev_features @ each + self.bias, dev_gold))
        self.coefficients = np.ascontiguousarray(best, np.float32)

        gold = dev_gold.present[:, : len(self.bias)].ravel()
        if gold.any() and not gold.all():
            platt = LogisticRegression().fit(self.score_notes(dev).reshape(-1, 1), gold)
            slope = np.float32(max(platt.coef_.item(), 1))  # Never turn the ranking round.
            self.coefficients *= slope
            self.bias = slope * self.bias + np.float32(platt.intercept_.item())
        return []

    def fits_vocabulary(self) -> bool:
        return self.words.max() < len(self.preprocessor.words)

    def _counts(self, notes: Sequence[EncodedNote]) -> csr_array:
        return word_counts([note.words for note in notes], len(self.preprocessor.words))

    def _features(self, notes: Sequence[EncodedNote]) -> csr_array:
        from sklearn.preprocessing import normalize

        features = self._counts(notes)[:, self.words]
        features.data = (1 + np.log(features.data)) * self.idf[features.indices]
        return normalize(features)

    def score_notes(self, notes: Sequence[EncodedNote], precision: str = "float32") -> np.ndarray:
        return self._features(notes) @ self.coefficients + self.bias

    def token_weights(self, notes: Sequence[EncodedNote], columns: Sequence[np.ndarray]) -> TokenWeights:
        """What each word adds to a code's score, where that is positive."""
        for place, (note, chosen) in enumerate(zip(notes, columns, strict=True)):
            features = self._features([note])
            added = np.zeros((len(self.preprocessor.words), len(chosen)), np.float32)
            added[self.words[features.indices]] = (
                features.data[:, None] * self.coefficients[np.ix_(features.indices, chosen)]
            )
            yield place, added[note.words].clip(min=0).T[None]

    def weights(self) -> Weights:
        return {"words": self.words, "idf": self.idf, "coefficients": self.coefficients, "bias": self.bias}

    def restore(self, weights: Weights) -> None:
        self.words, self.idf = weights["words"], weights["idf"]
        self.coefficients, self.bias = weights["coefficients"], weights["bias"]
