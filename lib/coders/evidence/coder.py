"""The book's own coder: it finds phrases that could justify a code, and learns which to believe."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit

from data_prep.corpus import Corpus, Document, Span
from data_prep.errors import UserError
from data_prep.progress import progress
from data_prep.splits import patient_groups
from data_prep.text.preprocessor import EncodedNote
from lib.coders.base import Coder, Encoded, Fitted, TokenWeights, Weights, evidence_spans
from lib.coders.evidence.catalogue import likely_codes
from lib.coders.evidence.companions import Companions
from lib.coders.evidence.counting import Counting, CountingTeacher
from lib.coders.evidence.features import Features, names_as_array, names_in
from lib.coders.evidence.finder import Finder, Teacher
from lib.coders.evidence.judge import Judge, Judgement
from lib.coders.evidence.lexicon import Lexicon
from lib.coders.evidence.links import Speller
from lib.coders.evidence.matching import Breadth, Hits
from lib.coders.evidence.opinions import Opinion
from lib.coders.evidence.ranker import Ranker
from lib.coders.evidence.settings import EvidenceSettings
from lib.coders.evidence.words import Example, NoteWords, read
from lib.coders.labels import Labels

FOLDS, MOST_JUDGED_WORDS = 5, 300_000
UNFOUND = -7.0  # Added to the prior log-odds of a code that has no hit.
MOST_SPANS, LEAST_SHARE = 5, 0.5


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ReadNote(EncodedNote):
    reading: NoteWords


def _learning_from(corpus: Corpus, settings: EvidenceSettings) -> Corpus:
    if not settings.learn_from_dev:
        return corpus
    documents = (
        replace(document, split="train") if document.split == "dev" else document
        for document in corpus.documents
    )
    return replace(corpus, documents=tuple(documents))


def _unseen_codes(corpus: Corpus, settings: EvidenceSettings) -> list[str]:
    return [] if settings.leave_out == "unseen" else likely_codes(corpus)


class EvidenceCoder(Coder):
    name, label, colour, version = "evidence", "Evidence coder", "#E69F00", 2
    Settings = EvidenceSettings
    paper = {"max_tokens": 10_000}

    counting: Counting | None

    @cached_property
    def _judgements(self) -> WeakKeyDictionary[EncodedNote, Judgement]:
        """Kept while a note lives, so that scoring it and showing its evidence take one judgement."""
        return WeakKeyDictionary()

    @staticmethod
    def labels_for(corpus: Corpus, settings: EvidenceSettings) -> Labels:
        corpus = _learning_from(corpus, settings)
        return Labels.of(corpus, more=_unseen_codes(corpus, settings))

    def encode(self, texts: Iterable[str]) -> list[EncodedNote]:
        return [self._read(text) for text in progress(texts, "Words")]

    def _read(self, text: str) -> ReadNote:
        note = read(text, self.preprocessor.language, self.settings.max_tokens)
        words = self.preprocessor.word_ids([text[start:end].lower() for start, end in note.spans.tolist()])
        opens = np.diff(note.passages, prepend=-1) > 0
        return ReadNote(
            words, note.spans, np.zeros(len(words), np.int16), opens, note.truncated, reading=note
        )

    def _example(self, document: Document, note: NoteWords) -> Example:
        column = self.labels.column
        evidence = () if self.settings.leave_out == "spans" else document.evidence
        marks = [
            (column[mark.code], note.places(mark.spans)) for mark in evidence if mark.code in document.codes
        ]
        return Example(
            note, [column[code] for code in document.codes], [mark for mark in marks if len(mark[1])]
        )

    def fit(self, corpus: Corpus, training: Encoded, dev: Encoded, checkpoint: Path | None) -> Fitted:
        """The judge learns from hits as they will be in new notes: found by a lexicon that has not seen the note."""
        documents, notes = corpus.split("train"), _as_read(training)
        if self.settings.learn_from_dev:
            documents, notes = documents + corpus.split("dev"), notes + _as_read(dev)
        corpus = _learning_from(corpus, self.settings)
        examples = [
            self._example(document, note.reading) for document, note in zip(documents, notes, strict=True)
        ]
        teacher = Teacher(corpus, self.labels, self.settings, examples, _unseen_codes(corpus, self.settings))
        examples = teacher.marked(range(len(notes)))
        self.finder = teacher.finder(examples)

        folds = patient_groups([document.patient_id for document in documents]) % FOLDS
        order = np.argsort(folds, kind="stable")
        judged = np.zeros(len(notes), bool)
        judged[order] = np.cumsum([len(notes[place].words) for place in order]) <= MOST_JUDGED_WORDS
        judged[len(training) :] = True
        counter = (
            CountingTeacher(examples, len(self.labels.codes))
            if self.settings.leave_out != "counting"
            else None
        )
        self.counting = counter.counting() if counter else None
        found: dict[int, Hits | None] = {}
        counted: list[tuple[np.ndarray, Companions, Finder]] = []
        for fold in progress(np.unique(folds[judged]), "Folds") if folds.any() else ():
            known, others = np.flatnonzero(folds != fold), np.flatnonzero(judged & (folds == fold))
            finder = teacher.finder(teacher.marked(known.tolist()))
            finder.speller.look_up(stem for place in others for stem in notes[place].reading.stems)
            found |= {place: finder.hits(notes[place].reading) for place in others.tolist()}
            if counter:
                counted += [(*of_note, finder) for of_note in counter.as_if_new(known, others)]
        if not any(found.values()):
            raise UserError(
                "The evidence coder found nothing to learn from. It needs training notes of several patients, "
                "in the language that --language names."
            )
        self.judge = Judge(self.labels, self.settings, self.finder.breadth)
        opinions = starmap(self._opinion, counted) if counter else [None] * len(found)
        judgements = self.judge.fit([examples[place] for place in found], list(found.values()), opinions)
        if not self.settings.learn_from_dev:
            return Fitted()
        # So that the threshold is not tuned on known answers.
        as_if_new = dict(zip(found, judgements, strict=True))
        return Fitted(
            dev_scores=self.scores_from([as_if_new[place] for place in range(len(training), len(notes))])
        )

    def _opinion(self, of_trained: np.ndarray, companions: Companions, finder: Finder) -> Opinion:
        assert self.counting
        counted = np.zeros(len(self.labels.codes), np.float32)
        counted[self.counting.trained] = of_trained
        return Opinion(counted, finder.codes["code's prior"], companions)

    def judgement(self, note: EncodedNote) -> Judgement:
        if note not in self._judgements:
            reading, counting = _as_read([note])[0].reading, self.counting
            opinion = (
                self._opinion(counting.scores(reading), counting.companions, self.finder)
                if counting
                else None
            )
            self._judgements[note] = self.judge(reading, self.finder.hits(reading), opinion)
        return self._judgements[note]

    def scores_from(self, judgements: Sequence[Judgement]) -> np.ndarray:
        """(notes, L) logits. A code that was not found keeps a low score, by how common it is."""
        scores = np.tile(self.finder.codes["code's prior"] + np.float32(UNFOUND), (len(judgements), 1))
        for row, judgement in zip(scores, judgements, strict=True):
            row[judgement.codes] = judgement.logits
        return scores

    def score_notes(self, notes: Encoded, precision: str = "float32") -> np.ndarray:
        self.finder.speller.look_up(stem for note in _as_read(notes) for stem in note.reading.stems)
        return self.scores_from([self.judgement(note) for note in progress(notes, "Hits")])

    def _hits_of(self, note: EncodedNote, column: int) -> list[tuple[np.ndarray, float]]:
        """A code's best hits that share no word, with their chances."""
        judgement = self.judgement(note)
        rows = np.flatnonzero(judgement.hit_codes == column)
        chosen: list[tuple[np.ndarray, float]] = []
        for places, chance in zip(judgement.hit_places[rows], expit(judgement.hit_logits[rows]), strict=True):
            if chosen and (len(chosen) == MOST_SPANS or chance < LEAST_SHARE * chosen[0][1]):
                break
            if all(places.min() > other.max() or places.max() < other.min() for other, _ in chosen):
                chosen.append((places, chance))
        return chosen

    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        for place, (note, chosen) in enumerate(zip(notes, columns, strict=True)):
            weights = np.zeros((1, len(chosen), len(note.words)), np.float32)
            for row, column in zip(weights[0], chosen, strict=True):
                for places, chance in self._hits_of(note, column):
                    row[places] = chance
                if not row.any():
                    row[:] = self._counted_words(note, column)
            yield place, weights

    def _counted_words(self, note: EncodedNote, column: int) -> np.ndarray:
        """(N,) weights for a code with no hit, which only counting speaks for."""
        reading = _as_read([note])[0].reading
        return self.counting.word_weights(reading, column) if self.counting else np.zeros(len(note.words))

    def evidence(self, notes: Encoded, columns: Sequence[Sequence[int]]) -> list[list[list[Span]]]:
        return [
            [self._spans_of(note, column) for column in chosen]
            for note, chosen in zip(notes, columns, strict=True)
        ]

    def _spans_of(self, note: EncodedNote, column: int) -> list[Span]:
        """Each hit, from its first word to its last."""
        hits = self._hits_of(note, column)
        spans = [(int(note.spans[places.min(), 0]), int(note.spans[places.max(), 1])) for places, _ in hits]
        return spans or evidence_spans(note.spans, self._counted_words(note, column))

    def sizes(self) -> dict[str, int]:
        return super().sizes() | {"entries": len(self.finder.lexicon.codes)}

    def weights(self) -> Weights:
        finder, judge = self.finder, self.judge
        lexicon = {field.name: getattr(finder.lexicon, field.name) for field in fields(Lexicon)}
        words = json.dumps({"words": finder.speller.words, "links": lexicon.pop("links")}).encode()
        lexicon["records"] = finder.lexicon.records.values
        named: dict[str, Ranker | Features] = {
            "hits": judge.of_hits,
            "codes": judge.of_codes,
            "lexicon.records": finder.lexicon.records,
        }
        return {
            **{f"{part}.names": names_as_array(table.names) for part, table in named.items()},
            "records.names": names_as_array(finder.codes.names),
            **{f"lexicon.{name}": array for name, array in lexicon.items()},
            **{f"hits.{name}": array for name, array in judge.of_hits.arrays().items()},
            **{f"codes.{name}": array for name, array in judge.of_codes.arrays().items()},
            "words": np.frombuffer(words, np.uint8),
            "tagger": finder.tagger,
            "breadth": np.array(finder.breadth),
            "records": finder.codes.values,
            "context": judge.of_context,
            **{
                f"counting.{name}": array
                for name, array in (self.counting.arrays() if self.counting else {}).items()
            },
        }

    def restore(self, weights: Weights) -> None:
        def part(prefix: str) -> Weights:
            return {
                name.removeprefix(prefix): array for name, array in weights.items() if name.startswith(prefix)
            }

        def names(table: str) -> tuple[str, ...]:
            return names_in(weights[f"{table}.names"])

        words = json.loads(weights["words"].tobytes())
        speller = Speller(words["words"], exact=self.settings.leave_out == "spelling")
        arrays = {name: array for name, array in part("lexicon.").items() if not name.startswith("records")}
        records = Features(names("lexicon.records"), weights["lexicon.records"])
        lexicon = Lexicon(**arrays, records=records, links=words["links"])
        breadth, of_codes = (
            Breadth(*weights["breadth"].tolist()),
            Features(names("records"), weights["records"]),
        )
        self.finder = Finder(speller, lexicon, weights["tagger"], of_codes, breadth)
        self.judge = Judge(self.labels, self.settings, breadth)
        self.judge.of_hits = Ranker.of(names("hits"), part("hits."))
        self.judge.of_codes = Ranker.of(names("codes"), part("codes."))
        self.judge.of_context = weights["context"]
        self.counting = Counting.from_arrays(part("counting.")) if part("counting.") else None


def _as_read(notes: Encoded) -> list[ReadNote]:
    read_notes = [note for note in notes if isinstance(note, ReadNote)]
    if len(read_notes) < len(notes):
        raise TypeError("The evidence coder takes only notes from its own `encode`.")
    return read_notes
