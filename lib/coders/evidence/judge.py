"""From a note's hits to its codes' logits, in three learned steps."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from lib.coders.evidence import context
from lib.coders.evidence.features import Features
from lib.coders.evidence.hashed import SIZE, fit_weights
from lib.coders.evidence.matching import Breadth, Hits, best_of_each
from lib.coders.evidence.opinions import HAS_A_HIT, Opinion, with_opinion
from lib.coders.evidence.ranker import Ranker, fit_ranker
from lib.coders.evidence.rivals import code_features
from lib.coders.evidence.settings import EvidenceSettings
from lib.coders.evidence.words import Example, NoteWords
from lib.coders.labels import Labels

EASY_SHARE, HOPELESS, CONTEXT_FOLDS = 0.2, -5.0, 3
HOPELESS_COUNT = 0.03
HIT_EPOCHS, CODE_EPOCHS, CODE_MEMBERS = 3, 8, 6


class Judgement(NamedTuple):
    """K label columns and their logits; and the H hits behind them, best first, with their own."""

    codes: np.ndarray
    logits: np.ndarray
    hit_codes: np.ndarray
    hit_places: np.ndarray
    hit_logits: np.ndarray


NOTHING = Judgement(*(np.empty(shape, int) for shape in (0, 0, 0, (0, 1), 0)))
Shortlist = tuple[Hits, np.ndarray]  # A note's best hits, best first, and their logits.


def on_evidence(example: Example, hits: Hits) -> np.ndarray:
    """(H,) whether a hit touches a word that is marked for its code."""
    size = len(example.note.stems)
    marked = [code * size + place for code, places in example.marks for place in places]
    return np.isin(hits.codes[:, None].astype(np.int64) * size + hits.places, marked).sum(axis=1) > 0


class Judge:
    """Ready after `fit`, or once its three parts are set.

    Attributes:
        of_hits: Ranks a hit by its own features.
        of_context: Hashed weights that correct that by the words around it.
        of_codes: Ranks a code by its hits and their rivals.
    """

    of_hits: Ranker
    of_context: np.ndarray
    of_codes: Ranker

    def __init__(self, labels: Labels, settings: EvidenceSettings, breadth: Breadth) -> None:
        self.breadth = breadth
        self.settings, self.parts = settings, context.code_parts(labels.codes)
        self.ancestors = np.stack([np.unique(nodes, return_inverse=True)[1] for nodes in labels.nodes[1:3]])

    def __call__(self, note: NoteWords, hits: Hits | None, opinion: Opinion | None) -> Judgement:
        shortlist = None
        if hits:
            hits, logits = self._shortlist(note, hits)
            corrections = self.of_context.take(context.traits(note, hits, self.parts)).sum(axis=1)
            shortlist = self._corrected(hits, logits, corrections)
        if not shortlist and not opinion:
            return NOTHING
        return self._judgement(shortlist, *self._code_rows(shortlist, opinion, self.of_codes.names))

    def _shortlist(self, note: NoteWords, hits: Hits) -> tuple[Hits, np.ndarray]:
        """Each code's best hit at each word, and of those the best: more in a longer note."""
        logits, size = self.of_hits.logits(hits.features), len(note.stems)
        best = best_of_each(hits.codes.astype(np.int64) * size + hits.places[:, 0], logits, 1)
        best = best[np.argsort(-logits[best], kind="stable")[: self.breadth.kept(size)]]
        return hits.only(best), logits[best]

    def _corrected(self, hits: Hits, logits: np.ndarray, corrections: np.ndarray) -> tuple[Hits, np.ndarray]:
        order = np.argsort(-logits - corrections, kind="stable")
        hits = hits._replace(
            features=hits.features | Features.of({"first logit": logits, "context": corrections})
        )
        return hits.only(order), (logits + corrections)[order]

    def _code_rows(
        self, shortlist: Shortlist | None, opinion: Opinion | None, names: Sequence[str]
    ) -> tuple[np.ndarray, Features]:
        """K label columns and their features. A note with no hit needs the features' `names`."""
        if shortlist:
            codes, features = code_features(
                *shortlist, None if self.settings.leave_out == "rivals" else self.ancestors
            )
        else:
            of_hits = tuple(takewhile(lambda name: name != HAS_A_HIT, names))
            codes, features = NOTHING.codes, Features(of_hits, np.empty((0, len(of_hits)), np.float32))
        return with_opinion(codes, features, opinion, self.ancestors) if opinion else (codes, features)

    def _judgement(self, shortlist: Shortlist | None, codes: np.ndarray, features: Features) -> Judgement:
        judged = NOTHING._replace(codes=codes, logits=self.of_codes.logits(features))
        if not shortlist:
            return judged
        hits, logits = shortlist
        return judged._replace(hit_codes=hits.codes, hit_places=hits.places, hit_logits=logits)

    def fit(
        self, examples: Sequence[Example], found: Sequence[Hits | None], opinions: Iterable[Opinion | None]
    ) -> Iterator[Judgement]:
        """Learn from hits and counts made by models that had not seen their notes. Gives those notes' judgements."""
        seed, with_hits = self.settings.seed, {place: hits for place, hits in enumerate(found) if hits}
        matched = [examples[place] for place in with_hits]
        self.of_hits = fit_ranker(
            self._hit_rows(matched, with_hits.values()), members=2, epochs=HIT_EPOCHS, seed=seed
        )
        short = [self._shortlist(examples[place].note, hits) for place, hits in with_hits.items()]
        corrections = self._fit_context(matched, short)
        corrected = {
            place: self._corrected(*shortlist, change)
            for place, shortlist, change in zip(with_hits, short, corrections, strict=True)
        }
        names = self._code_rows(next(iter(corrected.values())), None, ())[1].names
        candidates = [
            self._code_rows(corrected.get(place), opinion, names) for place, opinion in enumerate(opinions)
        ]
        self.of_codes = fit_ranker(
            self._rows_of_codes(examples, candidates), members=CODE_MEMBERS, epochs=CODE_EPOCHS, seed=seed
        )
        return (self._judgement(corrected.get(place), *rows) for place, rows in enumerate(candidates))

    def _rows_of_codes(
        self, examples: Sequence[Example], candidates: Sequence[tuple[np.ndarray, Features]]
    ) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
        """Features, truth and weight. Of the wrong codes that nothing speaks for, a few stand for all."""
        generator = np.random.default_rng(self.settings.seed)
        for example, (codes, features) in zip(examples, candidates, strict=True):
            right = np.isin(codes, example.codes)
            easy = ~right & (features["best logit"] < HOPELESS)
            if "counted" in features.names:
                easy = ~right & (easy | (features[HAS_A_HIT] == 0)) & (features["counted"] < HOPELESS_COUNT)
            yield _thinned(features, right, easy, np.ones_like(right), generator)

    def _hit_rows(
        self, examples: Sequence[Example], found: Iterable[Hits]
    ) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
        """Features, truth and weight. A gold code's hit on other words is neither right nor wrong."""
        generator = np.random.default_rng(self.settings.seed)
        for example, hits in zip(examples, found, strict=True):
            right = on_evidence(example, hits)
            easy, known = (
                ~right & (hits.features["naive odds"] < 0),
                right | ~np.isin(hits.codes, example.codes),
            )
            yield _thinned(hits.features, right, easy, known, generator)

    def _fit_context(
        self, examples: Sequence[Example], short: Sequence[tuple[Hits, np.ndarray]]
    ) -> list[np.ndarray]:
        """It learns single words by heart, so the next step is given corrections made without each note."""
        if self.settings.leave_out == "context":
            self.of_context = np.zeros(SIZE, np.float32)
            return [np.zeros_like(logits) for _, logits in short]
        table, right, offsets, folds = _joined(
            (
                context.traits(example.note, hits, self.parts),
                on_evidence(example, hits),
                logits,
                np.full(len(logits), place),
            )
            for place, (example, (hits, logits)) in enumerate(zip(examples, short, strict=True))
        )
        folds %= CONTEXT_FOLDS

        def without(fold: int) -> np.ndarray:
            rows = (offsets > HOPELESS) & (folds != fold)
            return fit_weights(table[rows], right[rows], offsets[rows], context.RATE)

        self.of_context, corrections = without(-1), np.zeros_like(offsets)
        for fold in range(CONTEXT_FOLDS):
            corrections[folds == fold] = without(fold)[table[folds == fold]].sum(axis=1)
        return np.split(corrections, np.cumsum([len(logits) for _, logits in short])[:-1])


def _thinned(
    features: Features, right: np.ndarray, easy: np.ndarray, known: np.ndarray, generator: np.random.Generator
) -> tuple[Features, np.ndarray, np.ndarray]:
    kept = known & (generator.random(len(easy)) < np.where(easy, EASY_SHARE, 1))
    return features.rows(kept), right[kept], np.where(easy, 1 / EASY_SHARE, 1)[kept]


def _joined(rows: Iterator[tuple[np.ndarray, ...]]) -> tuple[np.ndarray, ...]:
    return tuple(map(np.concatenate, zip(*rows, strict=True)))
