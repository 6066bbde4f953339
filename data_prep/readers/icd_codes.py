"""ICD codes as users write them: splitting their cells, and refusing what can be read two ways."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from data_prep.codes import SYSTEMS, CodeError, CodeSystem, Icd9, Kind
from data_prep.codes.icd10_editions import EXTENDED, SUFFIX, who_edition
from data_prep.codes.retitled import with_titles
from data_prep.codes.system import AS_LATIN, MARKS
from data_prep.codes.tabled import OTHER
from data_prep.errors import UserError
from data_prep.readers.cells import is_blank
from data_prep.readers.faults import AS_TEXT, Faults, rows_named
from data_prep.readers.other_codes import NO_CODE
from data_prep.readers.titles import TitleRow, listed_codes

MOST_CODES_ON_A_NOTE = 1_000
MOST_LABELS = 200_000
MOSTLY = 0.75
# Brackets and quotes too, because pandas writes a list of codes as ['401.9', '428.0'].
# A plus stands for a dagger, but before one last digit it is part of a French code.
SEPARATORS = re.compile(rf"""(?:[\s;,|()\[\]{{}}'"{MARKS.replace("+", "")}]|\+(?!\d\b(?!\.)))+""")
SPACED_BLOCK = re.compile(r"([A-Z]\d\d) ?- ?([A-Z]\d\d)\b(?!\.)")
NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
KEPT_ITS_ZEROS = re.compile(r"0.*|.*\.\d0")
WRITTEN_UNDOTTED = re.compile(r"[\dV]\d{3,4}|E\d{4}")
# A V code, or an E code with no dot, can be of either system, so it says nothing.
ONLY_IN = {
    "icd9": re.compile(r"\d{2,3}\.?\d{0,2}|E\d{3}\.\d"),
    "icd10": re.compile(
        r"([A-DF-UW-Z]\d\w|QA\d)\.?\w{0,4}|E\d\d(\.\w{0,4})?|[\dBCDFGHX]\w{6}"
        r"|[A-Z]\d\d(-[A-Z].*|\.\d*[-+.].+)"  # A block, or a country's additions.
    ),
}
IF_NOT_ICD = "If they are not ICD codes, use --system other."
ADVICE = f"which loses leading and trailing zeros. {AS_TEXT}"


class ReadCodes(NamedTuple):
    """The code system with its titles, each row's normal codes, and what the user should know of them."""

    system: CodeSystem
    codes: dict[int, list[str]]
    notices: list[str]


def _closed_up(match: re.Match[str]) -> str:
    """`J00 - J06` is a block, but `I10 - J45` is two codes."""
    block = f"{match[1]}-{match[2]}"
    return block if block in who_edition().block_titles else match[0]


def split_text(cell: str) -> list[str]:
    """ICD codes in capitals. A lone dash stands for none."""
    codes: list[str] = []
    for text in SEPARATORS.split(SPACED_BLOCK.sub(_closed_up, cell.upper().translate(AS_LATIN))):
        if codes and SUFFIX.fullmatch(text) and (before := EXTENDED.fullmatch(codes[-1].rstrip("."))):
            codes[-1] += text if before["suffix"] else f"-{text}"
        elif text.rstrip("-") not in NO_CODE:
            codes.append(text.rstrip("-"))
    return codes


def split_cells(number: int, cells: Sequence[object]) -> list[str]:
    """One row's ICD codes, from cells that may each hold several."""
    texts = []
    for cell in cells:
        for part in cell if isinstance(cell, list) else [cell]:
            if isinstance(part, str):
                texts += split_text(part)
            elif not is_blank(part):
                raise UserError(f"Row {number}: a code is stored as a number or a date, {ADVICE}.")
    if len(texts) > MOST_CODES_ON_A_NOTE:
        raise UserError(f"Row {number} is over the limit of {MOST_CODES_ON_A_NOTE:,} codes on a note.")
    return texts


def check_distinct(codes: set[str]) -> None:
    if len(codes) > MOST_LABELS:
        raise UserError(f"The file is over the limit of {MOST_LABELS:,} distinct codes.")


def read_icd_codes(
    cells: Mapping[int, Sequence[object]],
    titles: Sequence[TitleRow],
    name: str | None,
    untyped: bool,
    faults: Faults,
    row_of: Callable[[int], int],
    named: Callable[[Sequence[int]], str],
) -> ReadCodes:
    groups: dict[int, list[str]] = {number: [] for number in cells}
    for number, group in cells.items():
        with faults.noted():
            groups[number] = split_cells(row_of(number), group)
    rows = [(row_of(number), texts) for number, texts in groups.items()]
    texts = {text for group in groups.values() for text in group}
    check_distinct(texts)
    try:
        name = name or (_evident_system(rows, texts, named) if texts else "icd10")
    except UserError as error:
        faults.append(str(error))
        return ReadCodes(SYSTEMS[OTHER], groups, [])
    normal, causes = _normal_forms(texts, name, cells.values() if untyped else ())
    faults += _bad_codes(rows, causes, named)
    codes = {
        number: [normal[text] for text in group if text not in causes] for number, group in groups.items()
    }
    system, notices = _retitled(name, titles, faults)
    return ReadCodes(system, codes, notices)


def _normal_forms(
    texts: set[str], name: str, untyped_cells: Iterable[Sequence[object]]
) -> tuple[dict[str, str], dict[str, str]]:
    """One file's codes in their normal form; and for each that can't be read, why."""
    system = SYSTEMS[name.removesuffix("-dx")]
    undotted = any(map(WRITTEN_UNDOTTED.fullmatch, texts))
    causes = _lost_zeros(untyped_cells, undotted) if system.name == "icd9" else {}
    normal = {}
    for text in texts:
        # Where codes are written with their dots, 412 is no procedure: that would be 41.2.
        kind: Kind | None = "diagnosis" if name == "icd9-dx" or (len(text) == 3 and not undotted) else None
        try:
            normal[text] = system.normalise(text, kind)
        except CodeError as error:
            causes.setdefault(text, str(error))
    return normal, causes


def _retitled(name: str, titles: Sequence[TitleRow], faults: Faults) -> tuple[CodeSystem, list[str]]:
    """A published list also has rows for chapters and the like. They are no codes, and are passed over."""
    texts = ["-".join(split_text(str(row.code))) for row in titles]
    normal, causes = _normal_forms(set(texts), name, [[row.code for row in titles]])
    usable, unread = [], []
    for row, text in zip(titles, texts, strict=True):
        cause = causes.get(text, "")
        if name.startswith("icd9") and not isinstance(row.code, str):
            faults.append(
                f"Row {row.number} of the titles: a code is stored as a number or a date, {ADVICE}."
            )
        elif cause and not cause.startswith("is not"):
            faults.append(f"Row {row.number} of the titles: the code {cause}.")
        elif cause or not row.title:
            unread.append(row.number)
        else:
            usable.append((row, normal[text]))
    if titles and not usable:
        faults.append(f"No code in the titles is one of {name}. {IF_NOT_ICD}")
    given = listed_codes([row for row, _ in usable], [code for _, code in usable])
    notice = f"Rows of the titles with no {name} code or no title, not used: {len(unread):,}, in {rows_named(unread)}."
    return with_titles(SYSTEMS[name.removesuffix("-dx")], given), [notice] if unread else []


def _bad_codes(
    rows: Sequence[tuple[int, list[str]]], causes: Mapping[str, str], named: Callable[[Sequence[int]], str]
) -> list[str]:
    """A line for each bad code. It is named by its place: if the columns have slipped, it could be part of a note."""
    places = defaultdict(list)
    for number, row in rows:
        for place, text in enumerate(row, start=1):
            if text in causes:
                places[text].append((number, f"code {place} of {len(row)}"))
    lines = []
    for text, ((number, where), *others) in places.items():
        again = f" It comes again in {named([number for number, _ in others])}." if others else ""
        lines.append(f"Row {number}: {where} {causes[text]}.{again}")
    if len(places) > 1 and len(places) > MOSTLY * len({text for _, row in rows for text in row}):
        lines.insert(0, f"Most of the codes can't be read. {IF_NOT_ICD}")
    return lines


def _evident_system(
    rows: Sequence[tuple[int, list[str]]], texts: set[str], named: Callable[[Sequence[int]], str]
) -> str:
    shown = {name: set(filter(pattern.fullmatch, texts)) for name, pattern in ONLY_IN.items()}
    found = [name for name in shown if shown[name]]
    if len(found) == 1:
        return found[0]
    cause = "do not show which system they belong to"
    if found:
        fewer = min(shown.values(), key=len)
        where = named([number for number, row in rows if fewer.intersection(row)])
        cause = f"look like both ICD-9 and ICD-10, and the rarer kind is in {where}"
    raise UserError(f"The codes {cause}. Say which with --system icd9 or --system icd10. {IF_NOT_ICD}")


def _lost_zeros(cells: Iterable[Sequence[object]], undotted: bool) -> dict[str, str]:
    """A spreadsheet turns a cell with one ICD-9 code into a number: 038.9 becomes 38.9, another code."""
    written = {str(cell).strip() for row in cells for cell in row if cell is not None}
    numbers = set(filter(NUMBER.fullmatch, written))
    as_text = {text for cell in written - numbers for text in SEPARATORS.split(cell)}
    only_categories = not undotted and not any("." in text for text in as_text | numbers)
    if not numbers or only_categories or any(map(KEPT_ITS_ZEROS.fullmatch, numbers)):
        return {}
    spellings = defaultdict(list)
    for code in filter(NUMBER.fullmatch, Icd9().billable()):
        spelling = code.replace(".", "") if undotted else code
        spellings[float(spelling)].append(spelling)
    faults = {}
    for cell in numbers - as_text:
        if others := [spelling for spelling in spellings[float(cell)] if spelling != cell]:
            faults[cell] = (
                f"is {cell}, which looks like {others[0]} after a spreadsheet made it a number, {ADVICE}. "
                "If it is right as it is, write it with a | after it"
            )
    return faults
