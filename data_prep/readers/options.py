"""What a user can tell us about their own notes."""

from dataclasses import dataclass
from functools import cached_property

from data_prep.errors import UserError, check_choice
from data_prep.readers.tables import column_name

NOTE_COLUMNS = ("doc_id", "patient_id", "split", "spans")
TITLE_COLUMNS = ("code", "title", "parent")


@dataclass(frozen=True)
class FileOptions:
    """`load_corpus` describes these."""

    system: str | None = None
    language: str | None = None
    text_column: str | None = None
    codes_column: str | None = None
    titles: str | None = None
    columns: str | None = None
    by_patient: bool = False
    needs_codes: bool = True

    @cached_property
    def named(self) -> dict[str, str]:
        """The user's names of columns, by ours."""
        names = {}
        for pair in filter(str.strip, (self.columns or "").split(",")):
            ours, _, theirs = map(column_name, pair.partition("="))
            if not theirs:
                raise UserError(
                    "--columns takes pairs of our name and yours, such as patient_id=mrn,doc_id=visit."
                )
            check_choice(ours, (*NOTE_COLUMNS, *TITLE_COLUMNS), "column in --columns:")
            names[ours] = theirs
        return names

    def column(self, ours: str) -> str:
        return self.named.get(ours, ours)
