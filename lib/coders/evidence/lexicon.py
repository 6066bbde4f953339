"""The phrases that can justify each code, and how far the training notes trust them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lib.coders.evidence.features import Features
from lib.coders.evidence.links import Links, Speller, translations
from lib.coders.evidence.words import Example, Phrase

Entry = tuple[int, Phrase]
LONGEST_PHRASE = 16
SAID_IN_PHRASE, SAID_IN_TITLE = 0.9, 0.6
# A phrase's words are far from independent, so their rarity is discounted, and a missing rare word costs more.
FOUND_WEIGHT, MISSING_WEIGHT = 0.7, 0.2
LEAST_WEIGHT, COMMON = 0.5, 0.05
TITLE, MARKED, BORROWED = range(3)


class Sources(NamedTuple):
    """What a lexicon is made of, apart from the training notes.

    Attributes:
        titles: Each label's wordings, its title first.
        siblings: The labels that may borrow each label's phrases.
        shares: The share of passages that hold each stem.
    """

    titles: Sequence[Sequence[Phrase]]
    siblings: Mapping[int, Sequence[int]]
    shares: Mapping[str, float]
    abbreviations: Links
    leave_out: str


@dataclass(frozen=True, repr=False)
class Lexicon:
    """E entries, each a code with a title or phrase. Their P words lie end to end.

    Attributes:
        codes: (E,) label columns.
        ends: (E + 1,) where each entry's words start and end.
        words: (P,) ids among the speller's V words.
        weights: (P,) what finding the word adds to the entry's log-odds.
        losses: (P,) what missing it takes away.
        telling: (V,) each word's highest weight.
        records: For each entry, the code's prior log-odds, whether a coder marked the entry, and its record.
        links: What other words can stand for the entries' words.
    """

    codes: np.ndarray
    ends: np.ndarray
    words: np.ndarray
    weights: np.ndarray
    losses: np.ndarray
    telling: np.ndarray
    records: Features
    links: Links

    @cached_property
    def gains(self) -> np.ndarray:
        """(P,) the difference between finding a word and missing it."""
        return self.weights + self.losses

    @cached_property
    def postings(self) -> csr_array:
        """(V, E) gains, without the words that say next to nothing."""
        useful = self.gains * (self.weights > LEAST_WEIGHT)
        table = csr_array((useful, self.words, self.ends), (len(self.codes), len(self.telling))).T.tocsr()
        table.eliminate_zeros()
        return table

    @cached_property
    def start(self) -> np.ndarray:
        """(E,) each entry's log-odds when none of its words is found."""
        return self.records["prior"] - np.add.reduceat(
            self.losses * (self.weights > LEAST_WEIGHT), self.ends[:-1]
        )


def incidence(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    """(rows, width) ones at each row's columns."""
    columns = np.fromiter((column for row in rows for column in row), np.int32)
    table = csr_array(
        (np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])), (len(rows), width)
    )
    table.sum_duplicates()
    table.data[:] = 1
    return table


def _chance_said(
    pairs: Sequence[tuple[Phrase, Phrase]], ids: Mapping[str, int], linked: csr_array
) -> np.ndarray:
    """(words,) the chance that a title's word is in the phrase that justifies its code."""
    marked, titles = (
        incidence([[ids[word] for word in pair[side]] for pair in pairs], len(ids)) for side in (0, 1)
    )
    said = (marked @ linked).minimum(1).multiply(titles).sum(axis=0)
    return ((said + 3 * SAID_IN_TITLE) / (titles.sum(axis=0) + 3)).clip(0.02, SAID_IN_PHRASE)


def _track_records(
    entries: Sequence[Entry], examples: Sequence[Example], speller: Speller
) -> tuple[np.ndarray, np.ndarray]:
    """For each entry, the notes where one passage has all its words, and those of them that have its code."""
    ids, size = speller.ids, len(speller.words)
    needed = incidence([[ids[word] for word in words] for _, words in entries], size)
    codes, lengths = np.array([code for code, _ in entries]), np.diff(needed.indptr)
    found, right = np.zeros((2, len(entries)))
    postings = needed.T.tocsr()
    for note, gold, _ in examples:
        words = np.array([ids.get(stem, -1) for stem in note.stems])
        known = words >= 0
        passages = csr_array(
            (np.ones(known.sum()), (note.passages[known], words[known])), (len(note.headings), size)
        )
        counts = passages.minimum(1) @ postings
        whole = np.unique(counts.indices[counts.data == lengths[counts.indices]])
        found[whole] += 1
        right[whole] += np.isin(codes[whole], gold)
    return found, right


def _borrowed(marked: Sequence[Entry], sources: Sources) -> Iterator[Entry]:
    """Phrases for siblings: what differs between the two titles, such as the side, is changed in the phrase too."""
    for code, words in marked:
        own = set(sources.titles[code][0])
        for sibling in sources.siblings.get(code, ()):
            other = sources.titles[sibling][0]
            kept = [word for word in words if word in other or word not in own]
            if any(word not in other and sources.shares.get(word, 0) < COMMON for word in kept):
                yield sibling, (*kept, *(word for word in other if word not in own))


def _entries(marked: Sequence[Entry], sources: Sources, allowed: np.ndarray) -> dict[Entry, int]:
    """Each entry and its kind. One that is of several kinds counts as the most trusted."""
    titles = [(code, words) for code, wordings in enumerate(sources.titles) for words in wordings]
    kinds = dict.fromkeys(_borrowed(marked, sources), BORROWED)
    kinds |= dict.fromkeys(titles if sources.leave_out != "titles" else (), TITLE) | dict.fromkeys(
        marked, MARKED
    )
    return {(code, words): kind for (code, words), kind in kinds.items() if words and allowed[code]}


def _records(
    kinds: Mapping[Entry, int], counts: Counter[Entry], examples: Sequence[Example], speller: Speller
) -> dict[str, np.ndarray]:
    """(E,) features: each entry's kind, how often it was marked, and how often it was right where it occurs."""
    kind = np.fromiter(kinds.values(), int)
    found, right = np.zeros((2, len(kinds)))
    if marked := [entry for entry in kinds if kinds[entry] == MARKED]:
        found[kind == MARKED], right[kind == MARKED] = _track_records(marked, examples, speller)
    uses = Counter(words for _, words in counts.elements())
    times, all_times = np.array([(counts[entry], uses[entry[1]]) for entry in kinds]).reshape(-1, 2).T
    return {
        "marked": kind == MARKED,
        "borrowed": kind == BORROWED,
        "times marked": np.log1p(times),
        "times for others": np.log1p(all_times - times),
        "times found": np.log1p(found),
        "share right": (right + 0.5) / (found + 1),
        "share marked": (times + 0.5) / (found + 1),
    }


def fit_lexicon(
    examples: Sequence[Example], sources: Sources, priors: np.ndarray, speller: Speller
) -> Lexicon:
    """Entries from every title and every marked phrase, weighed as by naive Bayes.

    Args:
        priors: (L,) each label's log-odds of being a note's code; -inf leaves it out.
    """
    ids = speller.ids
    counts = Counter(entry for example in examples for entry in sorted(example.phrases()))
    pairs = [(words, sources.titles[code][0]) for code, words in counts]
    links = translations(pairs) if sources.leave_out != "translations" else {}
    for short, meanings in sources.abbreviations.items():
        links[short] = {word: meant for word, meant in meanings.items() if word in ids} | links.get(short, {})
    kinds = _entries(list(counts) if sources.leave_out != "phrases" else [], sources, np.isfinite(priors))
    distinct = [list(dict.fromkeys(words))[:LONGEST_PHRASE] for _, words in kinds]
    lengths = np.fromiter(map(len, distinct), int)
    words = np.fromiter((ids[word] for entry_words in distinct for word in entry_words), np.int32)
    codes = np.fromiter((code for code, _ in kinds), np.int32)
    records = {"prior": priors[codes], **_records(kinds, counts, examples, speller), "length": lengths}

    linked = speller.matrix(speller.words, links)
    shares = np.array([sources.shares.get(word, 0) for word in speller.words])
    by_chance = ((shares + min(sources.shares.values()) / 2) @ linked).clip(1e-5, 0.95)
    said = np.where(
        records["marked"].repeat(lengths), SAID_IN_PHRASE, _chance_said(pairs, ids, linked)[words]
    )
    rarity = np.log(said / by_chance[words]).clip(min=0)
    weights = (FOUND_WEIGHT * rarity).astype(np.float32)
    losses = (MISSING_WEIGHT * said * rarity - np.log1p(-said)).astype(np.float32)
    telling = np.zeros(len(ids), np.float32)
    np.maximum.at(telling, words, weights)
    ends = np.cumsum([0, *lengths])
    return Lexicon(codes, ends, words, weights, losses, telling, Features.of(records), links)
