"""Files of (document, code) rows, as the shared tasks have them, with or without a header and scores."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice, pairwise
from math import isfinite
from pathlib import Path
from typing import Any

from data_prep.codes.tabled import TabledSystem
from data_prep.errors import UserError
from data_prep.readers.cells import (
    FORMATS,
    OPENS_WITHIN,
    Cells,
    Opens,
    Rows,
    is_blank,
    read_cells,
    separated_rows,
)
from data_prep.readers.code_cells import code_columns
from data_prep.readers.icd_codes import split_cells
from data_prep.readers.other_codes import OtherCodes
from data_prep.readers.tables import NumberedRow, cell_text, column_names, under_header
from data_prep.readers.text_files import file_type, read_text

# What each column may be called, the surest names first.
NAMES = {
    "document": (
        r"doc(ument)?(_?id)?",
        r"(file(_?name)?|note|article|case|clinical_case|hadm|admission|encounter|visit)(_?id)?|documento|id",
    ),
    "code": (
        r"(\w+_)?codes?|c[oó]digos?",
        r"icd\w*|cie\w*|labels?|diagnos[ie]s|dx|procedures?|predict(ion|ed)|gold",
    ),
    "rank": (r"rank|position|order",),
    "score": (r"(\w+_)?(score|prob|proba|probability|confidence|logit)",),
}
# Every code has a digit, but for a few procedures.
CODE_SHAPE = re.compile(r"(?=.*\d)[\w./]{1,12}|[A-Z]\d\d[\w.+-]{1,9}|[BCDFGHX][A-HJ-NP-Z]{3}Z..", re.ASCII)
A_NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)? ?%?|nan|-?inf", re.IGNORECASE)


def _filled(cells: Cells) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def _named(names: Sequence[str], role: str) -> list[str]:
    for pattern in NAMES[role]:
        if found := [name for name in names if re.fullmatch(pattern, name)]:
            return found
    return []


def _is_code(cell: object) -> bool:
    codes = split_cells(0, [str(cell)[:50]])
    return len(codes) == 1 and bool(CODE_SHAPE.fullmatch(codes[0]))


def _is_header(cells: Cells) -> bool:
    names = column_names(_filled(cells))
    return len(names) > 1 and bool(code_columns(names) or _named(names, "code"))


def _cells(path: Path, opens: Opens) -> Rows:
    """The shared tasks' files have all kinds of names, such as `run.out`."""
    if file_type(path) in FORMATS:
        return read_cells(path, opens)
    return separated_rows(read_text(path), opens)


def _not_a_row(number: int, path: Path) -> UserError:
    return UserError(f"Row {number} of {path.name} is not a document and one code, with a tab between.")


def _rows_and_names(path: Path) -> tuple[Iterator[NumberedRow], list[str]]:
    """Rows under the file's header. If it has none, the columns are a document, a code, and perhaps a number."""

    def opens(cells: Cells) -> bool:
        filled = _filled(cells)
        return _is_header(cells) or (len(filled) > 1 and any(map(_is_code, filled[1:])))

    rows = _cells(path, opens)
    top = list(islice(rows, OPENS_WITHIN))
    if not top:
        for number, _ in _cells(path, lambda cells: bool(_filled(cells))):
            raise _not_a_row(number, path)
    # A title above the header may happen to look like a row, as `Run,2` does.
    for place, (_, cells) in enumerate(top):
        if _is_header(cells):
            if place < 3:
                return under_header(cells, chain(top[place + 1 :], rows), path.name), column_names(cells)
            raise _not_a_row(top[place][0], path)

    def positional() -> Iterator[NumberedRow]:
        numbered = False
        for number, cells in chain(top, rows):
            if filled := _filled(cells):
                if len(filled) not in (2, 3) or not is_code(filled[1]):
                    raise _not_a_row(number, path)
                row = {"doc_id": filled[0], "code": filled[1]}
                third = str(filled[2]).strip() if filled[2:] else ""
                if numbered := numbered or bool(A_NUMBER.fullmatch(third)):
                    row["number"] = third
                elif is_code(third):  # Any other text, such as a title, is passed over.
                    raise _not_a_row(number, path)
                yield number, row

    is_code = cache(_is_code)
    return positional(), ["doc_id", "code", "number"]


def _one_column(found: Sequence[str], role: str, path: Path) -> str:
    if len(found) != 1:
        name = "doc_id" if role == "document" else role
        raise UserError(f"It is not clear which column of {path.name} has the {role}s. Call that one {name}.")
    return found[0]


def _number(row: int, cell: object, path: Path) -> float:
    try:
        value = float(str(cell).replace(",", ".").replace("−", "-").strip("% \xa0"))
    except ValueError:
        value = float("nan")
    if not isfinite(value):
        raise UserError(f"Row {row} of {path.name} has no number as its score or rank.")
    return value


def _best_is_lowest(numbers: Sequence[Sequence[float]], path: Path) -> bool:
    """For a column with no telling name. Fractions are scores; whole numbers must agree with the rows' order."""
    if all(len(own) == 1 for own in numbers) and len(numbers) > 1 and all(own[0] >= 10 for own in numbers):
        raise UserError(
            f"The third column of {path.name} may hold more codes. Add a header that says what it is."
        )
    if not all(value.is_integer() for own in numbers for value in own):
        return False
    steps = {(after > before) - (after < before) for own in numbers for before, after in pairwise(own)}
    if {1, -1} <= steps:
        raise UserError(
            f"The numbers in {path.name} may be ranks or scores. Add a header that calls them one of these."
        )
    return 1 in steps


def _read(
    path: Path, ranked: bool, own: TabledSystem | None
) -> tuple[dict[str, list[str]], dict[str, list[float]], bool]:
    """Each document's codes, their numbers if there are any, and whether those are ranks."""
    rows, names = _rows_and_names(path)
    split = OtherCodes(own, separated=True).split if own else split_cells
    code_names = code_columns(names) or [_one_column(_named(names, "code"), "code", path)]
    ranks, scores = _named(names, "rank"), _named(names, "score")
    others = [name for name in names if name not in (*code_names, *ranks, *scores) and "column_" not in name]
    document = _one_column(_named(names, "document") or others, "document", path)
    scores = scores if ranked else []
    ranks = ranks if ranked and not scores else []  # Where a file has both, the scores say more.
    order_name = _one_column(ranks or scores or ["number"], "rank" if ranks else "score", path)

    codes: dict[str, list[str]] = defaultdict(list)
    numbers: dict[str, list[float]] = defaultdict(list)
    known: dict[object, list[str]] = {}
    for number, cells in rows:
        name = cell_text(number, cells, document)
        for cell in map(cells.get, code_names):
            written = cell if isinstance(cell, str) else repr(cell)
            if written not in known:
                known[written] = split(number, [cell])
                if not own and not all(map(CODE_SHAPE.fullmatch, known[written])):
                    raise _not_a_row(number, path)
            codes[name] += known[written]
            if known[written] and (ranks or scores or order_name in cells):
                numbers[name] += [_number(number, cells.get(order_name), path)] * len(known[written])
    if numbers and any(len(numbers[name]) != len(codes[name]) for name in codes):
        raise UserError(f"The first rows of {path.name} have no score, though later rows do.")
    are_ranks = bool(ranks or (numbers and not scores and _best_is_lowest(list(numbers.values()), path)))
    return dict(codes), numbers, are_ranks


def read_rankings(path: Path, ranked: bool = True, own: TabledSystem | None = None) -> dict[str, list[str]]:
    """Each document's codes, best first: by its `rank` or `score` column, or else in the file's order.

    Args:
        ranked: If not, as for gold codes, the order does not matter.
        own: A system whose codes are taken as they are written, in place of ICD.
    """
    codes, numbers, are_ranks = _read(path, ranked, own)
    for name, order in numbers.items():
        pairs = sorted(zip(order, codes[name], strict=True), key=lambda pair: pair[0], reverse=not are_ranks)
        codes[name] = [code for _, code in pairs]
    return codes


def read_scores(path: Path, system: TabledSystem | None = None) -> dict[str, dict[str, float]]:
    """Each document's codes with their scores."""
    codes, numbers, are_ranks = _read(path, True, system)
    if not numbers or are_ranks:
        raise UserError(f"{path.name} needs the columns doc_id, code and score.")
    scores = {name: dict(zip(codes[name], own, strict=True)) for name, own in numbers.items()}
    if any(len(scores[name]) < len(set(zip(codes[name], own, strict=True))) for name, own in numbers.items()):
        raise UserError(
            f"{path.name} has two different scores for one note and code. Give each model its own file."
        )
    return scores


def read_code_list(path: Path, own: TabledSystem | None = None) -> list[str]:
    """The column of codes if a header names one, and otherwise what each row starts with."""

    def first_word(cell: object) -> str:
        return str(cell).split()[0] if str(cell).strip() else ""

    def opens(cells: Cells) -> bool:
        return (
            bool(own) or _is_header(cells) or any(_is_code(first_word(cell)) for cell in _filled(cells)[:1])
        )

    rows = [(number, cells) for number, cells in _cells(path, opens) if _filled(cells)]
    if not rows:
        raise UserError(f"{path.name} has no codes at the start of its rows.")
    if _is_header(header := rows[0][1]):
        names = column_names(header)
        name = _one_column(_named(names, "code"), "code", path)
        firsts = [
            (number, cells.get(name)) for number, cells in under_header(header, iter(rows[1:]), path.name)
        ]
    else:
        firsts = [(number, _filled(cells)[0]) for number, cells in rows]
    split = OtherCodes(own, separated=True).split if own else split_cells
    return [code for number, cell in firsts for code in split(number, [cell])[:1]]
