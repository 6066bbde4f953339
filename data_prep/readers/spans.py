"""Evidence that a user's coders marked: reading it from a cell, and placing it in the tidied note."""

import ast
import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from data_prep.corpus import Document, Span
from data_prep.errors import UserError
from data_prep.readers.cells import is_blank
from data_prep.text.tidy import Tidied, unix_lines

MOST_SPANS_ON_A_NOTE = 10_000
# A few slips are left out and reported. More mean that the places were counted in another way, or in another text.
MOST_MISMATCHED = 0.1
# `I10 0 12`, or `I10:0-12`. A broken phrase has more pairs of numbers.
WRITTEN = re.compile(r"\s*(?P<code>\S{1,200}?)(?P<places>([ :,]+\d{1,9}[ :,-]+\d{1,9})+)\s*")
FORMS = 'Write them as in `I10 0 12; E11.9 18 33`, or as in [{"code": "I10", "start": 0, "end": 12}]'


class Mark(NamedTuple):
    """A code as it was written, the characters that justify it, and their text if the file has it."""

    code: object
    spans: tuple[Span, ...]
    text: str | None = None


def marks_in_cell(number: int, cell: Any) -> list[Mark]:
    if is_blank(cell) or (isinstance(cell, str) and cell.strip().upper() in ("NA", "NULL")):
        return []
    try:
        if isinstance(cell, str) and cell.lstrip().startswith("["):
            # pandas writes a list in Python's way.
            cell = json.loads(cell) if re.match(r'[^\']*("|$)', cell) else ast.literal_eval(cell.strip())
        items = list(filter(str.strip, re.split(r"[;|\n]", cell))) if isinstance(cell, str) else cell
        marks = [_mark(item) for item in items]
    except (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError):
        raise UserError(f"Row {number}: the spans can't be read. {FORMS}.") from None
    if len(marks) > MOST_SPANS_ON_A_NOTE:
        raise UserError(f"Row {number} is over the limit of {MOST_SPANS_ON_A_NOTE:,} spans on a note.")
    return marks


def _mark(item: Any) -> Mark:
    if isinstance(item, str):
        if not (written := WRITTEN.fullmatch(item)):
            raise ValueError
        places = re.findall(r"(\d+)\D+(\d+)", written["places"])
        return Mark(written["code"], tuple((int(start), int(end)) for start, end in places))
    if isinstance(item, list | tuple):
        names = (
            ("code", "start", "end", "text") if isinstance(item[0], str) else ("start", "end", "code", "text")
        )
        item = dict(zip(names, item, strict=False))
    pairs = item["spans"] if "spans" in item else [(item["start"], item["end"])]
    if not pairs:
        raise ValueError
    return Mark(item["code"], tuple((int(start), int(end)) for start, end in pairs), item.get("text"))


class Placer:
    """Finds marks in a note. Their places count the characters of the note as it was given, from 0."""

    def __init__(self, given: str) -> None:
        self.given = given

    @cached_property
    def _readings(self) -> list[Tidied]:
        """Where a mark has its text, that shows if the line ends or a byte-order mark have changed since."""
        unix = unix_lines(self.given)
        return [
            Tidied(text)
            for text in dict.fromkeys((self.given, unix, unix.replace("\n", "\r\n"), " " + self.given))
        ]

    def __call__(self, mark: Mark) -> tuple[Span, ...] | None:
        """The mark's spans in the note's tidied and stripped text. Nothing, if it does not match the note."""
        for reading in self._readings[: 1 if mark.text is None else None]:
            if not all(0 <= start <= end <= len(reading.given) for start, end in mark.spans):
                continue
            found = "".join(reading.given[start:end] for start, end in mark.spans)
            if found and (mark.text is None or _letters(found) == _letters(str(mark.text))):
                first, last = reading.ends_of_words
                places = reading.as_tidied(np.array(mark.spans)).clip(first, last) - first
                return tuple((start, end) for start, end in places.tolist())
        return None


def _letters(text: str) -> str:
    return "".join(Tidied(text).text.split())


def check_not_shifted(notes: Sequence[Document]) -> None:
    """Spans with no text can't be checked one by one. But if most of them cut a word, the notes have changed."""
    spans = [(note.text, span) for note in notes for mark in note.evidence for span in mark.spans]
    cutting = sum(any(_is_inside_a_word(text, edge) for edge in span) for text, span in spans)
    if 2 * cutting > len(spans):
        raise UserError(
            f"{cutting:,} of {len(spans):,} spans start or end inside a word. They may have been counted from 1, in "
            "bytes, or before the notes' line ends or accents were changed."
        )


def _is_inside_a_word(text: str, place: int) -> bool:
    """Only in alphabets with capitals, which all put spaces between words."""
    return 0 < place < len(text) and all(
        letter.lower() != letter.upper() for letter in text[place - 1 : place + 1]
    )


def mismatch_notices(places: list[str], total: int) -> tuple[list[str], list[str]]:
    """For the places of the marks that do not match: a notice, and a line that names them. Too many are refused."""
    if not places:
        return [], []
    named = "; ".join(places[:20]) + (f"; and {len(places) - 20:,} more" if places[20:] else "")
    if len(places) > MOST_MISMATCHED * total:
        raise UserError(
            f"Spans that do not match their note's text: {len(places):,} of {total:,}, at {named}. "
            "A span counts characters from 0, and its end is the first character after it."
        )
    notice = (
        f"Spans that do not match their note's text, left out though their codes are kept: {len(places):,}."
    )
    return [notice], [f"The spans that do not match are at {named}."]
