"""Reading the shared tasks' zip files."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from data_prep.corpus import Document, content_hash
from data_prep.errors import UserError


def read_members(archive: Path, pattern: str) -> dict[str, str]:
    """The text of the members whose path ends in `pattern`, keyed by the pattern's one group."""
    try:
        with zipfile.ZipFile(archive) as opened:
            matches = (re.search(f"(?:^|/){pattern}$", name) for name in sorted(opened.namelist()))
            found = {match[1]: opened.read(match.string).decode() for match in matches if match}
    except zipfile.BadZipFile as error:
        raise UserError(f"{archive} is damaged. Delete it and fetch it again.") from error
    if not found:
        raise UserError(f"{archive} lacks files of the published release. Delete it and fetch it again.")
    return found


def tab_rows(text: str) -> list[list[str]]:
    return [line.rstrip("\r").split("\t") for line in text.split("\n") if line.strip()]


def verify(archive: Path, documents: Sequence[Document], expected: str) -> None:
    """Check the parsed content, because copies of an archive are packed in different ways."""
    rows = (
        (
            document.doc_id,
            document.split,
            document.text,
            document.codes,
            [(item.code, item.spans) for item in document.evidence],
        )
        for document in documents
    )
    if (found := content_hash(rows)) != expected:
        raise UserError(
            f"{archive} is not the release that this study uses (content {found}, not {expected})."
        )
