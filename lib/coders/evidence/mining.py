"""Guessing the evidence where coders marked none: phrases that go with a code, or else its title."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import rel_entr

from lib.coders.evidence.hashed import numbers
from lib.coders.evidence.matching import Hits
from lib.coders.evidence.words import Example, NoteWords

LONGEST, MOST_PHRASES, MOST_NOTES = 3, 6, 200
# A likelihood ratio that chance seldom reaches among a code's thousands of phrases, and the least precision.
LEAST_SURPRISE, LEAST_PRECISION = 9.0, 0.25
AS_GOOD = 0.01


def _phrases(note: NoteWords, size: int) -> np.ndarray:
    """(LONGEST, N) hashes of the one, two and three words from each place on."""
    words, places = numbers(note.stems), np.arange(len(note.stems))
    rows = [words]
    for offset in range(1, LONGEST):
        following = note.in_passage(words, places + offset, places)
        rows.append(np.where(following > 0, rows[-1] % (1 << 40) * 1_000_003 + following, rows[-1]))
    return (np.stack(rows) % size).astype(np.int32)


def _telling(own: Sequence[np.ndarray], coded: int, notes_with: np.ndarray, notes: int) -> list[int]:
    """A code's best phrase, then the best for the notes that lack that one, and so on.

    Args:
        own: The distinct phrases of some of the code's notes.
        coded: How many notes have the code.
        notes_with: How many of all the notes have each phrase.
    """
    chosen: list[int] = []
    weight = coded / len(own)
    while len(own) > 1 and len(chosen) < MOST_PHRASES:
        phrases, counts = np.unique(np.concatenate(own), return_counts=True)
        phrases, counts = phrases[counts > 1], counts[counts > 1]
        share, usual = counts / len(own), notes_with[phrases] / (notes + 1)
        surprise = len(own) * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))
        surprise[(weight * counts < LEAST_PRECISION * notes_with[phrases]) | (share < usual)] = 0
        if surprise.max(initial=0) < LEAST_SURPRISE:
            break
        chosen.append(phrases[surprise.argmax()])
        own = [phrases for phrases in own if chosen[-1] not in phrases]
    return chosen


def with_mined_marks(examples: Sequence[Example]) -> list[Example]:
    """The examples, with each code's telling phrases marked beside any marks that they have."""
    size = min(1 << 26, (1 << 22) + 64 * sum(len(example.note.stems) for example in examples)) + 1
    distinct = [np.unique(_phrases(example.note, size)) for example in examples]
    notes_with = np.zeros(size, np.int32)
    coded = defaultdict(list)
    for phrases, example in zip(distinct, examples, strict=True):
        notes_with[phrases] += 1
        for code in example.codes:
            coded[code].append(phrases)
    telling = {
        code: _telling(own[:MOST_NOTES], len(own), notes_with, len(examples)) for code, own in coded.items()
    }

    def marked(example: Example) -> Example:
        phrases, marks = _phrases(example.note, size), list(example.marks)
        for code in example.codes:
            for phrase in telling[code]:
                extra, starts = np.divmod(np.flatnonzero(phrases == phrase), phrases.shape[1])
                marks += (
                    [(code, start + np.arange(extra[0] + 1)) for start in starts[extra == extra[:1]]]
                    if len(extra)
                    else []
                )
        return example._replace(marks=marks)

    return list(map(marked, examples))


def with_title_marks(example: Example, hits: Hits | None) -> Example:
    """The example, with the best hit on each of its codes' titles marked, and any other that is as good."""
    if hits is None:
        return example
    hits = hits.only(np.isin(hits.codes, example.codes))
    odds, best = hits.features["naive odds"], np.full(max(example.codes, default=0) + 1, -np.inf)
    np.maximum.at(best, hits.codes, odds)
    hits = hits.only(odds >= best[hits.codes] - AS_GOOD)
    return example._replace(marks=list(zip(hits.codes.tolist(), map(np.unique, hits.places), strict=True)))
