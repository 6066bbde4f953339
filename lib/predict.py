"""Coding new notes with a stored run, with the words that each code rests on."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypedDict

import numpy as np
from scipy.special import expit

from data_prep.codes import SYSTEMS, Kind
from data_prep.errors import UserError
from data_prep.progress import progress
from data_prep.text.cues import CUES
from data_prep.text.preprocessor import UNKNOWN, EncodedNote
from data_prep.text.tidy import Tidied
from lib.metrics.ranking import best_first
from lib.runs import Run
from lib.withholding import Rules

FEWEST_LISTED, NOTES_AT_ONCE = 10, 256
MOST_UNKNOWN = 0.5


class EvidenceSpan(TypedDict):
    start: int
    end: int


class Code(TypedDict):
    """`withheld` is empty, or says why a code that scores above the threshold is not assigned."""

    code: str
    kind: Kind
    title: str
    score: float
    assigned: bool
    withheld: str
    billable: bool | None
    evidence: list[EvidenceSpan]


class Prediction(TypedDict):
    """A note's codes, best first. `notice` is empty unless something limits the answer."""

    doc_id: str
    system: str
    codes: list[Code]
    notice: str


def _above_threshold(
    run: Run, text: str, note: EncodedNote, logits: np.ndarray
) -> tuple[int | None, list[str]]:
    """How many codes could be assigned, or None for a note with no words; and the note's notices."""
    # The space in front makes this a count of the letters before each place. The last keeps a final NUL in place.
    characters = np.array([f" {text[: note.spans.max(initial=0)]} "]).view("U1")
    letters_before = np.strings.isalpha(characters).cumsum()
    words = letters_before[note.spans[:, 1]] > letters_before[note.spans[:, 0]]
    if not words.any():
        return None, ["The note has no words."]
    unknown = np.mean(note.words[words] == UNKNOWN)
    notices = [f"Only {len(note.words):,} tokens of the note were read."] if note.truncated else []
    if unknown > MOST_UNKNOWN:
        notices.append(
            f"The model knows only {1 - unknown:.0%} of the words, so no code is assigned. Is the note in its language?"
        )
    return int(np.sum(logits >= run.threshold)) if unknown <= MOST_UNKNOWN else 0, notices


def _predict_together(
    run: Run, given: Mapping[str, str], top: int | None, rules: Rules, as_coded: bool
) -> Iterator[Prediction]:
    texts = [Tidied(text) for text in given.values()]
    notes = run.coder.encode(tidied.text for tidied in texts)
    scores = run.coder.score_notes(notes)
    if not np.isfinite(scores).all():
        raise UserError(
            f"The model in {run.folder} diverged in training, and gives no scores. Train it again."
        )
    limits = [
        _above_threshold(run, tidied.text, note, logits)
        for tidied, note, logits in zip(texts, notes, scores, strict=True)
    ]
    # The rules need the evidence of every code above the threshold, even if fewer are listed.
    best: list[list[int]] = [
        [] if above is None else best_first(logits, max(above, top or FEWEST_LISTED)).tolist()
        for logits, (above, _) in zip(scores, limits, strict=True)
    ]
    evidence, system = run.coder.evidence(notes, best), SYSTEMS[run.system]
    for place, doc_id in enumerate(given):
        tidied, (above, notices) = texts[place], limits[place]
        spans_of = dict(zip(best[place], evidence[place], strict=True))
        candidates = dict(islice(spans_of.items(), above))
        withheld = {} if as_coded else rules.withheld(tidied.text, candidates)
        codes: list[Code] = [
            {
                "code": run.labels.codes[column],
                "kind": system.kind(run.labels.codes[column]),
                "title": run.labels.titles[column],
                "score": float(expit(float(scores[place, column]))),
                "assigned": column in candidates and column not in withheld,
                "withheld": withheld.get(column, ""),
                "billable": rules.is_billable(column),
                "evidence": [{"start": start, "end": end} for start, end in tidied.spans_as_given(spans)],
            }
            for column, spans in spans_of.items()
        ]
        if top and (unlisted := sum(code["assigned"] for code in codes[top:])):
            notices.append(f"Assigned codes that are not among the {top} listed: {unlisted}.")
        notice = " ".join([run.warning, *notices]).strip()
        yield {"doc_id": doc_id, "system": run.system, "codes": codes[:top], "notice": notice}


def rules_notice(run: Run) -> str:
    """What a user should know of the rules with this run. Usually nothing."""
    if not SYSTEMS[run.system].is_about_patients:
        return ""
    if run.coder.preprocessor.language not in CUES:
        return "Denials are only recognised in English and Spanish, so a code may be assigned for what a note denies."
    if run.denied_findings.are_coded:
        return f"{run.denied_findings} Such codes are listed but not assigned. To follow the coders, use --as-coded."
    return ""


def predict(
    run: Run, notes: Mapping[str, str], top: int | None = None, as_coded: bool = False
) -> list[Prediction]:
    """Code texts, given by id.

    Args:
        top: How many codes to list for each note. By default all that are above the threshold, and at least ten.
        as_coded: Assign every code above the threshold, as a run's scores do, even if the note denies it.
    """
    remaining: Iterator[tuple[str, str]] = iter(progress(notes.items(), "Coding"))
    predictions: list[Prediction] = []
    rules = Rules(run)
    while part := dict(islice(remaining, NOTES_AT_ONCE)):
        predictions += _predict_together(run, part, top, rules, as_coded)
    return predictions
