"""The phrases that can justify each code, and how far the training notes trust them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lib.coders.evidence.features import Features
from lib.coders.evidence.links import Links, Speller
from lib.coders.evidence.words import Example, Phrase, spacing

Entry = tuple[int, Phrase]
LONGEST_PHRASE = 16
SAID_IN_PHRASE, SAID_IN_TITLE = 0.9, 0.6
# A phrase's words are far from independent, so their rarity is discounted, and a missing rare word costs more.
FOUND_WEIGHT, MISSING_WEIGHT = 0.7, 0.2
LEAST_WEIGHT = 0.5
USUALLY_SAID, FILLER, NOTES_AT_ONCE = 0.3, 0.05, 25
WORDS_FOR_RECORDS = 5_000_000


class Sources(NamedTuple):
    """What a lexicon is made of, apart from the training notes.

    Attributes:
        titles: Each label's wordings, its title first.
        shares: The share of passages that hold each stem.
    """

    titles: Sequence[Sequence[Phrase]]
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


def incidence(rows: Sequence[Sequence[int]] | np.ndarray, width: int) -> csr_array:
    """(rows, width) ones at each row's columns."""
    columns = (
        rows.flatten() if isinstance(rows, np.ndarray) else np.fromiter(chain.from_iterable(rows), np.int32)
    )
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
    needed: csr_array, codes: np.ndarray, examples: Sequence[Example], speller: Speller
) -> tuple[np.ndarray, np.ndarray]:
    """For each entry, the notes where one passage has all its needed words, and those of them that have its code.

    Args:
        needed: (E, V) ones.
        codes: (E,) label columns.
    """
    examples = examples[:: spacing(examples, WORDS_FOR_RECORDS)]
    found, right = np.zeros((2, len(codes)))
    lengths = np.diff(needed.indptr)
    for first in range(0, len(examples), NOTES_AT_ONCE):
        some = examples[first : first + NOTES_AT_ONCE]
        sizes = [len(example.note.headings) for example in some]
        words = np.fromiter(
            (speller.ids.get(stem, -1) for example in some for stem in example.note.stems), int
        )
        rows = np.concatenate(
            [
                example.note.passages + start
                for example, start in zip(some, np.cumsum([0, *sizes]), strict=False)
            ]
        )
        known = words >= 0
        passages = csr_array(
            (np.ones(known.sum(), np.float32), (rows[known], words[known])), (sum(sizes), len(speller.words))
        )
        # Most entries need some word that none of these notes has, and leaving them out saves most of the work.
        possible = np.flatnonzero(needed @ (passages.sum(axis=0) > 0) == lengths)
        counts = (passages.minimum(1) @ needed[possible].T).tocoo()
        whole = counts.data == lengths[possible][counts.col]
        notes = np.arange(len(some)).repeat(sizes)[counts.row[whole]]
        notes, entries = np.divmod(np.unique(notes * len(codes) + possible[counts.col[whole]]), len(codes))
        gold = [note + len(some) * code for note, example in enumerate(some) for code in example.codes]
        found += np.bincount(entries, minlength=len(codes))
        right += np.bincount(entries, np.isin(notes + len(some) * codes[entries], gold), len(codes))
    return found, right


def _entries(marked: Sequence[Entry], sources: Sources, allowed: np.ndarray) -> dict[Entry, bool]:
    """Each entry, and whether a coder marked it. The others are titles."""
    titles = [(code, words) for code, wordings in enumerate(sources.titles) for words in wordings]
    entries = dict.fromkeys(titles if sources.leave_out != "titles" else (), False) | dict.fromkeys(
        marked, True
    )
    return {
        (code, words): is_marked for (code, words), is_marked in entries.items() if words and allowed[code]
    }


def _records(
    entries: Iterable[Entry], counts: Counter[Entry], found: np.ndarray, right: np.ndarray
) -> dict[str, np.ndarray]:
    """(E,) features: how often each entry was marked, and how often it was right where it occurs."""
    uses = Counter(words for _, words in counts.elements())
    times, all_times = np.array([(counts[entry], uses[entry[1]]) for entry in entries]).reshape(-1, 2).T
    return {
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
    links = {
        short: {word: strength for word, strength in meanings.items() if word in ids}
        for short, meanings in sources.abbreviations.items()
    }
    entries = _entries(list(counts) if sources.leave_out != "phrases" else [], sources, np.isfinite(priors))
    distinct = [list(dict.fromkeys(words))[:LONGEST_PHRASE] for _, words in entries]
    lengths = np.fromiter(map(len, distinct), int)
    words = np.fromiter((ids[word] for entry_words in distinct for word in entry_words), np.int32)
    codes = np.fromiter((code for code, _ in entries), np.int32)
    is_marked = np.fromiter(entries.values(), bool)

    linked = speller.matrix(speller.words, links)
    shares = np.array([sources.shares.get(word, 0) for word in speller.words])
    by_chance = ((shares + min(sources.shares.values()) / 2) @ linked).clip(1e-5, 0.95)
    said = np.where(is_marked.repeat(lengths), SAID_IN_PHRASE, _chance_said(pairs, ids, linked)[words])
    rarity = np.log(said / by_chance[words]).clip(min=0)
    weights = (FOUND_WEIGHT * rarity).astype(np.float32)
    losses = (MISSING_WEIGHT * said * rarity - np.log1p(-said)).astype(np.float32)
    telling = np.zeros(len(ids), np.float32)
    np.maximum.at(telling, words, weights)
    ends = np.cumsum([0, *lengths])
    # A title is found if the words that usually are said are there, without its "of" and its "unspecified".
    is_needed = is_marked.repeat(lengths) | ((said > USUALLY_SAID) & (shares[words] < FILLER))
    needed = csr_array((is_needed.astype(np.float32), words.copy(), ends.copy()), (len(codes), len(ids)))
    needed.eliminate_zeros()
    found, right = _track_records(needed, codes, examples, speller)
    records = {
        "prior": priors[codes],
        "marked": is_marked,
        **_records(entries, counts, found, right),
        "length": lengths,
    }
    return Lexicon(codes, ends, words, weights, losses, telling, Features.of(records), links)
