"""Why a code that scores above the threshold should still not be assigned.

A model learns which words go with a code. It seldom learns that "no fever" is not a fever, or that two codes rule each
other out, because its training notes say so too rarely. These rules come after any model, and change no score.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, islice

import numpy as np

from data_prep.codes import SYSTEMS
from data_prep.codes.exclusions import excludes
from data_prep.corpus import Span
from data_prep.text.assertions import Assertion, Assertions
from data_prep.text.cues import CUES
from lib.runs import Run

REASONS: dict[Assertion, str] = {
    "denied": "The note denies it.",
    "hypothetical": "The note only says that it could happen.",
    "someone else's": "The note says it of someone else.",
    "unanswered": "It is only a field of a form, with no answer.",
}
# A code with such a title is about just what would rule out any other, as "Family history of asthma" is.
IS_ABOUT: dict[Assertion, re.Pattern[str]] = {
    "denied": re.compile(
        r"absen|\black\b|non-?compli|not carried out|refus|ausencia|falta de|incumpl|no realizad"
    ),
    "hypothetical": re.compile(
        r"\brisk\b|screen|prophyla|immuniz|vaccin|observation|riesgo|cribado|profil[aá]|vacun"
    ),
    "someone else's": re.compile(
        r"famil|matern|mother|parent\b|spouse|exposure|contact with|donor|madre|exposici|donante"
    ),
}
# Causes that a title can add to a disease. Each is matched by its start, in the title and in the note.
CAUSES = re.compile(
    r"\b(alcoh|t[oó]xic|drug|medicament|f[aá]rmac|radia|congen|congén|diab[eé]t|tubercul|s[iy]f|syph)"
)
MOST_REPEATS, SHORTEST_WORD = 20, 4
# If more training codes than this are in none of our lists, the corpus has an edition of its own.
MOST_UNLISTED = 0.05
# Two siblings are rivals if chance alone would have put them together in this many training notes, but none has both.
EXPECTED_TOGETHER = 3


class Rules:
    """For one run."""

    def __init__(self, run: Run) -> None:
        self.run, self.labels, self.system = run, run.labels, SYSTEMS[run.system]
        self.language, self.is_icd = run.coder.preprocessor.language, run.system in ("icd9", "icd10")
        trained = np.flatnonzero(self.labels.counts[0])
        self.knows_edition = (
            self.is_icd and np.mean([not self.labels.titles[column] for column in trained]) <= MOST_UNLISTED
        )
        foreign = np.mean([self.system.is_billable(self.labels.codes[column]) is None for column in trained])
        self.is_us_edition = bool(foreign <= MOST_UNLISTED)

    def is_billable(self, column: int) -> bool | None:
        """None unless the corpus has a US edition, as we know no other country's rules."""
        return self.system.is_billable(self.labels.codes[column]) if self.is_us_edition else None

    def withheld(self, text: str, evidence: Mapping[int, Sequence[Span]]) -> dict[int, str]:
        """The reason for each code that is not to be assigned.

        Args:
            evidence: The spans of each label column that is above the threshold, best code first.
        """
        if not self.system.is_about_patients:
            return {}
        note = Assertions(text, self.language) if self.language in CUES else None
        reasons: dict[int, str] = {}
        assigned: list[int] = []
        for column, spans in evidence.items():
            reason = self._is_no_code(column) or (note and self._ruled_out(note, column, spans))
            reason = reason or self._cause_not_given(text, column)
            for better in () if reason or self.run.pairs is None else assigned:
                if reason := self._rivalry(better, column, evidence):
                    break
            if reason:
                reasons[column] = reason
            else:
                assigned.append(column)
        return reasons

    def _is_no_code(self, column: int) -> str:
        if self.system.is_unfinished(self.labels.codes[column]):
            return "It is only the start of a code."
        return (
            "It is in no edition of the system."
            if self.knows_edition and not self.labels.titles[column]
            else ""
        )

    def _ruled_out(self, note: Assertions, column: int, spans: Sequence[Span]) -> str:
        """Only if no span is affirmed, nor any other place where the note has the same words."""
        # A network also attends to full stops and to words such as "of".
        telling = [span for span in spans if _is_telling(note.text[slice(*span)])]
        title, found = self.labels.titles[column].lower(), []
        for span in telling:
            repeats = re.finditer(
                rf"(?<!\w){re.escape(note.text[slice(*span)])}(?!\w)", note.text, re.IGNORECASE
            )
            for start, end in chain([span], map(re.Match.span, islice(repeats, MOST_REPEATS))):
                if (assertion := note.of_phrase(start, end)) is None:
                    break
                if assertion not in REASONS or (assertion in IS_ABOUT and IS_ABOUT[assertion].search(title)):
                    return ""
                found.append(assertion)
        return REASONS[found[0]] if found else ""

    def _cause_not_given(self, text: str, column: int) -> str:
        """For a code that no training note has, which can only have been matched by a part of its title."""
        if self.labels.counts[0][column]:
            return ""
        own_part = re.split(r"\b(?:without|not|non|sin|no)\b", self.labels.titles[column].lower())[0]
        causes = set(CAUSES.findall(own_part))
        return (
            "The note does not give the cause in its title."
            if causes and not causes & set(CAUSES.findall(text.lower()))
            else ""
        )

    def _rivalry(self, better: int, column: int, evidence: Mapping[int, Sequence[Span]]) -> str:
        codes, counts, nodes = self.labels.codes, self.labels.counts[0], self.labels.nodes
        first, second = codes[better], codes[column]
        if self.run.coded_together(better, column) or self.system.kind(first) != self.system.kind(second):
            return ""
        by_spelling = self.is_icd and (first.startswith(second) or second.startswith(first))
        if by_spelling or (
            not self.is_icd and any(line[better] == second or line[column] == first for line in nodes)
        ):
            return f"It lies above or below {first}, which scores higher."
        has_notes = (
            self.is_us_edition and self.run.system == "icd10" and self.system.kind(first) == "diagnosis"
        )
        if has_notes and (excludes(first, second) or excludes(second, first)):
            return f"An Excludes1 note forbids it beside {first}, which scores higher."
        on_same_words = evidence[column] and all(
            any(start >= other[0] and end <= other[1] for other in evidence[better])
            for start, end in evidence[column]
        )
        kept_apart = (
            first[:-1] == second[:-1]
            and counts[better] * counts[column] >= EXPECTED_TOGETHER * self.labels.documents
        )
        if nodes[1][better] == nodes[1][column] and (on_same_words or kept_apart):
            return f"It is an alternative to {first}, which scores higher."
        return ""


def _is_telling(words: str) -> bool:
    return words.isupper() or sum(map(str.isalpha, words)) >= SHORTEST_WORD
