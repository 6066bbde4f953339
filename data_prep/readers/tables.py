"""A user's table as numbered rows of cells under known column names."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.readers.cells import OPENS_WITHIN, Cells, Opens, Rows, is_blank, read_cells

NumberedRow = tuple[int, dict[str, Any]]
NEVER_REPEATED = ("doc_id", "patient_id", "split")
LONGEST_NAME = 100


def column_name(cell: object) -> str:
    """`Patient ID ` and `patient-id` are both `patient_id`."""
    return re.sub(r"[\s_-]+", "_", str(cell).strip(' \t\r\n\xa0\ufeff"').lower())


def has_columns(cells: Cells, required: Collection[str]) -> bool:
    return set(required) <= {column_name(cell) for cell in cells if isinstance(cell, str)}


def read_table(
    path: Path, required: Sequence[str], opens: Opens | None = None, hint: str = ""
) -> Iterator[NumberedRow]:
    """The rows that are not empty, under a header that has the required columns.

    Args:
        opens: A further test of the header.
        hint: What to tell a user whose table has no such header.
    """
    rows = read_cells(path, lambda cells: has_columns(cells, required) and (not opens or opens(cells)))
    if (first := next(rows, None)) is None:
        # The columns found are not listed: in a file with no header they would be a note.
        needs = hint or f"the columns {' and '.join(required)}."
        raise UserError(f"{path.name} needs a header, in its first {OPENS_WITHIN} rows, with {needs}")
    return under_header(first[1], rows, path.name, required)


def column_names(header: Cells) -> list[str]:
    """Distinct names: a second `codes` is `codes_2`, and a third column with no name is `column_3`."""
    names: dict[str, None] = {}
    for place, cell in enumerate(header, start=1):
        name = f"column_{place}" if is_blank(cell) else column_name(cell)
        numbered = (f"{name}_{copy}" for copy in count(2))
        names[next(free for free in chain([name], numbered) if free not in names)] = None
    return list(names)


def under_header(
    header: Cells, rows: Rows, file_name: str, required: Sequence[str] = ()
) -> Iterator[NumberedRow]:
    """A header that comes again, as it does where exports were joined, is passed over."""
    given = [column_name(cell) for cell in header if not is_blank(cell)]
    if repeated := [name for name in (*required, *NEVER_REPEATED) if given.count(name) > 1]:
        raise UserError(f"{file_name} has more than one column called {repeated[0]}.")
    names = column_names(header)
    width = max(place for place, cell in enumerate(header, start=1) if not is_blank(cell))
    for number, cells in rows:
        if len(cells) > width and not all(map(is_blank, cells[width:])):
            raise UserError(
                f"Row {number} has more cells than the header. Put quotes round a cell that holds the separator."
            )
        if not all(map(is_blank, cells)) and not _is_header_again(number, cells, given):
            yield number, dict(zip(names, cells, strict=False))


def _is_header_again(number: int, cells: Cells, names: list[str]) -> bool:
    # Nearly every row fails at once, because its first cell is no column's name.
    first = next(cell for cell in cells if not is_blank(cell))
    if not isinstance(first, str) or len(first) > LONGEST_NAME or column_name(first) not in names:
        return False
    found = [column_name(str(cell)) for cell in cells if not is_blank(cell)]
    if found != names and sorted(found) == sorted(names):
        raise UserError(
            f"Row {number} is the header again, in another order. Give all rows the same columns."
        )
    return found == names


def cell_text(number: int, cells: dict[str, Any], column: str) -> str:
    """An id or a name. A workbook may hold 7 as 7.0."""
    cell = cells.get(column)
    if is_blank(cell):
        raise UserError(f"Row {number} has no {column}, though other rows do.")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
