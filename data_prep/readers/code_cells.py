"""The codes in a user's table: which columns hold them, and reading them in their system."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from data_prep.codes import CodeSystem, check_system_name
from data_prep.codes.tabled import OTHER, own_system
from data_prep.readers.code_notices import unlisted_notices
from data_prep.readers.faults import Faults, rows_named
from data_prep.readers.icd_codes import ReadCodes, check_distinct, read_icd_codes
from data_prep.readers.options import FileOptions
from data_prep.readers.other_codes import read_other_codes
from data_prep.readers.tables import column_name
from data_prep.readers.titles import TitleRow, own_table


def code_columns(names: Iterable[str], asked: str | None = None) -> list[str]:
    """Of some columns' names, those that hold codes: each one asked for, and its numbered copies such as `dx_2`."""
    names = list(names)
    if not asked:
        # A plain `code` beside `codes` is something else, such as the ward's code.
        pattern = r"codes|codes?[_.#]*\d+" + "|code" * ("codes" not in names)
    else:
        pattern = "|".join(rf"{re.escape(column_name(name))}([_.#]*\d+)?" for name in asked.split(","))
    return [name for name in names if re.fullmatch(pattern, name)]


def read_code_cells(
    cells: Mapping[int, Sequence[object]],
    titles: Sequence[TitleRow],
    options: FileOptions,
    untyped: bool,
    faults: Faults,
    row_of: Callable[[int], int] = int,
    named: Callable[[Sequence[int]], str] = rows_named,
) -> ReadCodes:
    """Whatever can't be read is added to `faults`, and left out.

    Args:
        cells: Groups of cells of codes, by number.
        untyped: The format cannot tell text from numbers, as CSV cannot.
        row_of: The row that a group is in.
        named: How a notice names some rows.
    """
    check_system_name(options.system)
    system: CodeSystem
    if options.system == OTHER:
        given, notices = own_table(titles, faults)
        system = own_system(given)
        codes = read_other_codes(cells, system, faults, row_of)
    else:
        system, codes, notices = read_icd_codes(cells, titles, options.system, untyped, faults, row_of, named)
    check_distinct({code for row in codes.values() for code in row})
    by_row = defaultdict(set)
    for number, row in codes.items():
        by_row[row_of(number)].update(row)
    return ReadCodes(system, codes, [*notices, *unlisted_notices(system, by_row, named)])
