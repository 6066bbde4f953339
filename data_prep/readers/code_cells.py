"""The codes in a user's table: splitting their cells, and refusing what can be read two ways."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from data_prep.codes import SYSTEMS, CodeError, CodeSystem, Icd9, Kind
from data_prep.codes.system import DASHES, MARKS
from data_prep.errors import UserError, check_choice
from data_prep.readers.cells import is_blank
from data_prep.readers.tables import column_name

MOST_CODES_ON_A_NOTE = 1_000
MOST_LABELS = 200_000
MOST_FAULTS_TOLD = 100
# Brackets and quotes too, because pandas writes a list of codes as ['401.9', '428.0'].
SEPARATORS = re.compile(rf"""[\s;,|()\[\]{{}}'"{MARKS}]+""")
# What R, pandas and databases write in an empty cell.
NO_CODE = {"", "NA", "N/A", "NAN", "NONE", "NULL", "\\N"}
NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
KEPT_ITS_ZEROS = re.compile(r"0.*|.*\.\d0")
WRITTEN_UNDOTTED = re.compile(r"[\dV]\d{3,4}|E\d{4}")
# A V code, or an E code with no dot, can be of either system, so it says nothing.
ONLY_IN = {
    "icd9": re.compile(r"\d{2,3}\.?\d{0,2}|E\d{3}\.\d"),
    "icd10": re.compile(r"([A-DF-UW-Z]\d\w|QA\d)\.?\w{0,4}|E\d\d(\.\w{0,4})?|[\dBCDFGHX]\w{6}"),
}
ADVICE = "which loses leading and trailing zeros. Format the column as text and enter the codes again"


def code_columns(names: Iterable[str], asked: str | None = None) -> list[str]:
    """Of some columns' names, those that hold codes: each one asked for, and its numbered copies such as `dx_2`."""
    names = list(names)
    if not asked:
        # A plain `code` beside `codes` is something else, such as the ward's code.
        pattern = r"codes|codes?[_.#]*\d+" + "|code" * ("codes" not in names)
    else:
        pattern = "|".join(rf"{re.escape(column_name(name))}([_.#]*\d+)?" for name in asked.split(","))
    return [name for name in names if re.fullmatch(pattern, name)]


def split_cells(number: int, cells: Sequence[object]) -> list[str]:
    """One row's codes in capitals, from cells that may each hold several. A lone dash stands for none."""
    texts = []
    for cell in cells:
        for part in cell if isinstance(cell, list) else [cell]:
            if isinstance(part, str):
                texts += [
                    code
                    for text in SEPARATORS.split(part.upper())
                    if (code := text.rstrip(DASHES)) not in NO_CODE
                ]
            elif not is_blank(part):
                raise UserError(f"Row {number}: a code is stored as a number or a date, {ADVICE}.")
    if len(texts) > MOST_CODES_ON_A_NOTE:
        raise UserError(f"Row {number} is over the limit of {MOST_CODES_ON_A_NOTE:,} codes on a note.")
    return texts


def read_code_cells(
    cells: Mapping[int, Sequence[object]], system_name: str | None, untyped: bool
) -> tuple[CodeSystem, list[tuple[str, ...]]]:
    """The code system, and each row's sorted normal codes.

    Args:
        cells: Each row's cells of codes, by row number.
        untyped: The format cannot tell text from numbers, as CSV cannot.
    """
    rows = {number: split_cells(number, row) for number, row in cells.items()}
    texts = {text for row in rows.values() for text in row}
    if len(texts) > MOST_LABELS:
        raise UserError(f"The file is over the limit of {MOST_LABELS:,} distinct codes.")
    system_name = system_name or _evident_system(rows, texts)
    check_choice(system_name, [*SYSTEMS, "icd9-dx"], "code system")
    system = SYSTEMS[system_name.removesuffix("-dx")]
    undotted = any(map(WRITTEN_UNDOTTED.fullmatch, texts))
    faults = _lost_zeros(cells, undotted) if untyped and system.name == "icd9" else {}
    normal = {}
    for text in texts:
        # Where codes are written with their dots, 412 is no procedure: that would be 41.2.
        kind: Kind | None = (
            "diagnosis" if system_name == "icd9-dx" or (len(text) == 3 and not undotted) else None
        )
        try:
            normal[text] = system.normalise(text, kind)
        except CodeError as error:
            faults.setdefault(text, str(error))
    if faults:
        raise UserError(_all_faults(rows, faults))
    return system, [tuple(sorted({normal[text] for text in row})) for row in rows.values()]


def _all_faults(rows: Mapping[int, list[str]], faults: Mapping[str, str]) -> str:
    """A line for each bad code. It is named by its place: if the columns have slipped, it could be part of a note."""
    places = defaultdict(list)
    for number, row in rows.items():
        for place, text in enumerate(row, start=1):
            if text in faults:
                places[text].append((number, f"code {place} of {len(row)}"))
    lines = []
    for text, ((number, where), *others) in places.items():
        again = f" It comes again in {rows_named([number for number, _ in others])}." if others else ""
        lines.append(f"Row {number}: {where} {faults[text]}.{again}")
    if len(lines) == 1:
        return lines[0]
    first = f" These are the first {MOST_FAULTS_TOLD}." if len(lines) > MOST_FAULTS_TOLD else ""
    return "\n  ".join([f"{len(lines):,} different codes can't be read.{first}", *lines[:MOST_FAULTS_TOLD]])


def rows_named(numbers: Sequence[int], most: int = 5) -> str:
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{more}"


def is_listed(text: str, system: CodeSystem) -> bool:
    """Whether some text is a code of any edition of a system."""
    with suppress(CodeError):
        return bool(system.title(system.normalise(text, "diagnosis")))
    with suppress(CodeError):
        return bool(system.title(system.normalise(text, "procedure")))
    return False


def unlisted_notices(system: CodeSystem, rows: Mapping[int, Sequence[str]]) -> list[str]:
    """Count the codes that have the right shape but are in no edition."""
    unlisted = {code for code in set().union(*rows.values()) if not system.title(code)}
    if not unlisted or system.name == "icdo":
        return ["No package has ICD-O's titles, so these codes have none."] if unlisted else []

    def counted(codes: set[str]) -> str:
        return (
            f"{len(codes):,}, in {rows_named([number for number, row in rows.items() if codes & set(row)])}"
        )

    notices = [f"Codes that are in no known edition, kept without a title: {counted(unlisted)}."]
    other, name = ("icd10", "ICD-10") if system.name == "icd9" else ("icd9", "ICD-9")
    if foreign := {code for code in unlisted if is_listed(code.replace(".", ""), SYSTEMS[other])}:
        notices.append(
            f"The file may mix code systems. Of those codes, these are valid in {name}: {counted(foreign)}."
        )
    return notices


def _evident_system(rows: Mapping[int, list[str]], texts: set[str]) -> str:
    shown = {name: set(filter(pattern.fullmatch, texts)) for name, pattern in ONLY_IN.items()}
    found = [name for name in shown if shown[name]]
    if len(found) == 1:
        return found[0]
    cause = "do not show which system they belong to"
    if found:
        fewer = min(shown.values(), key=len)
        where = rows_named([number for number, row in rows.items() if fewer.intersection(row)])
        cause = f"look like both ICD-9 and ICD-10, and the rarer kind is in {where}"
    raise UserError(f"The codes {cause}. Say which with --system icd9 or --system icd10.")


def _lost_zeros(cells: Mapping[int, Sequence[object]], undotted: bool) -> dict[str, str]:
    """A spreadsheet turns a cell with one ICD-9 code into a number: 038.9 becomes 38.9, another code."""
    written = {str(cell).strip() for row in cells.values() for cell in row if cell is not None}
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
