"""The interface of every coder, neural or not."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from data_prep.corpus import Corpus, Span
from data_prep.errors import UserError, check_choice
from data_prep.progress import progress
from data_prep.text.preprocessor import EncodedNote, Preprocessor
from data_prep.text.tidy import Tidied
from lib.coders.labels import Labels
from lib.settings import Card
from lib.training.loop import Epoch

Encoded = Sequence[EncodedNote]
Weights = dict[str, np.ndarray]
TokenWeights = Iterator[tuple[int, np.ndarray]]
EVIDENCE_TOKENS, EVIDENCE_SHARE = 5, 0.25


def evidence_spans(spans: np.ndarray, weights: np.ndarray) -> list[Span]:
    """The few tokens with at least a quarter of the top weight, strongest first, neighbours joined."""
    strongest = np.argsort(-weights, kind="stable")[:EVIDENCE_TOKENS]
    tokens = np.sort(strongest[weights[strongest] > EVIDENCE_SHARE * weights.max()])
    phrases = np.split(tokens, np.flatnonzero((np.diff(tokens) > 1) | (np.diff(spans[tokens, 0]) < 0)) + 1)
    ranked = sorted(filter(len, phrases), key=lambda phrase: -weights[phrase].sum())
    return [(int(spans[phrase[0], 0]), int(spans[phrase[-1], 1])) for phrase in ranked]


class Explanation(NamedTuple):
    """(N, 2) character spans of a note's tokens, and their (levels, codes, N) weights for some codes."""

    spans: np.ndarray
    weights: np.ndarray


class Fitted(NamedTuple):
    """What `fit` reports.

    Attributes:
        dev_scores: From a coder that learned from dev too, its (notes, L) logits as if each dev note were new.
    """

    history: Sequence[Epoch] = ()
    dev_scores: np.ndarray | None = None


class Coder(Card, ABC):
    """A coder is ready after either `fit` or `restore`."""

    def __init__(self, settings: Any, labels: Labels, preprocessor: Preprocessor) -> None:
        self.settings, self.labels, self.preprocessor = settings, labels, preprocessor

    @staticmethod
    def settled(corpus: Corpus, settings: Any) -> Any:
        """The settings with all filled in that was left open, so that they decide a run's result."""
        return settings

    @staticmethod
    def labels_for(corpus: Corpus, settings: Any) -> Labels:
        """The codes that such a coder gives."""
        return Labels.of(corpus, settings.seed if getattr(settings, "random_ontology", False) else None)

    def encode(self, texts: Iterable[str]) -> list[EncodedNote]:
        return [
            self.preprocessor.encode(text, self.settings.max_tokens) for text in progress(texts, "Tokens")
        ]

    def scores(self, texts: Sequence[str], precision: str = "float32") -> np.ndarray:
        """(notes, L) logits. In `bfloat16` a network is faster, and right to about two digits."""
        check_choice(precision, ("float32", "bfloat16"), "precision")
        if isinstance(texts, str):
            raise UserError("Give a list of notes, even for one note.")
        return self.score_notes(self.encode(Tidied(text).text for text in texts), precision)

    def explain(self, text: str, codes: Sequence[str]) -> Explanation:
        """How much each token counts towards each of the given codes."""
        return self.explain_all([text], [codes])[0]

    def explain_all(self, texts: Sequence[str], codes: Sequence[Sequence[str]]) -> list[Explanation]:
        """The same for several notes, each with its own codes. A network reads them in batches."""
        if isinstance(texts, str) or len(texts) != len(codes):
            raise UserError("Give a list of notes, and a list of codes for each of them.")
        if unknown := [code for note_codes in codes for code in note_codes if code not in self.labels.column]:
            raise UserError(
                f"This coder does not give {', '.join(map(repr, unknown))}. Codes are dotted text."
            )
        tidied = [Tidied(text) for text in texts]
        notes = self.encode(note.text for note in tidied)
        weights = dict(
            self._weights_as_asked(
                notes, [[self.labels.column[code] for code in note_codes] for note_codes in codes]
            )
        )
        return [
            Explanation(
                tidied[place].as_given(note.spans), weights.get(place, np.empty((1, 0, len(note.words))))
            )
            for place, note in enumerate(notes)
        ]

    def evidence(self, notes: Encoded, columns: Sequence[Sequence[int]]) -> list[list[list[Span]]]:
        """For each note and each of its label columns, the characters that the code rests on, strongest first."""
        found = {
            place: [evidence_spans(notes[place].spans, row) for row in weights[0]]
            for place, weights in self._weights_as_asked(notes, columns)
        }
        return [found.get(place, []) for place in range(len(notes))]

    def _weights_as_asked(self, notes: Encoded, columns: Sequence[Sequence[int]]) -> TokenWeights:
        """`token_weights` for columns in any order. A note with none is passed over."""
        asked = [place for place, own in enumerate(columns) if own]
        distinct = [np.unique(columns[place], return_inverse=True) for place in asked]
        for row, weights in self.token_weights(
            [notes[place] for place in asked], [chosen for chosen, _ in distinct]
        ):
            yield asked[row], weights[:, distinct[row][1]]

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    def fits_vocabulary(self) -> bool:
        """Whether restored weights can have been trained with the preprocessor's words."""
        return True

    def sizes(self) -> dict[str, int]:
        """The numbers of attention `heads` and of learned `parameters`."""
        return {"heads": 0, "parameters": sum(array.size for array in self.weights().values())}

    @abstractmethod
    def fit(self, corpus: Corpus, training: Encoded, dev: Encoded, checkpoint: Path | None) -> Fitted:
        """Learn from the corpus's encoded training notes, and choose on its dev notes."""

    @abstractmethod
    def score_notes(self, notes: Encoded, precision: str = "float32") -> np.ndarray: ...

    @abstractmethod
    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        """In any order, each note's place and its (levels, codes, N) weights for sorted, distinct label columns."""

    @abstractmethod
    def weights(self) -> Weights: ...

    @abstractmethod
    def restore(self, weights: Weights) -> None: ...
