"""Notes to be coded: text files, folders of them, standard input, or a table."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.errors import UserError
from data_prep.readers.cells import FORMATS, Cells, is_blank, separated_rows
from data_prep.readers.options import FileOptions
from data_prep.readers.own_corpus import MOST_CHARACTERS
from data_prep.readers.own_notes import check_note
from data_prep.readers.tables import (
    NumberedRow,
    cell_text,
    column_name,
    has_columns,
    read_table,
    under_header,
)
from data_prep.readers.text_files import file_type, plain_text, read_text

NamedTexts = Iterator[tuple[str, str]]
NOT_PLAIN_TEXT = {".doc", ".docx", ".odt", ".rtf", ".pdf", ".htm", ".html", ".xml", ".xls", ".ods", ".zip"}
# How PDF, RTF, XML, HTML and JSON start, whatever the file is called.
MARKUP = re.compile(r"""\s*(%PDF-|\{\\rtf|<\?xml|<!doctype|<html|(\[\s*)?\{\s*")""", re.IGNORECASE)
# Two or more short names with tabs between them, and then a row. A form's `Name:<tab>` is no header.
OTHER_TABLE = re.compile(r"\s*[\w -]{1,30}(\t[\w -]{1,30})+\r?\n[^\t\n]+\t")


class Names(NamedTuple):
    """What a table calls its two columns."""

    text: str
    doc_id: str

    @property
    def required(self) -> list[str]:
        return [self.text] if self.doc_id == "doc_id" else [self.text, self.doc_id]


def _rows(rows: Iterable[NumberedRow], path: Path, stem: str, names: Names) -> NamedTexts:
    """A table with a row for each note and code repeats its notes, and each is coded once."""
    texts: dict[str, str] = {}
    for place, (number, cells) in enumerate(rows, start=1):
        if names.text not in cells and file_type(path) != ".xlsx":
            raise UserError(
                f"Row {number} ends before its text. Put quotes round a note that has line breaks."
            )
        check_note(number, cells.get(names.text), path)
        name = cell_text(number, cells, names.doc_id) if names.doc_id in cells else f"{stem}-{place}"
        text = "" if is_blank(cells.get(names.text)) else str(cells[names.text])
        if name not in texts or text not in ("", texts[name]):
            texts[name] = text
            yield name, text


def _in_text(text: str, path: Path, stem: str, names: Names) -> NamedTexts:
    """One note, unless the text turns out to be a table of them."""

    def is_header(cells: Cells) -> bool:
        return len(cells) > 1 and has_columns(cells, [names.text])

    rows = separated_rows(text, is_header)
    if first := next(rows, None):
        yield from _rows(under_header(first[1], rows, path.name, names.required), path, stem, names)
    elif MARKUP.match(text):
        raise UserError(
            f"{path.name} is not plain text. Save it as text, or give a table its ending, such as .json."
        )
    elif OTHER_TABLE.match(text) and all("\t" in line for line in text.strip().splitlines()):
        raise UserError(
            f"{path.name} looks like a table of notes. Name its column of notes with --text-column."
        )
    else:
        yield stem, text


def _notes_in(path: Path, names: Names) -> NamedTexts:
    kind = file_type(path)
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    if str(path) == "-":
        yield from _in_text(
            plain_text(sys.stdin.buffer.read(), "Standard input"), Path("stdin"), "stdin", names
        )
    elif path.is_dir():
        files = sorted(file for file in path.iterdir() if file_type(file) == ".txt" and file.name[0] != ".")
        if not files:
            raise UserError(f"{path} has no .txt files.")
        for file in files:
            yield from _notes_in(file, names)
    elif kind in NOT_PLAIN_TEXT:
        raise UserError(
            f"{path.name} is not plain text. Save it as a .txt file, or a table of notes as .csv or .xlsx."
        )
    elif kind in FORMATS and kind != ".txt":
        hint = f"the column {' and '.join(names.required)}. If yours has another name, give it with --text-column."
        yield from _rows(read_table(path, names.required, hint=hint), path, stem, names)
    else:
        yield from _in_text(read_text(path), path, stem, names)


def read_new_notes(
    paths: Sequence[Path], text_column: str | None = None, columns: str | None = None
) -> dict[str, str]:
    """Texts by id. A file's id is its stem; a row's is its `doc_id`, or the table's stem and its place."""
    names = Names(column_name(text_column or "text"), FileOptions(columns=columns).column("doc_id"))
    notes: dict[str, str] = {}
    for path in paths:
        for name, text in _notes_in(path, names):
            if name in notes:
                raise UserError(
                    f"Note {len(notes) + 1}, in {path}, has the same name or doc_id as an earlier one."
                )
            if len(text) > MOST_CHARACTERS:
                raise UserError(
                    f"Note {len(notes) + 1}, in {path}, is over the limit of {MOST_CHARACTERS:,} characters."
                )
            notes[name] = text
    return notes
