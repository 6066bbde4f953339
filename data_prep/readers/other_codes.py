"""Codes of a system that we know nothing of, such as SNOMED CT or a hospital's own list. They stay as written."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from data_prep.codes.tabled import TabledSystem
from data_prep.errors import UserError
from data_prep.readers.cells import is_blank
from data_prep.readers.faults import AS_TEXT, Faults
from data_prep.text.tidy import Tidied

# What R, pandas and databases write in an empty cell.
NO_CODE = {"", "-", "NA", "N/A", "NAN", "NONE", "NULL", "\\N"}
LONGEST_CODE = 200
MOST_EXACT = 10**15  # A spreadsheet rounds any longer number.
SEPARATORS = re.compile(r"[;,|\r\n]")
PYTHON_LIST = re.compile(r"\[(.*)\]", re.DOTALL)
SHORTENED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d", re.IGNORECASE)


def code_text(number: int, cell: object) -> str:
    """One code. Many systems' codes are whole numbers, and a table may store them as such."""
    is_whole = type(cell) is int or (isinstance(cell, float) and cell.is_integer())
    if (
        is_whole
        and isinstance(cell, int | float)
        and (cell < MOST_EXACT or (cell % 10 and type(cell) is int))
    ):
        return str(int(cell))
    if not isinstance(cell, str) or SHORTENED_NUMBER.fullmatch(cell.strip()):
        raise UserError(f"Row {number}: a code was made a rounded number or a date. {AS_TEXT}.")
    if len(cell) > LONGEST_CODE:
        raise UserError(f"Row {number}: a code is over the limit of {LONGEST_CODE} characters.")
    return " ".join(Tidied(cell).text.split())


def has_digits(words: Iterable[str]) -> bool:
    return all(any(map(str.isdigit, word)) for word in words)


class OtherCodes:
    """Splits cells into codes. The titles, where there are any, settle what could be read in two ways.

    Args:
        separated: The file puts marks such as `;` between codes, so a space need not be one.
    """

    def __init__(self, system: TabledSystem, separated: bool) -> None:
        self.system, self.separated = system, separated
        self.with_zeros = {code.lstrip("0"): code for code in system.table if code.startswith("0")}

    def split(self, number: int, cells: Sequence[object]) -> list[str]:
        texts = []
        for cell in cells:
            if isinstance(cell, str):
                texts += self._in_text(number, cell)
            else:
                parts = cell if isinstance(cell, list) else [cell]
                texts += [code_text(number, part) for part in parts if not is_blank(part)]
        codes = [self._code(number, text) for text in texts if text]
        return [code for code in codes if code in self.system.table or code.upper() not in NO_CODE]

    def _is_listed(self, text: str) -> bool:
        return self.system.as_listed(text) is not None

    def _in_text(self, number: int, cell: str) -> list[str]:
        if self._is_listed(cell) or SHORTENED_NUMBER.fullmatch(cell.strip()):
            return [code_text(number, cell)]
        listed = PYTHON_LIST.fullmatch(cell.strip())
        texts = []
        for part in SEPARATORS.split(listed[1] if listed else cell):
            part = part.strip().strip("'\"") if listed else part
            words = part.split()
            several = not self._is_listed(part) and (has_digits(words) or all(map(self._is_listed, words)))
            if len(words) > 1 and not (several or self.separated or listed or self.system.table):
                raise UserError(
                    f"Row {number}: a cell could be one code with spaces in it, or several codes. "
                    "Put a ; after each code, or list the codes with --titles."
                )
            texts += [code_text(number, text) for text in (words if several else [part])]
        return texts

    def _code(self, number: int, text: str) -> str:
        if (
            listed := self.system.as_listed(text) or self.system.as_listed(text.removesuffix(".0"))
        ) is not None:
            return listed
        if text in self.with_zeros or (text.startswith("0") and text.lstrip("0") in self.system.table):
            raise UserError(
                f"Row {number}: a code has other leading zeros than in the titles, as after a spreadsheet made it "
                f"a number. {AS_TEXT}."
            )
        return text


def read_other_codes(
    cells: Mapping[int, Sequence[object]], system: TabledSystem, faults: Faults, row_of: Callable[[int], int]
) -> dict[int, list[str]]:
    texts = (cell for row in cells.values() for cell in row if isinstance(cell, str))
    splitter = OtherCodes(system, separated=any(map(SEPARATORS.search, texts)))
    rows: dict[int, list[str]] = {number: [] for number in cells}
    for number, row in cells.items():
        with faults.noted():
            rows[number] = splitter.split(row_of(number), row)
    return rows
