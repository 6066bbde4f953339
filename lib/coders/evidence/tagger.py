"""How likely each word is to be part of any code's evidence. It learns negation and sections, with no rule."""

from collections.abc import Sequence

import numpy as np

from lib.coders.evidence.hashed import columns, fit_weights, numbers
from lib.coders.evidence.words import Example, NoteWords

OFFSET, RATE = np.float32(-3), 0.15
MOST_WORDS = 1_000_000


def traits(note: NoteWords) -> np.ndarray:
    """(N, traits) hashed traits of each word: its parts, its neighbours, its section and its place."""
    cuts = (slice(None), slice(-2, None), slice(-4, None), slice(4), slice(6))
    word, short_end, end, start, long_start = (numbers([stem[cut] for stem in note.stems]) for cut in cuts)
    places = np.arange(len(word))

    def at(values: np.ndarray, offset: int) -> np.ndarray:
        return note.in_passage(values, places + offset, places)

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
    """Its weights, from notes evenly spaced to give about a million words at most."""
    examples = examples[:: 1 + sum(len(example.note.stems) for example in examples) // MOST_WORDS]
    marked = np.concatenate([example.marked_words() for example in examples])
    table = np.concatenate([traits(example.note) for example in examples])
    return fit_weights(table, marked, np.full(len(marked), OFFSET), RATE)


def tag(weights: np.ndarray, note: NoteWords) -> np.ndarray:
    """(N,) logits."""
    return weights[traits(note)].sum(axis=1) + OFFSET
