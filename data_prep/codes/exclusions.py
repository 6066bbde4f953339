"""ICD-10-CM's Excludes1 notes, which name the codes that must never stand beside a code."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from data_prep.codes.icd10 import tabular_list
from data_prep.storage import cached, digest, read_json, write_json

Range = tuple[str, str]  # The first and the last undotted prefix.
# Such as J45.-, E11.21 or A00-B99.
REFERENCE = re.compile(r"([A-Z]\d[\dA-Z](?:\.\w{1,4})?)(?:\.?-(?:([A-Z]\d[\dA-Z](?:\.\w{1,4})?)\.?-?)?)?")


def _ranges(entry: ElementTree.Element) -> list[Range]:
    """Only notes that end in a plain list of codes. "E08-E13 with .2-" means a few of those, and is passed over."""
    ranges = []
    for note in entry.iterfind("excludes1/note"):
        listed = (note.text or "").strip().removesuffix(")").rpartition("(")[2]
        references = [REFERENCE.fullmatch(part.strip()) for part in listed.split(",")]
        if all(references):
            ranges += [
                (found[1].replace(".", ""), (found[2] or found[1]).replace(".", ""))
                for found in references
                if found
            ]
    return ranges


def _write_exclusions(folder: Path) -> None:
    by_code = {}
    for block in tabular_list().iter("section"):
        for category in block.iterfind("diag"):
            for entry in category.iter("diag"):
                by_code[entry.findtext("name", "").replace(".", "")] = _ranges(entry) + (
                    _ranges(block) if entry is category else []
                )
    write_json(folder / "excludes.json", {code: ranges for code, ranges in by_code.items() if ranges})


@cache
def _exclusions() -> dict[str, list[Range]]:
    """From the cache, because the tabular list takes a second to read."""
    return read_json(
        cached("exclusions", digest(version("simple-icd-10-cm")), _write_exclusions) / "excludes.json"
    )


def excludes(code: str, other: str) -> bool:
    """Whether a note on a diagnosis, or on anything above it, rules out another."""
    bare, other = code.replace(".", ""), other.replace(".", "")
    ranges = (found for length in range(3, len(bare) + 1) for found in _exclusions().get(bare[:length], ()))
    return any(first <= other and other[: len(last)] <= last for first, last in ranges)
