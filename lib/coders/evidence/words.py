"""A note as stems in short passages."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from Stemmer import Stemmer

from data_prep.corpus import Span
from data_prep.text.headings import find_sections

# Letters and digits part, so that the M1 of T2N0M1 can be found.
WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]){0,59}|\d{1,9}")
PASSAGE_END = re.compile(r"[.!?]\s|\n\s*\n")
LONGEST_PASSAGE = 60
Phrase = tuple[str, ...]


@dataclass(frozen=True, repr=False)
class NoteWords:
    """N words.

    Attributes:
        spans: (N, 2) characters.
        passages: (N,) the number of each word's sentence, or of its piece of a long one.
        pauses: (N,) punctuation marks so far.
        capitals: (N,) whether the word is in capitals, as abbreviations are.
        headings: The heading that each passage lies under.
    """

    stems: list[str]
    spans: np.ndarray
    passages: np.ndarray
    pauses: np.ndarray
    capitals: np.ndarray
    headings: list[str]
    truncated: bool

    def in_passage(self, values: np.ndarray, places: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Of (N,) values, those at some places; 0 where a place is outside its anchor's passage."""
        inside = places.clip(0, len(values) - 1)
        return values[inside] * ((self.passages[inside] == self.passages[anchors]) & (inside == places))

    def places(self, spans: tuple[Span, ...]) -> np.ndarray:
        """The words that lie in any of some character spans."""
        starts, ends = self.spans.T
        return np.flatnonzero(np.any([(starts < end) & (ends > start) for start, end in spans], axis=0))


class Example(NamedTuple):
    """A training note, its codes' columns, and the words that justify each."""

    note: NoteWords
    codes: list[int]
    marks: list[tuple[int, np.ndarray]]

    def phrases(self) -> set[tuple[int, Phrase]]:
        return {(code, tuple(self.note.stems[place] for place in places)) for code, places in self.marks}

    def marked_words(self) -> np.ndarray:
        marked = np.zeros(len(self.note.stems), bool)
        for _, places in self.marks:
            marked[places] = True
        return marked


@lru_cache(maxsize=500_000)
def stem(word: str, language: str) -> str:
    bare = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode() or word.lower()
    return bare if len(bare) < 5 else Stemmer("no" if language == "nb" else language, 0).stemWord(bare)


def phrase(text: str, language: str) -> Phrase:
    return tuple(stem(word, language) for word in WORD.findall(text))


def read(text: str, language: str, most_words: int) -> NoteWords:
    """A text with no word is read as one empty word."""
    remaining = WORD.finditer(text)
    matches = list(islice(remaining, most_words))
    spans = np.array([match.span() for match in matches] or [(0, 0)], np.int32)
    words = [match[0] for match in matches] or [""]
    text = text[: spans[-1, 1]]
    sections = find_sections(text)
    section_starts = [section.start for section in sections]
    ends = [*section_starts, *(match.end() for match in PASSAGE_END.finditer(text))]
    sentences = np.searchsorted(sorted(ends), spans[:, 0], "right")
    opens = (np.arange(len(words)) - np.searchsorted(sentences, sentences)) % LONGEST_PASSAGE == 0
    under = np.searchsorted(section_starts, spans[opens, 0], "right") - 1
    return NoteWords(
        [stem(word, language) for word in words],
        spans,
        np.cumsum(opens, dtype=np.int32) - 1,
        np.searchsorted([match.start() for match in re.finditer(r"[,;:()\n]", text)], spans[:, 0]).astype(
            np.int32
        ),
        np.array([word.isupper() for word in words]),
        [sections[place].heading for place in under],
        any(remaining),
    )
