"""The cells of a user's table, row by row, from any of the formats that people save tables in."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from data_prep.errors import UserError, check_choice
from data_prep.readers.text_files import file_type, read_bytes, read_text

Cells = Sequence[Any]
# Each row with the number that a spreadsheet or an editor shows for it.
Rows = Iterator[tuple[int, Cells]]
# Says whether a row is the first of the table, so that titles above it can be passed over.
Opens = Callable[[Cells], bool]

OPENS_WITHIN = 50
SEPARATED = (".csv", ".tsv", ".txt")
FORMATS = (*SEPARATED, ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


def is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None or cell != cell


def read_cells(path: Path, opens: Opens, formats: Sequence[str] = FORMATS) -> Rows:
    """The rows from the first one that `opens` the table. None, if none of the first 50 does."""
    kind = file_type(path)
    check_choice(kind, formats, "file type")
    if kind == ".xlsx":
        return _sheet_rows(path, opens)
    if kind == ".parquet":
        return _from_opening(_parquet_rows(path), opens)
    if kind in (".json", ".jsonl", ".ndjson"):
        return _from_opening(_json_rows(read_text(path), path.name), opens)
    return separated_rows(read_text(path), opens, "\t" if kind == ".tsv" else ",")


def _from_opening(rows: Rows, opens: Opens) -> Rows:
    for number, cells in islice(rows, OPENS_WITHIN):
        if opens(cells):
            yield number, cells
            yield from rows
            return


def separated_rows(text: str, opens: Opens, usual: str = ",") -> Rows:
    """Only the opening row shows the separator, because notes are full of all of them."""
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline="")
    for number in range(1, OPENS_WITHIN + 1):
        start, line = lines.tell(), lines.readline()
        # A comma comes last, because it is also the decimal mark of files that use the others.
        separators = [mark for mark in "\t;|," if mark in line] + [usual]
        for separator in separators:
            # Spaces after the separator are padding only if the opening row has them too.
            padded = f"{separator} " in line
            if opens(next(csv.reader([line], delimiter=separator, skipinitialspace=padded), [])):
                lines.seek(start)
                return _numbered(
                    csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True), number
                )
    return iter(())


def _numbered(reader: Iterator[list[str]], number: int) -> Rows:
    try:
        for cells in reader:
            yield number, cells
            number += 1
    except csv.Error:
        raise UserError(
            f"Row {number} has a quote that is not closed or not doubled. Save the file from a spreadsheet."
        ) from None


def _sheet_rows(path: Path, opens: Opens) -> Rows:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(read_bytes(path)), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise UserError(f"{path.name} is damaged, locked with a password, or not an xlsx workbook.") from None
    tops = {}
    for sheet in book:
        sheet.reset_dimensions()  # Some programs store a wrong size, and rows past it would be lost.
        tops[sheet.title] = list(islice(sheet.values, OPENS_WITHIN))
    openings = {name: row for name, rows in tops.items() for row in rows[::-1] if opens(row)}
    if not openings:
        return
    chosen, opening = next(iter(openings.items()))
    # A sheet of remarks has one text in a row. One with more may be the rest of the table, without its header.
    width = min(2, _count_texts(opening))
    for name, rows in tops.items():
        if name != chosen and any(_count_texts(row) >= width for row in rows):
            raise UserError(
                f"{path.name} has a table on the sheet {chosen!r}, and more rows on the sheet {name!r}. "
                "Put them all on one sheet, or delete the other."
            )
    # Excel stores a carriage return as this escape.
    values = (
        [cell.replace("_x000D_", "\r") if isinstance(cell, str) else cell for cell in row]
        for row in book[chosen].values
    )
    yield from _from_opening(enumerate(values, start=1), opens)


def _count_texts(cells: Cells) -> int:
    return sum(isinstance(cell, str) and not is_blank(cell) for cell in cells)


def _parquet_rows(path: Path) -> Rows:
    from pyarrow import ArrowException, BufferReader, parquet

    try:
        file = parquet.ParquetFile(BufferReader(read_bytes(path)) if path.suffix.lower() == ".gz" else path)
        yield 0, file.schema_arrow.names
        columns = ([column.to_pylist() for column in batch.columns] for batch in file.iter_batches(1024))
        yield from enumerate((row for part in columns for row in zip(*part, strict=True)), start=1)
    except FileNotFoundError:
        raise
    except (ArrowException, OSError):
        raise UserError(f"{path.name} is damaged or is not a Parquet file.") from None


def _json_rows(text: str, name: str) -> Rows:
    """An array of objects, or one object on each line. The keys of all of them make the header."""
    whole = _parsed(text)
    if isinstance(whole, list | dict):
        records = dict(enumerate(whole if isinstance(whole, list) else [whole], start=1))
    elif text.strip() and not text.lstrip().startswith("{"):
        raise UserError(f"{name} is not valid JSON. It may be cut short, or have a comment or a stray comma.")
    else:
        lines = enumerate(io.StringIO(text, newline=None), start=1)
        records = {number: _parsed(line) for number, line in lines if line.strip()}
    keys: dict[str, None] = {}
    for number, record in records.items():
        if not isinstance(record, dict):
            raise UserError(f"Row {number} of {name} is not one whole JSON object.")
        if any(isinstance(value, str) and HALF_A_CHARACTER.search(value) for value in record.values()):
            raise UserError(
                f"Row {number} of {name} has half of a character, such as an emoji that was cut in two."
            )
        keys |= dict.fromkeys(record)
    yield 0, list(keys)
    for number, record in records.items():
        yield number, [record.get(key) for key in keys]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
