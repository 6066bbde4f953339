"""Gathering all that is wrong with a user's files, so that they can mend it in one go."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from data_prep.errors import UserError

AS_TEXT = "Format the column as text and enter the codes again"
MOST_FAULTS_TOLD = 100


def rows_named(numbers: Sequence[int], most: int = 5) -> str:
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{more}"


def counted(counts: dict[str, int]) -> list[str]:
    """A notice for each count that is not zero."""
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


class Faults(list[str]):
    """Messages. Those that differ only in the row that they start with are told once."""

    @contextmanager
    def noted(self) -> Iterator[None]:
        """A block whose mistake is kept for later, so that reading can go on."""
        try:
            yield
        except UserError as error:
            self.append(str(error))

    def refuse(self) -> None:
        """Raise one error with them all, if there are any."""
        rows_with: dict[str, list[int]] = defaultdict(list)
        for message in self:
            parts = re.fullmatch(r"Row (\d+)(.*)", message, re.DOTALL)
            rows_with[parts[2] if parts else message] += [int(parts[1])] if parts else []
        lines = []
        for cause, rows in rows_with.items():
            again = f" The same goes for {rows_named(rows[1:])}." if rows[1:] else ""
            lines.append(f"Row {rows[0]}{cause}{again}" if rows else cause)
        if len(lines) > 1:
            first = f" These are the first {MOST_FAULTS_TOLD}." if len(lines) > MOST_FAULTS_TOLD else ""
            lines = [f"There are {len(lines):,} things to mend.{first}", *lines[:MOST_FAULTS_TOLD]]
        if lines:
            raise UserError("\n  ".join(lines))
