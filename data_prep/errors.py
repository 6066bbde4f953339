"""Mistakes that a user can put right."""

from collections.abc import Collection
from difflib import get_close_matches


class UserError(Exception):
    """Shown as one message, with no traceback. It never quotes a note or a record's id."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


def check_choice(value: object, choices: Collection[str], what: str) -> None:
    """Refuse a value that is not among the choices, and suggest the nearest one."""
    if value in choices:
        return
    nearest = get_close_matches(str(value), list(choices), n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    raise UserError(f"Unknown {what} '{value}'.{hint} Choose from: {', '.join(choices)}.")
