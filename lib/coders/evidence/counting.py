"""A second opinion, from counting words. Matching finds what a note names, and counting finds what it is about."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np
from scipy.sparse import csr_array

from lib.coders.evidence.companions import Companions
from lib.coders.evidence.features import names_as_array, names_in
from lib.coders.evidence.lexicon import incidence
from lib.coders.evidence.words import Example, NoteWords, spacing
from lib.coders.ridge import Ridge

MOST_TERMS, PENALTY = 40_000, 0.5
WORDS_FOR_TERMS = 2_000_000
SHORTEST_PAIRED = 4  # Letters. A pair with "of" in it says no more than its other word.
LEVELS = 127  # Coefficients are kept as whole numbers up to this, in a quarter of the room.


def terms(note: NoteWords) -> list[str]:
    """What is counted: stems, pairs of neighbours, and the first sentence's stems again, as it often is a title."""
    pairs = [
        f"{first} {second}"
        for first, second in pairwise(note.stems)
        if len(first) >= SHORTEST_PAIRED and len(second) >= SHORTEST_PAIRED
    ]
    first_sentence = note.stems[: note.passages.searchsorted(1)]
    return [*note.stems, *pairs, *(f"^{stem}" for stem in first_sentence)]


@dataclass(frozen=True, repr=False)
class Vocabulary:
    """V terms, and their (V,) inverse document frequencies."""

    terms: Sequence[str]
    rarity: np.ndarray

    @classmethod
    def of(cls, notes: Sequence[NoteWords]) -> "Vocabulary":
        counts: Counter[str] = Counter()
        for note in notes:
            counts.update(dict.fromkeys(terms(note)).keys())
        kept = [term for term, count in counts.most_common(MOST_TERMS) if count > 1] or [""]
        notes_with = np.array([counts[term] for term in kept])
        return cls(kept, (1 + np.log((1 + len(notes)) / (1 + notes_with))).astype(np.float32))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def weighted(self, note: NoteWords) -> tuple[np.ndarray, np.ndarray]:
        """The ids of a note's distinct known terms, and their TF-IDF, which has length 1."""
        ids, counts = np.unique(
            np.fromiter(map(self.ids.get, terms(note), repeat(-1)), int), return_counts=True
        )
        ids, counts = ids[ids >= 0], counts[ids >= 0]
        weights = (1 + np.log(counts, dtype=np.float32)) * self.rarity[ids]
        return ids.astype(np.int32), weights / (np.linalg.norm(weights) or 1)

    def table(self, notes: Sequence[NoteWords]) -> csr_array:
        """(notes, V)."""
        ids, weights = zip(*map(self.weighted, notes), strict=True)
        ends = np.cumsum([0, *map(len, ids)])
        return csr_array((np.concatenate(weights), np.concatenate(ids), ends), (len(notes), len(self.terms)))


@dataclass(frozen=True, repr=False)
class Counting:
    """Ridge regression from a note's terms to the T labels that training notes have.

    Attributes:
        trained: (T,) label columns.
        coefficients: (V, T), in units of `scales`.
        scales, means: (T,).
    """

    vocabulary: Vocabulary
    companions: Companions
    trained: np.ndarray
    coefficients: np.ndarray
    scales: np.ndarray
    means: np.ndarray

    def arrays(self) -> dict[str, np.ndarray]:
        own = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        of_terms = {"terms": names_as_array(self.vocabulary.terms), "rarity": self.vocabulary.rarity}
        return own | of_terms | self.companions.arrays()

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Counting":
        own = (arrays[name] for name in ("trained", "coefficients", "scales", "means"))
        return cls(
            Vocabulary(names_in(arrays["terms"]), arrays["rarity"]), Companions.from_arrays(arrays), *own
        )

    def scores(self, note: NoteWords) -> np.ndarray:
        """(T,) rough chances. They can lie below 0 or above 1."""
        ids, weights = self.vocabulary.weighted(note)
        # Unlike `@`, this makes no copy of the coefficients as floats.
        return np.einsum("v,vt->t", weights, self.coefficients[ids]) * self.scales + self.means

    def word_weights(self, note: NoteWords, column: int) -> np.ndarray:
        """(N,) what each word by itself adds to a label's score, where that is positive."""
        added, place = np.zeros(len(self.vocabulary.terms) + 1, np.float32), self.trained.searchsorted(column)
        if column in self.trained[place : place + 1]:
            ids, weights = self.vocabulary.weighted(note)
            added[ids] = weights * self.coefficients[ids, place].clip(min=0) * self.scales[place]
        return added[[self.vocabulary.ids.get(stem, -1) for stem in note.stems]]


class CountingTeacher:
    """Fits on all the training notes, or scores some of them from the others."""

    def __init__(self, examples: Sequence[Example], labels: int) -> None:
        notes = [example.note for example in examples]
        self.targets = incidence([example.codes for example in examples], labels)
        self.vocabulary, self.trained = (
            Vocabulary.of(notes[:: spacing(examples, WORDS_FOR_TERMS)]),
            np.unique(self.targets.indices),
        )
        self.table = self.vocabulary.table(notes)

    def as_if_new(self, known: np.ndarray, others: np.ndarray) -> Iterator[tuple[np.ndarray, Companions]]:
        """Each other note's (T,) scores, and the codes' companions, as the known notes alone give them."""
        targets, companions = self.targets[known], Companions.of(self.targets[known])
        scores = Ridge(self.table[known], PENALTY).scores(self.table[others], targets[:, self.trained])
        return ((row, companions) for row in scores)

    def counting(self) -> Counting:
        targets, blocks, scales = self.targets[:, self.trained], [], []
        for block in Ridge(self.table, PENALTY).coefficient_blocks(targets):
            scales.append(np.abs(block).max(axis=0).clip(min=1e-12) / LEVELS)
            blocks.append(np.rint(block / scales[-1]).astype(np.int8))
        fitted = np.hstack(blocks), np.concatenate(scales), targets.mean(axis=0).astype(np.float32)
        return Counting(self.vocabulary, Companions.of(self.targets), self.trained, *fitted)
