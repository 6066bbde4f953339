"""A whole corpus as one Parquet table. What has no row of its own, such as the titles, is in the table's metadata."""

import base64
import json
import zlib
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from data_prep.codes import SYSTEMS, CodeSystem
from data_prep.codes.retitled import with_titles
from data_prep.codes.system import ListedCode
from data_prep.codes.tabled import OTHER, own_system
from data_prep.corpus import Corpus, Document
from data_prep.errors import UserError
from data_prep.storage import new_folder

FORMAT_VERSION = 2  # Version 1 has no spans, titles or background.
FILE_NAME = "documents.parquet"
ROWS_AT_ONCE = 2_000
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("doc_id", "patient_id", "split", "text")),
        ("codes", pa.list_(pa.string())),
        ("spans", pa.list_(pa.struct({"code": pa.string(), "spans": pa.list_(pa.list_(pa.int32()))}))),
    ]
)


def _packed(content: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(content, ensure_ascii=False).encode(), 1)).decode()


def unpacked(about: dict[str, str], name: str) -> list:
    return json.loads(zlib.decompress(base64.b64decode(about[name]))) if name in about else []


def _row(document: Document) -> dict[str, object]:
    return vars(document) | {"spans": list(map(vars, document.evidence))}


def write_prepared(corpus: Corpus, folder: Path) -> Path:
    """Write `documents.parquet` into a new folder, and return its path."""
    about = {"format_version": str(FORMAT_VERSION), "system": corpus.system.name, "language": corpus.language}
    schema = SCHEMA.with_metadata(about | {"credit": corpus.credit})
    with new_folder(folder) as draft, parquet.ParquetWriter(draft / FILE_NAME, schema) as writer:
        for first in range(0, len(corpus.documents), ROWS_AT_ONCE):
            rows = list(map(_row, corpus.documents[first : first + ROWS_AT_ONCE]))
            writer.write_table(pa.Table.from_pylist(rows, schema))
        writer.add_key_value_metadata(
            {"titles": _packed(corpus.system.given), "background": _packed(corpus.background)}
        )
    return folder / FILE_NAME


def prepared_about(path: Path) -> dict[str, str]:
    """What `write_prepared` recorded in a file; nothing for any other file."""
    try:
        metadata = parquet.read_metadata(path).metadata or {}
    except (pa.ArrowException, OSError):
        return {}
    about = {key.decode(): value.decode(errors="replace") for key, value in metadata.items()}
    if not {"format_version", "system", "language"} <= about.keys():
        return {}
    if int(about["format_version"]) > FORMAT_VERSION:
        raise UserError(f"{path.name} was written by a newer icdbook. Upgrade to read it.")
    return about


def prepared_system(about: dict[str, str]) -> CodeSystem:
    given = [ListedCode(*row) for row in unpacked(about, "titles")]
    return own_system(given) if about["system"] == OTHER else with_titles(SYSTEMS[about["system"]], given)
