"""What the words around a hit say about the parts of its code: side, grade, approach, or that it is not coded."""

from collections.abc import Sequence

import numpy as np

from lib.coders.evidence.hashed import columns, numbers
from lib.coders.evidence.matching import Hits
from lib.coders.evidence.words import NoteWords

AROUND = np.arange(-7, 11)
RATE = 0.025


def code_parts(codes: Sequence[str]) -> np.ndarray:
    """(parts, L) hashes of the ways to cut each code. The first is the same for all, and the last is the code."""
    cuts = (slice(0), slice(1), slice(3), slice(4, None), slice(5, 6), slice(6, None), slice(None))
    return np.stack([numbers([code[cut] for code in codes]) for cut in cuts])


def traits(note: NoteWords, hits: Hits, parts: np.ndarray) -> np.ndarray:
    """(H, traits) hashed pairs of a word near the hit and a part of its code."""
    words, anchors, own = numbers(note.stems), hits.places[:, :1], parts[:, hits.codes, None]
    window = note.in_passage(words, anchors + AROUND, anchors)
    matched = (hits.places.T.copy()[:, :, None] == anchors + AROUND).any(axis=0)
    first, last = hits.places.min(axis=1, keepdims=True), hits.places.max(axis=1, keepdims=True)
    edges = [
        note.in_passage(words, places, anchors)
        for places in (anchors, first - 1, first - 2, last + 1, last + 2)
    ]
    edges.append(numbers(note.headings)[note.passages[anchors]])
    groups = [((2 * window + matched) * 31 + part) * (window > 0) for part in own]
    return columns([*groups, *(edge * 31 + part for edge in edges for part in own)])
