"""The user's table of codes, with their titles, other names and parents."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.codes.system import ListedCode
from data_prep.errors import UserError
from data_prep.readers.cells import is_blank
from data_prep.readers.faults import Faults, counted
from data_prep.readers.options import FileOptions
from data_prep.readers.other_codes import NO_CODE, code_text
from data_prep.readers.tables import read_table
from data_prep.text.tidy import Tidied

MOST_ROWS, LONGEST_TITLE = 2_000_000, 1_000


class TitleRow(NamedTuple):
    """One row, with its code and its parent as they were written."""

    number: int
    code: object
    title: str
    parent: object


def in_titles(faults: Faults) -> list[str]:
    """The same faults, so that their rows are not taken for the notes'."""
    return [message.replace(":", " of the titles:", 1) for message in faults]


def read_title_rows(options: FileOptions, faults: Faults) -> list[TitleRow]:
    if not options.titles:
        return []
    path = Path(options.titles).expanduser()
    if not path.is_file():
        raise UserError(f"There is no file of titles {path}.")
    code, title, parent = map(options.column, ("code", "title", "parent"))
    required = [code, title, *([parent] if "parent" in options.named else [])]
    hint = f"the columns {', '.join(required)}. Give other names as in --columns code=concept,title=term."
    rows = []
    try:
        for number, cells in read_table(path, required, hint=hint):
            name = "" if is_blank(cells.get(title)) else " ".join(Tidied(str(cells[title])).text.split())
            if is_blank(cells.get(code)):
                faults.append(f"Row {number} of the titles has no code.")
            elif len(name) > LONGEST_TITLE:
                faults.append(
                    f"Row {number} of the titles is over the limit of {LONGEST_TITLE:,} characters."
                )
            else:
                rows.append(TitleRow(number, cells[code], name, cells.get(parent)))
            if number > MOST_ROWS:
                raise UserError(f"The file is over the limit of {MOST_ROWS:,} rows.")
    except UserError as error:
        raise UserError(f"In the titles: {error}") from None
    if not rows:
        raise UserError(f"{path.name} has a header but no titles.")
    return rows


def listed_codes(
    rows: Sequence[TitleRow], codes: Sequence[str], parents: Mapping[str, str] | None = None
) -> list[ListedCode]:
    """One entry for each of the rows' codes, which are given. Its first name is its title, and the rest are others."""
    names: dict[str, dict[str, None]] = {}
    for row, code in zip(rows, codes, strict=True):
        names.setdefault(code, {}).update({row.title: None} if row.title else {})
    return [
        ListedCode(code, next(iter(own), ""), list(own)[1:], (parents or {}).get(code, ""))
        for code, own in names.items()
    ]


def own_table(rows: Sequence[TitleRow], faults: Faults) -> tuple[list[ListedCode], list[str]]:
    """A system that the table alone defines, and notices. Models need a tree, so a code keeps its first parent."""
    kept, codes, own_faults = [], [], Faults()
    for row in rows:
        with own_faults.noted():
            codes.append(code_text(row.number, row.code))
            kept.append(row)
    listed, with_several = set(codes), set()
    parents: dict[str, str] = {}
    row_of: dict[str, int] = {}
    for row, code in zip(kept, codes, strict=True):
        with own_faults.noted():
            parent = "" if is_blank(row.parent) else code_text(row.number, row.parent)
            if parent != code and (parent in listed or parent.upper() not in NO_CODE):
                row_of.setdefault(code, row.number)
                if parents.setdefault(code, parent) != parent:
                    with_several.add(code)
    faults += in_titles(own_faults)
    faults += [
        f"Row {row_of[code]} of the titles puts a code under itself, through its parents."
        for code in _loops(parents)
    ]
    notices = {
        "Codes with several parents in the titles, placed under the first": len(with_several),
        "Parents with no row of their own in the titles, kept without a title": len(
            {*parents.values()} - listed
        ),
    }
    return listed_codes(kept, codes, parents), counted(notices)


def _loops(parents: Mapping[str, str]) -> list[str]:
    """One code of each loop. No code is climbed through twice, so a deep tree takes no longer than a flat one."""
    climbed_from: dict[str, str] = {}
    loops = []
    for start in parents:
        code = start
        while code in parents and code not in climbed_from:
            climbed_from[code], code = start, parents[code]
        if climbed_from.get(code) == start:
            loops.append(code)
    return loops
