"""Discharge summaries and their codes, streamed from a PhysioNet download."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import compute, csv

from data_prep.codes import SYSTEMS, CodeError, Kind
from data_prep.corpus import Document
from data_prep.errors import UserError
from data_prep.progress import progress

BLOCK_BYTES = 1 << 23


class MimicTable(NamedTuple):
    name: str
    project: str


class Release(NamedTuple):
    """Where a MIMIC release keeps things.

    Attributes:
        summaries: The `category` of discharge summaries, if the notes table has other notes too.
    """

    notes: MimicTable
    diagnoses: MimicTable
    procedures: MimicTable
    code_column: str
    summaries: str | None


_III = "MIMIC-III (physionet.org/content/mimiciii)"
_IV = "MIMIC-IV (physionet.org/content/mimiciv)"
MIMIC3 = Release(
    MimicTable("NOTEEVENTS", _III),
    MimicTable("DIAGNOSES_ICD", _III),
    MimicTable("PROCEDURES_ICD", _III),
    "icd9_code",
    "Discharge summary",
)
MIMIC4 = Release(
    MimicTable("discharge", "MIMIC-IV-Note (physionet.org/content/mimic-iv-note)"),
    MimicTable("diagnoses_icd", _IV),
    MimicTable("procedures_icd", _IV),
    "icd_code",
    None,
)


def _header(path: Path) -> list[str]:
    with pa.input_stream(path) as stream:
        first_line = stream.read(4096).decode("utf-8-sig", "replace").partition("\n")[0]
    return [name.strip('" \r').lower() for name in first_line.split(",")]


def find_table(folder: Path, table: MimicTable, columns: list[str]) -> Path:
    """The one file anywhere under the folder with this table's name and columns."""
    names = {f"{table.name.lower()}.csv{ending}" for ending in ("", ".gz")}
    walk = os.walk(folder, followlinks=True)
    named = sorted(Path(parent, name) for parent, _, files in walk for name in files if name.lower() in names)
    # Both releases have a diagnoses table, and only the columns tell them apart.
    try:
        found = [path for path in named if set(columns) <= set(_header(path))]
    except OSError as error:
        raise UserError(f"A copy of {table.name} under {folder} is damaged or unreadable.") from error
    if not found:
        lacking = f" with the columns {', '.join(columns)}" if named else ""
        raise UserError(
            f"No {table.name}.csv.gz or .csv{lacking} is under {folder}. It comes from {table.project}."
        )
    if len({path.resolve().parent for path in found}) > 1:
        places = " and ".join(map(str, dict.fromkeys(path.parent for path in found)))
        raise UserError(f"{table.name} is in {places}. Point --data at a folder with one version of it.")
    return found[0]


def _batches(path: Path, columns: list[str]) -> Iterator[pa.RecordBatch]:
    """Every column is read as text: as numbers, codes lose their leading zeros."""
    try:
        reader = csv.open_csv(
            path,
            csv.ReadOptions(column_names=_header(path), skip_rows=1, block_size=BLOCK_BYTES),
            csv.ParseOptions(newlines_in_values=True),
            csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, pa.string())),
        )
        yield from progress(reader, path.name)
    except (pa.ArrowException, OSError):
        # Arrow's own message quotes the row.
        raise UserError(f"{path} is cut short or is not the CSV file that PhysioNet serves.") from None


def _rows(batch: pa.RecordBatch) -> Iterator[tuple[str, ...]]:
    return zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _identifier(cell: str) -> str:
    """A table that went through pandas has `100001.0`, because other rows' ids are null."""
    return cell.removesuffix(".0")


def _read_codes(path: Path, columns: list[str], system: str, kind: Kind) -> Iterator[tuple[str, str]]:
    normalise = cache(SYSTEMS[system].normalise)
    rows = (row for batch in _batches(path, columns) for row in _rows(batch))
    for number, (admission, code, *version) in enumerate(rows, start=2):
        if code.strip() and version in ([], [system.removeprefix("icd")]):
            try:
                yield _identifier(admission), normalise(code, kind)
            except CodeError as error:
                raise UserError(
                    f"Row {number} of {path.name}: the code {error}. Was the file saved again with codes as numbers?"
                ) from None


def read_admissions(folder: Path, release: Release, system: str) -> tuple[list[Document], int]:
    """One document, with no split yet, for each admission that has a summary and a code of the system.

    An admission's summaries and addenda are joined by a blank line, in the file's order.

    Returns:
        The documents, and how many summaries were left out for having no admission id.
    """
    note_columns = ["subject_id", "hadm_id", "text", *(["category"] if release.summaries else [])]
    code_columns = ["hadm_id", release.code_column, *([] if release.summaries else ["icd_version"])]
    # All three are looked for first, so that a missing table is named before minutes of reading.
    notes_path = find_table(folder, release.notes, note_columns)
    code_paths: dict[Kind, Path] = {
        "diagnosis": find_table(folder, release.diagnoses, code_columns),
        "procedure": find_table(folder, release.procedures, code_columns),
    }
    codes = defaultdict(set)
    for kind, path in code_paths.items():
        for admission, code in _read_codes(path, code_columns, system, kind):
            codes[admission].add(code)

    texts: dict[str, list[str]] = defaultdict(list)
    patients, orphans = {}, 0
    for batch in _batches(notes_path, note_columns):
        summaries = (
            batch.filter(compute.equal(batch["category"], release.summaries)) if release.summaries else batch
        )
        for patient, cell, text, *_ in _rows(summaries):
            if not (admission := _identifier(cell)):
                orphans += 1
            elif admission in codes:
                texts[admission].append(text)
                patients[admission] = _identifier(patient)
    if not texts:
        raise UserError(
            f"{notes_path.name} has no discharge summary of a coded admission. The demos ship no notes."
        )
    documents = [
        Document(
            admission,
            patients[admission],
            "",
            "\n\n".join(texts.pop(admission)),
            tuple(sorted(codes[admission])),
        )
        for admission in sorted(texts)
    ]
    return documents, orphans
