"""The one type that every reader returns."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from data_prep.codes import CodeError, CodeSystem
from data_prep.errors import UserError

SPLITS = ("train", "dev", "test")
Span = tuple[int, int]


@dataclass(frozen=True)
class Evidence:
    """The characters that justify a code. A broken phrase has several spans."""

    code: str
    spans: tuple[Span, ...]


@dataclass(frozen=True, repr=False)
class Document:
    """A coded note. It has no `repr`, so that its text cannot slip into a log.

    Attributes:
        as_given: The user's cell, if `text` is a tidied form of it. Spans that the user sees must index this.
    """

    doc_id: str
    patient_id: str
    split: str
    text: str
    codes: tuple[str, ...]
    evidence: tuple[Evidence, ...] = ()
    as_given: str = ""

    @property
    def original(self) -> str:
        return self.as_given or self.text


@dataclass(frozen=True, repr=False, eq=False)
class Corpus:
    """Coded notes in three splits.

    Attributes:
        kind: Where the notes come from. Only `simulated` and `open` text may be shown.
        background: Uncoded text, with no copy of a dev or test note.
        valid_codes: The only predictions that the shared task's scorer accepts, where that matters.
        notices: What the reader wants the user to know. They hold counts, never text or ids.
        details: Where the things that a notice counts are. They can name a note's file, so the book leaves them out.
        under_copyright: The text is open to read, but not ours to publish.
    """

    name: str
    kind: Literal["simulated", "open", "mimic", "own"]
    language: str
    system: CodeSystem
    documents: tuple[Document, ...]
    credit: str = ""
    background: tuple[str, ...] = ()
    valid_codes: frozenset[str] | None = None
    notices: tuple[str, ...] = ()
    under_copyright: bool = False
    details: tuple[str, ...] = ()

    @property
    def private(self) -> bool:
        return self.kind in ("mimic", "own")

    @property
    def called(self) -> str:
        """Its name in a sentence."""
        return {"simulated": "simulated notes", "own": "your own notes"}.get(self.kind, self.name)

    @property
    def quotable(self) -> bool:
        return not (self.private or self.under_copyright)

    def split(self, name: str) -> list[Document]:
        """The notes of `train`, `dev` or `test`, in the corpus's order."""
        return [document for document in self.documents if document.split == name]

    def recoded(self, mapping: Mapping[str, str | None], mask: bool = False) -> "Corpus":
        """A copy with codes replaced. One that maps to None is dropped if `mask` is set, and else kept."""

        def recode(document: Document) -> Document:
            codes = (mapping.get(code, code) or (None if mask else code) for code in document.codes)
            return replace(document, codes=tuple(sorted(set(filter(None, codes)))), evidence=())

        return replace(self, documents=tuple(map(recode, self.documents)))

    def code_named(self, typed: str) -> str:
        """The normal form of a code that a user asks about."""
        try:
            known = (spelling for spelling in (typed, typed.upper()) if spelling in self.labels)
            return next(known, "") or self.system.normalise(typed)
        except CodeError as error:
            raise UserError(f"The code {typed} {error}.") from None

    def notes_by_node(self, lines: Mapping[str, Sequence[str]]) -> list[Counter[str]]:
        """For each of the four levels, the training notes under each node, given each code's line of nodes."""
        training = self.split("train")
        return [
            Counter(node for document in training for node in {lines[code][level] for code in document.codes})
            for level in range(4)
        ]

    def check_trainable(self) -> None:
        for name in SPLITS:
            if not any(document.codes for document in self.split(name)):
                raise UserError(
                    f"The {name} split has no coded note, and training needs all three splits. "
                    "Add notes, or use --split patient to split them anew."
                )

    @cached_property
    def training_counts(self) -> Counter[str]:
        return Counter(code for document in self.split("train") for code in document.codes)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What a model can give. On MIMIC it is the published set, and elsewhere the training codes."""
        documents = self.documents if self.kind == "mimic" else self.split("train")
        return tuple(sorted({code for document in documents for code in document.codes}))

    @cached_property
    def fitting_texts(self) -> tuple[str, ...]:
        """All the text that a vocabulary or word vectors may see."""
        return tuple(document.text for document in self.split("train")) + self.background

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the notes and their codes, the same however the files were packed."""
        rows = (
            (document.doc_id, document.split, document.text, document.codes) for document in self.documents
        )
        others = (*self.background, *sorted(self.valid_codes or ()))
        return content_hash([self.language, self.system.name, content_hash(rows), *others])

    @cached_property
    def key(self) -> str:
        """A hash of all that a run can learn from or be scored on: also patients, evidence, titles and the tree."""
        notes = (
            (document.patient_id, [(item.code, item.spans) for item in document.evidence])
            for document in self.documents
        )
        codes = sorted({code for document in self.documents for code in document.codes})
        meanings = ((self.system.wordings(code), self.system.lineage(code)) for code in codes)
        return content_hash(
            [self.fingerprint, self.kind, content_hash(notes), content_hash(meanings), self.system.edition()]
        )


def content_hash(items: Iterable[object]) -> str:
    running = hashlib.sha256()
    for item in items:
        running.update(json.dumps(item).encode())
    return running.hexdigest()[:16]
