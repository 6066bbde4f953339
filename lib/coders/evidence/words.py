"""A note as stems in short passages."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from data_prep.corpus import Span
from data_prep.text.headings import find_sections
from data_prep.text.languages import MARKS, UNSPACED, stemmer
from data_prep.text.tokens import tokenizer

# Letters and digits part, so that the M1 of T2N0M1 can be found.
# The first choice is the second's commonest case, which it matches several times as fast.
WORD = re.compile(
    rf"([a-zA-Z]{{1,60}}+(?![^\0-\x7f])|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f{MARKS}]){{0,59}}|\d{{1,9}})"
)
PASSAGE_END = re.compile(r"[.!?]\s|\n\s*\n|[。！？।؟]")
PAUSE = re.compile(r"[,;:()\n，；：、（）،]")
# In these languages writers often leave accents out, and a short word has no ending to cut.
READ_WITHOUT_ACCENTS = ("ca", "da", "de", "en", "es", "fr", "it", "nb", "nl", "pt", "sv")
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


def spacing(examples: Sequence[Example], most_words: int) -> int:
    """Taking one note in this many gives about that many words at most."""
    return 1 + sum(len(example.note.stems) for example in examples) // most_words


@lru_cache(maxsize=500_000)
def stem(word: str, language: str) -> str:
    if language not in READ_WITHOUT_ACCENTS:
        return stemmer(language)(word.lower())
    bare = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode() or word.lower()
    return bare if len(bare) < 5 else stemmer(language)(bare)


def first_words(text: str, language: str, most: int) -> tuple[list[str], np.ndarray]:
    """A text's first N words, and their (N, 2) spans."""
    if language in UNSPACED:
        tokens = tokenizer("spacy", language, False)(text).spans.tolist()
        spans = [(start, end) for start, end in tokens if text[start].isalnum()][:most]
        return [text[start:end] for start, end in spans], np.array(spans, np.int32)
    pieces = WORD.split(text, maxsplit=most)  # Gaps and words in turn, with a gap at each end.
    ends = np.fromiter(map(len, pieces), np.int32).cumsum(dtype=np.int32)
    return pieces[1::2], ends[:-1].reshape(-1, 2)


def phrase(text: str, language: str) -> Phrase:
    words = first_words(text, language, len(text))[0] if language in UNSPACED else WORD.findall(text)
    return tuple(stem(word, language) for word in words)


def read(text: str, language: str, most_words: int) -> NoteWords:
    """A text with no word is read as one empty word."""
    words, spans = first_words(text, language, most_words + 1)  # One more shows whether any are left out.
    truncated = len(words) > most_words
    words, spans = (words[:most_words], spans[:most_words]) if words else ([""], np.zeros((1, 2), np.int32))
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
        np.searchsorted([match.start() for match in PAUSE.finditer(text)], spans[:, 0]).astype(np.int32),
        np.fromiter(map(str.isupper, words), bool),
        [sections[place].heading for place in under],
        truncated,
    )
