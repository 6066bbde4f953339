"""A user's bytes as text."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from bs4.dammit import EncodingDetector

from data_prep.errors import UserError

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")
# A note may hold a stray control character. In a binary file at least one character in ten is one.
SAMPLE, MOST_CONTROLS = 4096, 0.03
# What Cyrillic or Greek words become when they are read as Windows-1252. No Western word is all accents.
OTHER_ALPHABET = re.compile(r"[À-ÖØ-öø-ÿ]{4}")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("windows-1252", "replace"), error.end


codecs.register_error("as-windows-1252", _as_windows_1252)


def decode(content: bytes) -> str:
    """UTF-8, or what a byte-order mark names. Each byte that does not fit is read as Windows-1252."""
    content, marked = EncodingDetector.strip_byte_order_mark(content)
    return content.decode(marked or "utf-8", "as-windows-1252")


def plain_text(content: bytes, name: str) -> str:
    text = decode(content)
    sample = text[:SAMPLE]
    if len(CONTROL_CHARACTERS.findall(sample)) > 1 + MOST_CONTROLS * len(sample):
        raise UserError(
            f"{name} is not plain text, or is UTF-16 with no byte-order mark. Save it as UTF-8 text."
        )
    if len(OTHER_ALPHABET.findall(sample)) > 2:
        raise UserError(f"{name} is in an older encoding of another alphabet. Save it as UTF-8 text.")
    return text


def file_type(path: Path) -> str:
    """The ending of a file's name, such as `.csv` for `Notes.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        return gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path.name} is cut short, or is not a gzip file.") from None


def read_text(path: Path) -> str:
    return plain_text(read_bytes(path), path.name)
