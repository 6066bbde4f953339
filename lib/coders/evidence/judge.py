"""From a note's hits to its codes' logits, in three learned steps."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lib.coders.evidence import context
from lib.coders.evidence.features import Features
from lib.coders.evidence.hashed import SIZE, fit_weights
from lib.coders.evidence.matching import Hits, best_of_each
from lib.coders.evidence.ranker import Ranker, fit_ranker
from lib.coders.evidence.rivals import code_features
from lib.coders.evidence.settings import EvidenceSettings
from lib.coders.evidence.words import Example, NoteWords
from lib.coders.labels import Labels

FEWEST_KEPT, WORDS_PER_KEPT = 250, 3
EASY_SHARE, HOPELESS, CONTEXT_FOLDS = 0.2, -5.0, 3


class Judgement(NamedTuple):
    """K label columns and their logits; and the H hits behind them, best first, with their own."""

    codes: np.ndarray
    logits: np.ndarray
    hit_codes: np.ndarray
    hit_places: np.ndarray
    hit_logits: np.ndarray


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

    def __init__(self, labels: Labels, settings: EvidenceSettings) -> None:
        self.settings, self.parts = settings, context.code_parts(labels.codes)
        ancestors = np.stack([np.unique(nodes, return_inverse=True)[1] for nodes in labels.nodes[1:3]])
        self.ancestors = None if settings.leave_out == "rivals" else ancestors

    def __call__(self, note: NoteWords, hits: Hits) -> Judgement:
        hits, logits = self._shortlist(note, hits)
        corrections = self.of_context[context.traits(note, hits, self.parts)].sum(axis=1)
        return self._judgement(*self._corrected(hits, logits, corrections))

    def _shortlist(self, note: NoteWords, hits: Hits) -> tuple[Hits, np.ndarray]:
        """Each code's best hit at each word, and of those the best: more in a longer note."""
        logits, size = self.of_hits.logits(hits.features), len(note.stems)
        best = best_of_each(hits.codes.astype(np.int64) * size + hits.places[:, 0], logits, 1)
        best = best[np.argsort(-logits[best], kind="stable")[: max(FEWEST_KEPT, size // WORDS_PER_KEPT)]]
        return hits.only(best), logits[best]

    def _corrected(self, hits: Hits, logits: np.ndarray, corrections: np.ndarray) -> tuple[Hits, np.ndarray]:
        order = np.argsort(-logits - corrections, kind="stable")
        hits = hits._replace(
            features=hits.features | Features.of({"first logit": logits, "context": corrections})
        )
        return hits.only(order), (logits + corrections)[order]

    def _judgement(self, hits: Hits, logits: np.ndarray) -> Judgement:
        codes, features = code_features(hits, logits, self.ancestors)
        return Judgement(codes, self.of_codes.logits(features), hits.codes, hits.places, logits)

    def fit(self, examples: Sequence[Example], found: Sequence[Hits]) -> list[Judgement]:
        """Learn from hits whose finder had not seen their notes. Returns those notes' judgements."""
        seed = self.settings.seed
        self.of_hits = fit_ranker(self._hit_rows(examples, found), members=2, epochs=5, seed=seed)
        short = [self._shortlist(example.note, hits) for example, hits in zip(examples, found, strict=True)]
        corrections = self._fit_context(examples, short)
        corrected = [
            self._corrected(*shortlist, change) for shortlist, change in zip(short, corrections, strict=True)
        ]
        rows = []
        for example, (hits, logits) in zip(examples, corrected, strict=True):
            codes, features = code_features(hits, logits, self.ancestors)
            rows.append((features, np.isin(codes, example.codes), np.ones(len(codes))))
        self.of_codes = fit_ranker(rows, members=6, epochs=5, seed=seed)
        return [self._judgement(*shortlist) for shortlist in corrected]

    def _hit_rows(
        self, examples: Sequence[Example], found: Sequence[Hits]
    ) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
        """Features, truth and weight. A gold code's hit on other words is neither right nor wrong."""
        generator = np.random.default_rng(self.settings.seed)
        for example, hits in zip(examples, found, strict=True):
            right = on_evidence(example, hits)
            easy = ~right & (hits.features["naive odds"] < 0)
            kept = right | ~np.isin(hits.codes, example.codes) & (
                generator.random(len(easy)) < np.where(easy, EASY_SHARE, 1)
            )
            yield hits.features.rows(kept), right[kept], np.where(easy, 1 / EASY_SHARE, 1)[kept]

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


def _joined(rows: Iterator[tuple[np.ndarray, ...]]) -> tuple[np.ndarray, ...]:
    return tuple(map(np.concatenate, zip(*rows, strict=True)))
