"""How likely each word is to be part of any code's evidence. It learns negation and sections, with no rule."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lib.coders.evidence.hashed import columns, fit_weights, numbers
from lib.coders.evidence.words import Example, NoteWords, spacing

OFFSET, RATE = np.float32(-3), 0.15
MOST_WORDS = 400_000


@lru_cache(maxsize=500_000)
def _parts(stem: str) -> bytes:
    """Five hashes: of the whole stem, its last two and four letters, and its first four and six."""
    return numbers([stem, stem[-2:], stem[-4:], stem[:4], stem[:6]]).tobytes()


def traits(note: NoteWords) -> np.ndarray:
    """(N, traits) hashed traits of each word: its parts, its neighbours, its section and its place."""
    parts = np.frombuffer(b"".join(map(_parts, note.stems)), np.int64).reshape(-1, 5)
    word, short_end, end, start, long_start = parts.T
    places = np.arange(len(word))
    same_passage = {
        offset: note.passages.take(places + offset, mode="clip") == note.passages for offset in range(-6, 5)
    }

    def at(values: np.ndarray, offset: int) -> np.ndarray:
        """The values of the words this far on, or 0 outside the passage."""
        shifted = np.zeros_like(values)
        source, target = (
            (slice(offset, None), slice(-offset)) if offset > 0 else (slice(offset), slice(-offset, None))
        )
        shifted[target] = values[source]
        return shifted * same_passage[offset]

    heading = numbers(note.headings)[note.passages]
    paused = 2 * (at(note.pauses, 1) > note.pauses) + (at(note.pauses, -1) < note.pauses)
    groups = [
        *([hashes] for hashes in (word, short_end, end, start, long_start, heading)),
        [1 + paused + 4 * note.capitals + 8 * (10 * places // len(word))],
        *([at(word, offset) + 1] for offset in (-2, -1, 1, 2)),
        *([at(end, offset)] for offset in (-1, 1)),
        *([31 * word + at(word, offset)] for offset in (-3, -2, -1, 1, 2)),
        [31 * word + heading],
        [31 * word + paused],
        [961 * word + 31 * at(word, -1) + at(word, -2)],
        [at(word, offset) for offset in range(-6, 0)],
        [at(word, offset) for offset in range(1, 5)],
    ]
    return columns([np.column_stack(group) for group in groups])


def fit_tagger(examples: Sequence[Example]) -> np.ndarray:
    """Its weights, from evenly spaced notes if there are many."""
    examples = examples[:: spacing(examples, MOST_WORDS)]
    marked = np.concatenate([example.marked_words() for example in examples])
    table = np.concatenate([traits(example.note) for example in examples])
    return fit_weights(table, marked, np.full(len(marked), OFFSET), RATE)


def tag(weights: np.ndarray, note: NoteWords) -> np.ndarray:
    """(N,) logits."""
    return weights.take(traits(note)).sum(axis=1) + OFFSET
