"""Cutting a note into sections at its headings."""

import re
from itertools import pairwise
from typing import NamedTuple

from data_prep.text.languages import CAPITALS, CASELESS

HEADING = re.compile(
    rf"""
    ^(?:
      [ \t]{{0,8}}(?P<own_line>[{CAPITALS}][^\n:.\[\]]{{1,60}}):[ \t\r]*$        # Past Medical History:
    | [ \t]{{0,8}}(?P<capitals>[{CAPITALS}][{CAPITALS} /&,()-]{{2,60}}):          # HOSPITAL COURSE:  He was ...
    | [ \t]{{0,8}}(?P<caseless>[{CASELESS}][{CASELESS} ]{{1,24}})[:：]             # In a script with no capitals
    | (?:\A|(?<=\n\n)|(?<=\n\r\n))\ufeff?                                       # Exploración física
      (?P<bare>[{CAPITALS}][^\W\d]{{2,}}(?:[ ][^\W\d]+){{0,3}})[ \t\r]*$(?=\n+\S)
    )
    """,
    re.MULTILINE | re.VERBOSE,
)

# Where a note has lost its line breaks, nothing shows where "Penicillin Social History:" turns into a heading.
# So the usual headings are known by name.
USUAL_HEADINGS = """
    addendum, admission date, allergies, assessment, assessment and plan, attending, brief hospital course,
    chief complaint, current medications, date of birth, diagnoses, diagnosis, discharge condition, discharge date,
    discharge diagnoses, discharge diagnosis, discharge disposition, discharge instructions, discharge medications,
    disposition, exam, examination, family history, findings, follow up, follow-up, followup instructions,
    history of present illness, hospital course, hpi, imaging, impression, laboratory data, labs,
    major surgical or invasive procedure, medical history, medications, medications on admission, objective,
    past medical history, past surgical history, pertinent results, physical exam, physical examination, plan, pmh,
    procedures, review of systems, ros, service, social history, subjective, surgical history, vital signs,
    anamnesis, antecedentes, antecedentes familiares, antecedentes personales, diagnóstico, enfermedad actual,
    evolución, exploración física, hábitos tóxicos, juicio clínico, motivo de consulta, motivo de ingreso,
    pruebas complementarias, tratamiento
"""
_BY_NAME = "|".join(re.escape(" ".join(name.split())) for name in USUAL_HEADINGS.split(","))
# A usual heading with its colon, or without one between two sentences. Failing that, capitals and a colon.
USUAL_INLINE = re.compile(
    rf"(?<!\S)(?=[A-ZÀ-Þ])(?i:{_BY_NAME}):|(?:\A|(?<=[.!?] )|(?<=[.!?]  ))(?=[A-ZÀ-Þ])(?i:{_BY_NAME})(?= +[A-ZÀ-Þ])"
)
CAPITALS_INLINE = re.compile(rf"(?<!\S)(?:[{CAPITALS}]{{2,20}}[ /]){{0,3}}[{CAPITALS}]{{5,20}}:")
FEWEST_INLINE = 2

Mark = tuple[str, int, int]  # A heading in lower case, where it starts, and where it ends.


class Section(NamedTuple):
    """A heading in lower case, and where its section starts, where its body starts, and where it ends."""

    heading: str
    start: int
    body: int
    end: int


def _name(heading: str) -> str:
    return " ".join(heading.lower().rstrip(":").split())


def inline_headings(text: str) -> list[Mark]:
    """The headings of a note that is all on one line. A single one is more likely to be part of a sentence."""
    if "\n" in text.strip():
        return []
    marks = [(_name(match[0]), *match.span()) for match in USUAL_INLINE.finditer(text)]
    ends = {end for _, _, end in marks}
    for match in CAPITALS_INLINE.finditer(text):
        if match.end() not in ends:
            marks.append((_name(match[0]), *match.span()))
    marks.sort(key=lambda mark: mark[1])
    apart = [mark for before, mark in pairwise([("", 0, 0), *marks]) if before[2] <= mark[1]]
    return apart if len(apart) >= FEWEST_INLINE else []


def find_sections(text: str) -> list[Section]:
    """Sections that cover the whole text. What stands before the first heading has an empty one."""
    marks = inline_headings(text) or [
        (_name(match[match.lastgroup or 0]), *match.span()) for match in HEADING.finditer(text)
    ]
    if not marks or marks[0][1] > 0:
        marks.insert(0, ("", 0, 0))
    ends = [start for _, start, _ in marks[1:]] + [len(text)]
    return [Section(*mark, end) for mark, end in zip(marks, ends, strict=True)]
