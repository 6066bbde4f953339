"""Coding new notes with a stored run, with the words that each code rests on."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypedDict

import numpy as np
from scipy.special import expit

from data_prep.codes import SYSTEMS, Kind
from data_prep.errors import UserError
from data_prep.progress import progress
from data_prep.text.preprocessor import UNKNOWN, EncodedNote
from data_prep.text.tidy import Tidied
from lib.runs import Run

FEWEST_LISTED, NOTES_AT_ONCE = 10, 256
MOST_UNKNOWN = 0.5


class EvidenceSpan(TypedDict):
    start: int
    end: int


class Code(TypedDict):
    code: str
    kind: Kind
    title: str
    score: float
    assigned: bool
    evidence: list[EvidenceSpan]


class Prediction(TypedDict):
    """A note's codes, best first. `notice` is empty unless something limits the answer."""

    doc_id: str
    system: str
    codes: list[Code]
    notice: str


def _rank(
    run: Run, text: str, note: EncodedNote, logits: np.ndarray, top: int | None
) -> tuple[dict[int, bool], str]:
    """The columns to list, best first, each with whether it is assigned; and the note's notice."""
    words = np.array([any(map(str.isalpha, text[start:end])) for start, end in note.spans.tolist()])
    if not words.any():
        return {}, "The note has no words."
    unknown = np.mean(note.words[words] == UNKNOWN)
    notices = [f"Only {len(note.words):,} tokens of the note were read."] if note.truncated else []
    if unknown > MOST_UNKNOWN:
        notices.append(
            f"The model knows only {1 - unknown:.0%} of the words, so no code is assigned. Is the note in its language?"
        )
    assigned = (logits >= run.threshold) & (unknown <= MOST_UNKNOWN)
    best = np.argsort(-logits, kind="stable")[: top or max(FEWEST_LISTED, assigned.sum())]
    if unlisted := assigned.sum() - assigned[best].sum():
        notices.append(f"Assigned codes that are not among the {top} listed: {unlisted}.")
    return dict(zip(best.tolist(), assigned[best].tolist(), strict=True)), " ".join(notices)


def _predict_together(run: Run, given: Mapping[str, str], top: int | None) -> Iterator[Prediction]:
    texts = [Tidied(text) for text in given.values()]
    notes = run.coder.encode(tidied.text for tidied in texts)
    scores = run.coder.score_notes(notes)
    if not np.isfinite(scores).all():
        raise UserError(
            f"The model in {run.folder} diverged in training, and gives no scores. Train it again."
        )
    ranked = [
        _rank(run, tidied.text, note, logits, top)
        for tidied, note, logits in zip(texts, notes, scores, strict=True)
    ]
    evidence = run.coder.evidence(notes, [list(listed) for listed, _ in ranked])
    system = SYSTEMS.get(run.system)
    for doc_id, tidied, logits, (listed, notice), found in zip(
        given, texts, scores, ranked, evidence, strict=True
    ):
        codes: list[Code] = [
            {
                "code": run.labels.codes[column],
                "kind": system.kind(run.labels.codes[column]) if system else "diagnosis",
                "title": run.labels.titles[column],
                "score": float(expit(float(logits[column]))),
                "assigned": assigned,
                "evidence": [{"start": start, "end": end} for start, end in tidied.spans_as_given(spans)],
            }
            for (column, assigned), spans in zip(listed.items(), found, strict=True)
        ]
        yield {
            "doc_id": doc_id,
            "system": run.system,
            "codes": codes,
            "notice": f"{run.warning} {notice}".strip(),
        }


def predict(run: Run, notes: Mapping[str, str], top: int | None = None) -> list[Prediction]:
    """Code texts, given by id.

    Args:
        top: How many codes to list for each note. By default all that are assigned, and at least ten.
    """
    remaining: Iterator[tuple[str, str]] = iter(progress(notes.items(), "Coding"))
    predictions: list[Prediction] = []
    while part := dict(islice(remaining, NOTES_AT_ONCE)):
        predictions += _predict_together(run, part, top)
    return predictions
