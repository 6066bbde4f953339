"""The user's own coded notes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.codes import CodeSystem
from data_prep.corpus import Corpus, Document, Evidence
from data_prep.errors import UserError
from data_prep.readers import code_cells
from data_prep.readers.cells import SEPARATED, Cells, is_blank
from data_prep.readers.code_notices import is_listed
from data_prep.readers.faults import Faults, counted
from data_prep.readers.icd_codes import MOST_CODES_ON_A_NOTE, SEPARATORS, ReadCodes
from data_prep.readers.options import NOTE_COLUMNS, FileOptions
from data_prep.readers.own_corpus import MOST_CHARACTERS, SPLIT_NAMES, own_corpus, own_document
from data_prep.readers.spans import Mark, Placer, check_not_shifted, marks_in_cell, mismatch_notices
from data_prep.readers.tables import (
    NEVER_REPEATED,
    NumberedRow,
    cell_text,
    column_name,
    column_names,
    read_table,
)
from data_prep.readers.text_files import file_type
from data_prep.readers.titles import read_title_rows

EXCEL_CELL = 32_767
ROWS_SAMPLED = 200


class Row(NamedTuple):
    """A row of the table, once its codes and spans are read."""

    number: int
    cells: dict[str, Any]
    codes: tuple[str, ...]
    marks: list[Mark]


def read_own_notes(path: Path, options: FileOptions, prepared: CodeSystem | None = None) -> Corpus:
    """Read a table with a row for each note, or for each note and code.

    Args:
        prepared: For a file from `write_prepared`, its system. Its codes are in their normal form already.
    """
    text_name, faults = column_name(options.text_column or "text"), Faults()
    cells = _read_cells(path, text_name, options, faults)
    filled = dict.fromkeys(name for _, row in cells for name, cell in row.items() if not is_blank(cell))
    code_names = code_cells.code_columns(filled, options.codes_column)
    rows, read = _with_codes(cells, code_names, options, prepared, file_type(path) in SEPARATED, faults)

    columns = [
        name for name in NEVER_REPEATED if name in filled and not (name == "split" and options.by_patient)
    ]
    documents, mismatched = _notes(rows, text_name, columns, faults)
    with faults.noted():
        notices, details = mismatch_notices(mismatched, sum(len(row.marks) for row in rows))
        check_not_shifted(documents)
    faults.refuse()
    unread = [name for name in filled if name not in (text_name, *code_names, *NOTE_COLUMNS)]
    notices += [
        *_counts(documents, len(rows), "doc_id" in columns),
        *read.notices,
        *_unread_codes(cells, unread, read.system),
    ]
    if "patient_id" not in columns:
        notices.append("There is no patient_id column, so each note counts as its own patient.")
    return own_corpus(documents, read.system, options, notices, details)


def _read_cells(path: Path, text_name: str, options: FileOptions, faults: Faults) -> list[NumberedRow]:
    """The rows, with the columns that `--columns` names under our names."""
    codes_column, renamed = (
        options.codes_column,
        {ours: options.named[ours] for ours in NOTE_COLUMNS if ours in options.named},
    )

    def has_codes(names: Collection[str]) -> bool:
        by_name = all(code_cells.code_columns(names, asked) for asked in (codes_column or "").split(","))
        return by_name or (not codes_column and (options.column("spans") in names or not options.needs_codes))

    def opens(header: Cells) -> bool:
        return has_codes(column_names(header))

    hint = (
        f"the columns {', '.join([text_name, *renamed.values()])} and {codes_column or 'codes'}. "
        "If yours have other names, give them with --text-column and --codes-column."
    )
    rows = []
    with faults.noted():
        for number, cells in read_table(path, [text_name, *renamed.values()], opens, hint):
            with faults.noted():
                check_note(number, cells.get(text_name), path)
                # A workbook leaves out a row's last cells if they are empty.
                if file_type(path) != ".xlsx" and not has_codes(cells):
                    raise UserError(
                        f"Row {number} ends before its codes. Put quotes round a note that has line breaks."
                    )
                others = {name: cell for name, cell in cells.items() if name not in renamed.values()}
                rows.append((number, others | {ours: cells.get(theirs) for ours, theirs in renamed.items()}))
    if not rows:
        faults.refuse()
        raise UserError(f"{path.name} has a header but no notes.")
    return rows


def _with_codes(
    cells: Sequence[NumberedRow],
    code_names: Sequence[str],
    options: FileOptions,
    prepared: CodeSystem | None,
    untyped: bool,
    faults: Faults,
) -> tuple[list[Row], ReadCodes]:
    """A table with spans but no column of codes takes its codes from the spans."""
    marks: dict[int, list[Mark]] = defaultdict(list)
    groups: list[tuple[int, list[Any]]] = []  # Each row's cells of codes, and then each of its spans' codes.
    for number, row in cells:
        with faults.noted():
            marks[number] = marks_in_cell(number, row.get("spans"))
        groups.append((number, [row.get(name) for name in code_names]))
        groups += [(number, [[mark.code]]) for mark in marks[number]]
    written = {place: group for place, (_, group) in enumerate(groups)}
    if prepared:
        normal = {place: [code for cell in group for code in cell] for place, group in written.items()}
        read = ReadCodes(prepared, normal, [])
    else:
        titles = read_title_rows(options, faults)
        read = code_cells.read_code_cells(
            written, titles, options, untyped, faults, lambda place: groups[place][0]
        )
    rows, in_turn = [], iter(read.codes.values())
    for number, row in cells:
        codes = next(in_turn)
        coded = [mark._replace(code=code) for mark in marks[number] for code in next(in_turn)]
        codes = codes if code_names else [str(mark.code) for mark in coded]
        rows.append(Row(number, row, tuple(sorted(set(codes))), coded))
    return rows, read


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
    return own_document(doc_id, patient_id, SPLIT_NAMES.get(split.lower(), ""), str(cells[text_name]))


def _notes(
    rows: Sequence[Row], text_name: str, columns: Sequence[str], faults: Faults
) -> tuple[list[Document], list[str]]:
    """The notes, each with the codes and spans of all its rows; and where spans do not match.

    Without a `doc_id`, a note is named by its first row's place.
    """
    notes: dict[int, Document] = {}
    places_of: dict[object, list[int]] = defaultdict(list)
    for place, (number, cells, _, _) in enumerate(rows):
        with faults.noted():
            doc_id = cell_text(number, cells, "doc_id") if "doc_id" in columns else ""
            places = places_of.get(doc_id, [])
            # Some exports give the text only on the first of a note's rows.
            if not places or not is_blank(cells.get(text_name)):
                notes[place] = _note(number, cells, text_name, columns)
                places = places_of[doc_id or _identity(notes[place])]
                if places and _identity(notes[place]) != _identity(notes[places[0]]):
                    raise UserError(
                        f"Rows {rows[places[0]].number} and {number} have the same doc_id, but not the same text, "
                        "patient and split. Give each note its own doc_id."
                    )
            places.append(place)

    joined, mismatched = {}, []
    for places in places_of.values():
        lists = {rows[place].codes for place in places}
        # With no id, only rows with one code each are surely one note. Others may be notes from one template.
        one_note = "doc_id" in columns or (len(lists) > 1 and max(map(len, lists)) == 1)
        for group in [places] if one_note else [[place] for place in places]:
            note, own_codes = notes[group[0]], {code for place in group for code in rows[place].codes}
            if len(own_codes) > MOST_CODES_ON_A_NOTE:
                faults.append(
                    f"Row {rows[group[0]].number}: the note is over the limit of {MOST_CODES_ON_A_NOTE:,} codes."
                )
            placer, evidence = Placer(note.original), []
            for row in (rows[place] for place in group):
                for turn, mark in enumerate(row.marks, start=1):
                    if spans := placer(mark):
                        evidence.append(Evidence(str(mark.code), spans))
                    else:
                        mismatched.append(f"row {row.number}, span {turn}")
            doc_id = note.doc_id or str(group[0] + 1)
            joined[group[0]] = replace(
                note, doc_id=doc_id, codes=tuple(sorted(own_codes)), evidence=tuple(evidence)
            )
    return [joined[place] for place in sorted(joined)], mismatched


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
    }
    return counted(counts)


def _unread_codes(rows: Sequence[NumberedRow], names: Sequence[str], system: CodeSystem) -> list[str]:
    """Name the other columns that seem to hold codes. They may be anything, such as another tool's suggestions."""
    found = []
    for name in names:
        cells = [str(cells[name]) for _, cells in rows if not is_blank(cells.get(name))][:ROWS_SAMPLED]
        firsts = [SEPARATORS.split(cell[:20].strip("['\""))[0] for cell in cells]
        # A whole number, such as an age or an id, is too often an ICD-9 code by chance.
        listed = sum(not text.isdigit() and is_listed(text, system) for text in firsts)
        if listed > len(cells) / 2:
            found.append(name)
    if not found:
        return []
    return [
        f"Columns that seem to hold codes, but were not read: {', '.join(found)}. Add them to --codes-column."
    ]
