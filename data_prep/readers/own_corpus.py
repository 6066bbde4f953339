"""What a user's table and their brat folder have in common."""

from collections.abc import Sequence
from dataclasses import replace

from data_prep.codes import CodeSystem
from data_prep.corpus import SPLITS, Corpus, Document
from data_prep.readers.faults import counted
from data_prep.readers.options import FileOptions
from data_prep.splits import split_by_patient
from data_prep.text.tidy import Tidied

MOST_CHARACTERS = 1_000_000
SPLIT_NAMES = {name: name for name in SPLITS} | {
    "training": "train",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "testing": "test",
}


def own_document(doc_id: str, patient_id: str, split: str, given: str) -> Document:
    text = Tidied(given).text.strip()
    return Document(doc_id, patient_id, split, text, (), as_given=given * (given != text))


def own_corpus(
    notes: Sequence[Document],
    system: CodeSystem,
    options: FileOptions,
    notices: Sequence[str],
    details: Sequence[str],
) -> Corpus:
    """Notes that name no patient count as their own, and notes that have no split are given one."""
    documents = tuple(replace(note, patient_id=note.patient_id or note.doc_id) for note in notes)
    if options.by_patient or not documents[0].split:
        documents = split_by_patient(documents)
    counts = {
        "Notes without a code, kept as having none": sum(not note.codes for note in notes),
        "Spans whose code is not among their note's codes, not used": sum(
            mark.code not in note.codes for note in notes for mark in note.evidence
        ),
    }
    notices = [*notices, *(counted(counts) if any(note.codes for note in notes) else ["No note has a code."])]
    language = options.language or "en"
    return Corpus(
        "own notes",
        "own",
        language,
        system,
        documents,
        "Private data",
        notices=tuple(notices),
        details=tuple(details),
    )
