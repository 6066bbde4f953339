"""Hits: the places where a note may be saying an entry of the lexicon."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from lib.coders.evidence.features import Features
from lib.coders.evidence.lexicon import LONGEST_PHRASE, Lexicon
from lib.coders.evidence.links import Speller
from lib.coders.evidence.words import NoteWords

LEAST_ODDS, PER_CODE = -9.0, 2
LEAST_PLACED = 1.5  # A word such as "of" places nothing, and would stretch a hit over whatever lies between.
REACH = 14
OFFSETS = np.arange(-REACH, REACH + 1)
NEARNESS = (1 - 0.02 * np.abs(OFFSETS + 0.1)).astype(np.float32)


class Breadth(NamedTuple):
    """How many hits are kept at each step. A run stores its own, because its judge learned from just those."""

    per_passage: int = 150
    per_anchor: int = 6
    fewest_judged: int = 150
    words_per_judged: int = 4

    def kept(self, words: int) -> int:
        """How many of a note's hits are judged in full."""
        return max(self.fewest_judged, words // self.words_per_judged)


class Hits(NamedTuple):
    """H hits.

    Attributes:
        codes: (H,) label columns.
        places: (H, 1 + LONGEST_PHRASE) words of the note. The first is the anchor, the one that says most.
            It also fills the places that a hit does not need.
        features: A row for each hit.
    """

    codes: np.ndarray
    places: np.ndarray
    features: Features

    def only(self, chosen: np.ndarray) -> "Hits":
        return Hits(self.codes[chosen], self.places[chosen], self.features.rows(chosen))


def best_of_each(groups: np.ndarray, scores: np.ndarray, most: int) -> np.ndarray:
    """The places of each group's best few scores, in order of group and then of score."""
    order = np.argsort(groups.astype(float) * 1024 - scores.clip(-500, 500), kind="stable")
    # A place is among its group's first few unless the place that many before it is in the same group.
    ordered, is_early = groups[order], np.ones(len(order), bool)
    is_early[most:] = ordered[most:] != ordered[:-most]
    return order[is_early]


class _Words:
    """Some entries' words end to end: each one's slot in the lexicon, and the hit that owns it."""

    def __init__(self, lexicon: Lexicon, entries: np.ndarray) -> None:
        self.lengths = lexicon.ends[entries + 1] - lexicon.ends[entries]
        self.starts, self.owners = (
            np.cumsum(self.lengths) - self.lengths,
            np.arange(len(entries)).repeat(self.lengths),
        )
        self.order = np.arange(len(self.owners)) - self.starts[self.owners]
        self.slots = lexicon.ends[entries][self.owners] + self.order

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.astype(np.float32, copy=False), self.starts)

    def largest(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def place_of_largest(self, values: np.ndarray) -> np.ndarray:
        places = np.flatnonzero(values == self.largest(values)[self.owners])
        return places[np.searchsorted(self.owners[places], np.arange(len(self.starts)))]


class _Linked:
    """A note's N words and P passages against the C lexicon words that they can stand for.

    Attributes:
        kinds: (N,) which of the U distinct stems each word is.
        column_of: Each lexicon word's column. The last column, of zeros, is for all that are not linked.
        strengths: (U, C + 1).
        in_passage: (P, C + 1) the strongest link in each passage.
        where: (P, C + 1) the word that has it.
    """

    def __init__(self, note: NoteWords, lexicon: Lexicon, speller: Speller, tags: np.ndarray) -> None:
        stems = {stem: kind for kind, stem in enumerate(dict.fromkeys(note.stems))}
        self.kinds = np.fromiter(map(stems.get, note.stems), int)
        links = speller.matrix(list(stems), lexicon.links)
        self.words, columns = np.unique(links.indices, return_inverse=True)
        self.column_of = np.full(len(speller.words), len(self.words))
        self.column_of[self.words] = np.arange(len(self.words))
        links = csr_array((links.data, columns, links.indptr), (len(stems), len(self.words) + 1))
        self.strengths, pairs = links.toarray(), links[self.kinds].tocoo()
        self.in_passage = np.zeros((len(note.headings), links.shape[1]), np.float32)
        self.where = np.zeros(self.in_passage.shape, np.int32)
        passages = note.passages[pairs.row]
        best = best_of_each(
            passages.astype(np.int64) * links.shape[1] + pairs.col, pairs.data + 1e-3 * tags[pairs.row], 1
        )
        cells = passages[best], pairs.col[best]
        self.in_passage[cells], self.where[cells] = pairs.data[best], pairs.row[best]


def find_hits(
    note: NoteWords, lexicon: Lexicon, speller: Speller, tags: np.ndarray, breadth: Breadth
) -> Hits | None:
    """Score every entry against every passage in one sparse product, and keep the best few at each word.

    Args:
        tags: (N,) the tagger's logits.
    """
    linked = _Linked(note, lexicon, speller, tags)
    gains = csr_array(linked.in_passage[:, :-1]) @ lexicon.postings[linked.words]
    if not gains.nnz or not len(
        kept := np.flatnonzero(gains.data + lexicon.start[gains.indices] > LEAST_ODDS)
    ):
        return None
    passages, entries = np.searchsorted(gains.indptr, kept, "right") - 1, gains.indices[kept]
    odds = gains.data[kept] + lexicon.start[entries]
    best = best_of_each(passages, odds, breadth.per_passage)
    passages, entries, odds = passages[best], entries[best], odds[best]

    words = _Words(lexicon, entries)
    cells = passages[words.owners], linked.column_of[lexicon.words[words.slots]]
    anchors = linked.where[cells][
        words.place_of_largest(linked.in_passage[cells] * lexicon.gains[words.slots])
    ]
    best = best_of_each(anchors + len(tags) * lexicon.codes[entries].astype(np.int64), odds, PER_CODE)
    # Marked phrases and titles get places of their own, so that neither crowds the other out.
    best = best[
        best_of_each((2 * anchors + lexicon.records["marked"][entries])[best], odds[best], breadth.per_anchor)
    ]
    entries = entries[best]
    places, features = _lined_up(note, lexicon, linked, entries, anchors[best], tags)
    table = Features.of({"naive odds": odds[best], **features}) | lexicon.records.rows(entries)
    return Hits(lexicon.codes[entries], places, table)


def _lined_up(
    note: NoteWords,
    lexicon: Lexicon,
    linked: _Linked,
    entries: np.ndarray,
    anchors: np.ndarray,
    tags: np.ndarray,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Give each entry's words their best matches near its anchor. Returns the places, and (H,) features."""
    words = _Words(lexicon, entries)
    owners, total, largest = words.owners, words.total, words.largest
    columns = linked.column_of[lexicon.words[words.slots]]
    gains, losses = lexicon.gains[words.slots], lexicon.losses[words.slots]
    # The W words around each distinct anchor. Many hits share one.
    centres, centre_of = np.unique(anchors, return_inverse=True)
    window, inside = _window(note, centres)  # (W, centres)
    # A row of W for each of the entries' words. NumPy reads a flat table faster than one of rows and columns.
    rows = centre_of[owners]
    cells = (linked.kinds[window.T] * linked.strengths.shape[1])[rows] + columns[:, None]
    nearby = linked.strengths.take(cells) * (NEARNESS * inside.T)[rows]
    best = nearby.argmax(axis=1)
    places, near = window[best, rows], nearby[np.arange(len(best)), best]
    same = (linked.strengths[linked.kinds[places], columns] == 1) & (near > 0)
    steps = np.diff(places, prepend=0) * (words.order > 0)
    placed = (near > 0) & (lexicon.weights[words.slots] > LEAST_PLACED)
    table = anchors[:, None].repeat(1 + LONGEST_PHRASE, axis=1)
    table[owners[placed], 1 + words.order[placed]] = places[placed]

    # How well each word was found, by how far from the anchor we look.
    found = {
        "same stem": same,
        "near": near,
        "in passage": linked.in_passage[note.passages[anchors][owners], columns],
        "in note": linked.in_passage.max(axis=0)[columns],
    }
    whole = total(gains)
    telling = (linked.strengths[:, :-1] * lexicon.telling[linked.words]).max(axis=1)[linked.kinds]
    return table, {
        "whole gain": whole,
        **{f"share {where}": total(strength * gains) / whole for where, strength in found.items()},
        **{f"loss {where}": total((1 - strength) * losses) for where, strength in found.items()},
        **{f"worst gap {where}": largest((1 - strength) * gains) for where, strength in found.items()},
        "gain near": total(near * gains),
        "best gain near": largest(near * gains),
        "share of same words": total(same) / words.lengths,
        "share in order": (1 + total(same & (steps == 1))) / words.lengths,
        "steps back": total(placed & (steps < 0)),
        "anchor's repeats": np.bincount(linked.kinds)[linked.kinds[anchors]],
        **_surroundings(note, table, tags, telling),
    }


def _window(note: NoteWords, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (W, anchors) places within reach of some words, and whether each is in its anchor's passage."""
    around = OFFSETS[:, None] + anchors
    window = around.clip(0, len(note.stems) - 1)
    return window, (note.passages[window] == note.passages[anchors]) & (window == around)


def _surroundings(
    note: NoteWords, places: np.ndarray, tags: np.ndarray, telling: np.ndarray
) -> dict[str, np.ndarray]:
    """(H,) features of how a hit sits in the text. They are worked out once for hits that rest on the same words."""
    anchors = places[:, 0]
    as_bits = np.bitwise_or.reduce(1 << (places - anchors[:, None] + REACH), axis=1)
    _, distinct, copy_of = np.unique(
        anchors.astype(np.int64) << len(OFFSETS) | as_bits, return_index=True, return_inverse=True
    )
    features = _of_words(note, places[distinct].T.copy(), tags, telling)
    return {name: values[copy_of] for name, values in features.items()}


def _of_words(
    note: NoteWords, places: np.ndarray, tags: np.ndarray, telling: np.ndarray
) -> dict[str, np.ndarray]:
    """For each column of places: its gaps, and what the tagger makes of its words and their neighbours."""
    anchors, first, last = places[0], places.min(axis=0), places.max(axis=0)
    window, in_passage = _window(note, anchors)
    used = np.zeros(window.shape, bool)
    used[places - anchors + REACH, np.arange(len(anchors))] = True
    count, chances = used.sum(axis=0), expit(tags)
    around = chances[window]
    between = (window >= first) & (window <= last) & in_passage
    beside = (window >= first - 3) & (window <= last + 3) & ~between & in_passage
    same_clause = np.pad(np.diff(note.pauses) + np.diff(note.passages) == 0, 1)
    # The chance that a word of the window is still part of the same mention.
    onward = np.where(between, 1, around) * in_passage
    joined = np.vstack([onward[REACH::-1].cumprod(axis=0)[:0:-1], onward[REACH:].cumprod(axis=0)])
    unexplained = joined * ~used * telling[window]
    return {
        "words": count,
        "gaps": last - first + 1 - count,
        "pauses": note.pauses[last] - note.pauses[first],
        "anchor's tag": tags[anchors],
        "mean tag": (used * tags[window]).sum(axis=0) / count,
        "highest tag": tags[places].max(axis=0),
        "lowest tag": tags[places].min(axis=0),
        "tags between": (around * (between & ~used)).sum(axis=0),
        "tags beside": (around * beside).sum(axis=0),
        "tag before": chances[first - 1] * same_clause[first],
        "tag after": chances[(last + 1) % len(tags)] * same_clause[last + 1],
        "unexplained before": unexplained[:REACH].sum(axis=0),
        "unexplained after": unexplained[REACH:].sum(axis=0),
        "most unexplained": unexplained.max(axis=0),
        "mention beyond": (joined * ~between).sum(axis=0),
        "capitals": note.capitals[anchors],
        "place in note": anchors / len(tags),
    }
