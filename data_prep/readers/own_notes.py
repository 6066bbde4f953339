"""The user's own coded notes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.codes import SYSTEMS, CodeSystem
from data_prep.corpus import SPLITS, Corpus, Document
from data_prep.errors import UserError
from data_prep.readers import code_cells
from data_prep.readers.cells import SEPARATED, Cells, is_blank
from data_prep.readers.code_cells import MOST_CODES_ON_A_NOTE
from data_prep.readers.tables import (
    NEVER_REPEATED,
    NumberedRow,
    cell_text,
    column_name,
    column_names,
    read_table,
)
from data_prep.readers.text_files import file_type
from data_prep.splits import split_by_patient
from data_prep.text.tidy import Tidied

MOST_CHARACTERS = 1_000_000
EXCEL_CELL = 32_767
ROWS_SAMPLED = 200
SPLIT_NAMES = {name: name for name in SPLITS} | {
    "training": "train",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "testing": "test",
}


def read_own_notes(
    path: Path,
    system_name: str | None,
    language: str,
    by_patient: bool,
    text_column: str | None = None,
    codes_column: str | None = None,
    prepared: bool = False,
) -> Corpus:
    """Read a table with a row for each note, or for each note and code.

    Args:
        prepared: `write_prepared` made the file, so its codes are in their normal form already.
    """
    text_name = column_name(text_column or "text")
    rows = _read_rows(path, text_name, codes_column)
    filled = dict.fromkeys(name for _, cells in rows for name, cell in cells.items() if not is_blank(cell))
    code_names = code_cells.code_columns(filled, codes_column)
    written = {number: [cells.get(name) for name in code_names] for number, cells in rows}
    if prepared and system_name:
        system, codes = SYSTEMS[system_name], [tuple(cells["codes"]) for _, cells in rows]
    else:
        system, codes = code_cells.read_code_cells(written, system_name, file_type(path) in SEPARATED)

    columns = [name for name in NEVER_REPEATED if name in filled and not (name == "split" and by_patient)]
    notes = _notes(rows, codes, text_name, columns)
    documents = [replace(note, patient_id=note.patient_id or note.doc_id) for note in notes]
    unread = [name for name in filled if name not in (text_name, *code_names, *NEVER_REPEATED)]
    notices = [
        *_counts(documents, len(rows), "doc_id" in columns),
        *code_cells.unlisted_notices(system, dict(zip(written, codes, strict=True))),
        *_unread_codes(rows, unread, system),
    ]
    if "patient_id" not in columns:
        notices.append("There is no patient_id column, so each note counts as its own patient.")
    in_splits = tuple(documents) if "split" in columns else split_by_patient(documents)
    return Corpus("own notes", "own", language, system, in_splits, "Private data", notices=tuple(notices))


def _read_rows(path: Path, text_name: str, codes_column: str | None) -> list[NumberedRow]:
    def has_codes(header: Cells) -> bool:
        names = column_names(header)
        return all(code_cells.code_columns(names, asked) for asked in (codes_column or "").split(","))

    hint = (
        f"the columns {text_name} and {codes_column or 'codes'}. "
        "If yours have other names, give them with --text-column and --codes-column."
    )
    rows = []
    for number, cells in read_table(path, [text_name], has_codes, hint):
        check_note(number, cells.get(text_name), path)
        # A workbook leaves out a row's last cells if they are empty.
        if (
            file_type(path) != ".xlsx"
            and "codes" not in cells
            and not code_cells.code_columns(cells, codes_column)
        ):
            raise UserError(
                f"Row {number} ends before its codes. Put quotes round a note that has line breaks."
            )
        rows.append((number, cells))
    if not rows:
        raise UserError(f"{path.name} has a header but no notes.")
    return rows


def check_note(number: int, text: object, path: Path) -> None:
    if isinstance(text, list | dict | bytes):
        raise UserError(f"Row {number}: the note is not stored as one text.")
    if len(str(text)) > MOST_CHARACTERS:
        raise UserError(f"Row {number}: the note is over the limit of {MOST_CHARACTERS:,} characters.")
    if len(str(text)) == EXCEL_CELL and file_type(path) == ".xlsx":
        raise UserError(
            f"Row {number}: the note fills Excel's limit for a cell, so it was probably cut. Export it as CSV."
        )


def _note(number: int, cells: dict[str, Any], text_name: str, columns: Sequence[str]) -> Document:
    """One row, without its codes. What the table has no column for is left empty."""
    if is_blank(cells.get(text_name)):
        raise UserError(f"Row {number} has no text. Fill it in or delete the row.")
    doc_id, patient_id, split = (
        cell_text(number, cells, name) if name in columns else ""
        for name in ("doc_id", "patient_id", "split")
    )
    if split and split.lower() not in SPLIT_NAMES:
        raise UserError(f"Row {number}: the split must be train, dev or test.")
    given = str(cells[text_name])
    text = Tidied(given).text.strip()
    return Document(
        doc_id, patient_id, SPLIT_NAMES.get(split.lower(), ""), text, (), as_given=given * (given != text)
    )


def _notes(
    rows: Sequence[NumberedRow], codes: Sequence[tuple[str, ...]], text_name: str, columns: Sequence[str]
) -> list[Document]:
    """The notes, each with the codes of all its rows. Without a `doc_id`, a note is named by its first row's place."""
    notes: dict[int, Document] = {}
    places_of: dict[object, list[int]] = defaultdict(list)
    for place, (number, cells) in enumerate(rows):
        doc_id = cell_text(number, cells, "doc_id") if "doc_id" in columns else ""
        places = places_of[doc_id] if doc_id else []
        # Some exports give the text only on the first of a note's rows.
        if not places or not is_blank(cells.get(text_name)):
            notes[place] = _note(number, cells, text_name, columns)
            places = places_of[doc_id or _identity(notes[place])]
            if places and _identity(notes[place]) != _identity(notes[places[0]]):
                raise UserError(
                    f"Rows {rows[places[0]][0]} and {number} have the same doc_id, but not the same text, patient "
                    "and split. Give each note its own doc_id."
                )
        places.append(place)

    joined = {}
    for places in places_of.values():
        lists = {codes[place] for place in places}
        # With no id, only rows with one code each are surely one note. Others may be notes from one template.
        one_note = "doc_id" in columns or (len(lists) > 1 and max(map(len, lists)) == 1)
        for group in [places] if one_note else [[place] for place in places]:
            note, own_codes = notes[group[0]], {code for place in group for code in codes[place]}
            if len(own_codes) > MOST_CODES_ON_A_NOTE:
                raise UserError(
                    f"Row {rows[group[0]][0]}: the note is over the limit of {MOST_CODES_ON_A_NOTE:,} codes."
                )
            joined[group[0]] = replace(
                note, doc_id=note.doc_id or str(group[0] + 1), codes=tuple(sorted(own_codes))
            )
    return [joined[place] for place in sorted(joined)]


def _identity(note: Document) -> tuple[str, str, str]:
    return note.text, note.patient_id, note.split


def _counts(documents: Sequence[Document], rows: int, has_ids: bool) -> list[str]:
    lists_of: Mapping[str, set[tuple[str, ...]]] = defaultdict(set)
    for document in () if has_ids else documents:
        lists_of[document.text].add(document.codes)
    counts = {
        "Rows that add codes to the note of an earlier row": rows - len(documents),
        "Texts that come again with other codes, kept as separate notes as no doc_id joins them": sum(
            len(lists) > 1 for lists in lists_of.values()
        ),
        "Notes without a code, kept as having none": sum(not document.codes for document in documents),
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


def _unread_codes(rows: Sequence[NumberedRow], names: Sequence[str], system: CodeSystem) -> list[str]:
    """Name the other columns that seem to hold codes. They may be anything, such as another tool's suggestions."""
    found = []
    for name in names:
        cells = [str(cells[name]) for _, cells in rows if not is_blank(cells.get(name))][:ROWS_SAMPLED]
        firsts = [code_cells.SEPARATORS.split(cell[:20].strip("['\""))[0] for cell in cells]
        # A whole number, such as an age or an id, is too often an ICD-9 code by chance.
        listed = sum(not text.isdigit() and code_cells.is_listed(text, system) for text in firsts)
        if listed > len(cells) / 2:
            found.append(name)
    if not found:
        return []
    return [
        f"Columns that seem to hold codes, but were not read: {', '.join(found)}. Add them to --codes-column."
    ]
