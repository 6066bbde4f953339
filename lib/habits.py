"""What a corpus's coders do that a rule book would not: coding what a note denies, and giving rival codes together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import triu

from data_prep.corpus import Corpus, Document, Span
from data_prep.storage import cached, digest, read_json, write_json
from data_prep.text.assertions import Assertions
from data_prep.text.cues import CUES
from lib.coders.labels import Labels

VERSION = 1
MOST_CHARACTERS, LONGEST_NAME = 2_000_000, 4
WORD = re.compile(r"\w+")
# Below this the reader's own mistakes could explain the count.
TELLING_SHARE, FEWEST_CASES = 0.2, 10
Name = tuple[str, ...]


class DeniedFindings(NamedTuple):
    """How often a training note names a code only to deny it, and how often the note has that code all the same."""

    cases: int
    coded: int

    @property
    def are_coded(self) -> bool:
        return self.cases >= FEWEST_CASES and self.coded >= TELLING_SHARE * self.cases

    def __str__(self) -> str:
        return (
            f"Where a training note names a code only to deny it, the coders gave the code in {self.coded:,} of "
            f"{self.cases:,} cases."
        )


def _names(corpus: Corpus) -> dict[Name, str]:
    """Short names of the training codes: a title up to its first comma, and the phrases that coders marked."""
    uses: dict[Name, Counter[str]] = defaultdict(Counter)
    for code, count in corpus.training_counts.items():
        uses[tuple(WORD.findall(corpus.system.title(code).partition(",")[0].lower()))][code] += count
    for document in corpus.split("train"):
        for mark in document.evidence:
            uses[tuple(WORD.findall(document.text[mark.spans[0][0] : mark.spans[-1][1]].lower()))][
                mark.code
            ] += 1
    return {name: codes.most_common(1)[0][0] for name, codes in uses.items() if 0 < len(name) <= LONGEST_NAME}


def _mentions(document: Document, names: Mapping[Name, str]) -> Iterator[tuple[str, Span]]:
    words = list(WORD.finditer(document.text))
    lowered = tuple(word[0].lower() for word in words)
    for first in range(len(words)):
        for end in range(first + 1, min(first + LONGEST_NAME, len(words)) + 1):
            if code := names.get(lowered[first:end]):
                yield code, (words[first].start(), words[end - 1].end())


def _count_denied(corpus: Corpus) -> DeniedFindings:
    training, names = corpus.split("train"), _names(corpus)
    cases = coded = 0
    for document in training[:: 1 + sum(len(note.text) for note in training) // MOST_CHARACTERS]:
        note, spans_of = Assertions(document.text, corpus.language), defaultdict(list)
        for code, span in _mentions(document, names):
            spans_of[code].append(span)
        for code, spans in spans_of.items():
            if all(note.of(*span) == "denied" for span in spans):
                cases, coded = cases + 1, coded + (code in document.codes)
    return DeniedFindings(cases, coded)


def denied_findings(corpus: Corpus) -> DeniedFindings:
    """On notes evenly spaced to give about two million characters."""
    if corpus.language not in CUES or not corpus.system.is_about_patients:
        return DeniedFindings(0, 0)

    def write(folder: Path) -> None:
        write_json(folder / "counts.json", _count_denied(corpus))

    return DeniedFindings(*read_json(cached("habits", digest(VERSION, corpus.key), write) / "counts.json"))


def pairs_coded_together(corpus: Corpus, labels: Labels) -> np.ndarray:
    """Sorted numbers, first × L + second, for each two columns that some training note has."""
    targets = labels.targets(corpus.split("train"))
    together = triu(targets.T @ targets, k=1).tocoo()
    return np.sort(together.row.astype(np.int64) * len(labels.codes) + together.col)
