"""How well a note's word can stand for a word of a title or phrase."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from lib.coders.evidence.words import WORD, stem

Links = dict[str, dict[str, float]]
LEAST_SPELLING, SHORTEST_RESPELT = 0.5, 4
DEFINITION = re.compile(r"\(([A-Z]{2,6})\)")
ABBREVIATION, RESPELT = 0.9, 0.97  # Below 1, which is kept for the same stem.
# Languages spell the same Greek and Latin roots in their own ways.
RESPELLINGS = (("ph", "f"), ("qu|k", "c"), ("y", "i"), ("h|^e(?=s[cpt])|[ao](?=e)", ""), (r"(.)\1", r"\1"))


def _as_heard(word: str) -> str:
    for pattern, plain in RESPELLINGS:
        word = re.sub(pattern, plain, word)
    return word


class Speller:
    """Links words by their character trigrams, which finds misspellings, compounds and derived forms."""

    def __init__(self, words: Sequence[str], exact: bool = False) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._least = np.inf if exact else LEAST_SPELLING
        self.words, self.ids = words, {word: place for place, word in enumerate(words)}
        self._trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), norm=None, dtype=np.float32)
        self._known = self._unit([*words, "padding"], fit=True)[:-1].T.tocsr()
        self._rows: dict[str, dict[int, float]] = {}

    def _unit(self, words: Sequence[str], fit: bool = False) -> csr_array:
        long = [_as_heard(word) if len(word) >= SHORTEST_RESPELT else "" for word in words]
        counts = csr_array(self._trigrams.fit_transform(long) if fit else self._trigrams.transform(long))
        # A trigram that no known word has still makes a word less like them.
        unknown = np.fromiter(map(len, long), int) - np.diff(counts.indptr)
        lengths = np.sqrt(counts.power(2).sum(axis=1) + unknown * np.median(self._trigrams.idf_) ** 2)
        return csr_array(counts / lengths.clip(min=1)[:, None], dtype=np.float32)

    def look_up(self, stems: Iterable[str]) -> None:
        """Work out the rows of stems that are new. Many at once take far less time than a few for each note."""
        new = [stem for stem in dict.fromkeys(stems) if stem not in self._rows]
        for first in range(0, len(new), 2000):
            part = new[first : first + 2000]
            alike = self._unit(part) @ self._known
            alike.data[alike.data < self._least] = 0
            alike.eliminate_zeros()
            for form, start, end in zip(part, alike.indptr, alike.indptr[1:], strict=False):
                words, strengths = alike.indices[start:end], RESPELT * alike.data[start:end]
                row = dict(zip(words.tolist(), strengths.tolist(), strict=True))
                self._rows[form] = row | ({self.ids[form]: 1.0} if form in self.ids else {})

    def rows(self, stems: Sequence[str]) -> list[dict[int, float]]:
        """For each stem, the known words that are spelt like it, with their cosines."""
        self.look_up(stems)
        return [self._rows[stem] for stem in stems]

    def matrix(self, stems: Sequence[str], links: Links) -> csr_array:
        """(stems, words) strengths from 0 to 1, by spelling or by one of the `links`, whichever is stronger."""
        rows = self.rows(stems)
        for place, form in enumerate(stems):
            if form in links:
                row = rows[place]
                learned = ((self.ids[word], strength) for word, strength in links[form].items())
                rows[place] = row | {word: max(strength, row.get(word, 0)) for word, strength in learned}
        columns = np.fromiter((word for row in rows for word in row), np.int32)
        strengths = np.fromiter((strength for row in rows for strength in row.values()), np.float32)
        return csr_array((strengths, columns, np.cumsum([0, *map(len, rows)])), (len(stems), len(self.words)))


def abbreviations(texts: Iterable[str], language: str) -> Links:
    """From definitions such as "chronic kidney disease (CKD)": the words that each abbreviation stands for."""
    meanings: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for match in DEFINITION.finditer(text):
            before = WORD.findall(text[max(0, match.start() - 90) : match.start()])
            if words := _spelt_out(match[1].lower(), [stem(word, language) for word in before]):
                meanings[stem(match[1], language)].update(set(words))
    return {
        short: {word: ABBREVIATION * count / max(counts.values()) for word, count in sorted(counts.items())}
        for short, counts in meanings.items()
    }


def _spelt_out(letters: str, before: Sequence[str]) -> list[str]:
    """The fewest last words that hold the letters in order, the first of them as an initial."""
    for size in range(1, len(letters) + 3):
        words = before[-size:]
        rest = iter("".join(words))
        if words and words[0][0] == letters[0] and all(letter in rest for letter in letters):
            return [word for word in words if len(word) > 3]
    return []
