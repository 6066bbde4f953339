"""Exercises: how a notebook marks the part that a student writes, and how an answer is checked.

In a solution's cell, the line `# Your turn: total = ...` stands over the one line that a student writes.
The student's edition has `total = ...` in its place.
"""

import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

from data_prep.errors import UserError
from data_prep.storage import digest
from lib.book.html import escape

YOUR_TURN = re.compile(r"^( *)# Your turn: (.*)\n(.*)", re.MULTILINE)
LOOKS = {"right": "#009E73", "wrong": "#D55E00", "open": "#767676"}


def starting_code(solution: str) -> str:
    return YOUR_TURN.sub(r"\1\2  # Your turn.", solution)


def solved_code(solution: str) -> str:
    return YOUR_TURN.sub(r"\3", solution)


def _as_text(answer: Any) -> str:
    if hasattr(answer, "tolist"):  # An array or a tensor.
        answer = answer.tolist()
    if isinstance(answer, Real):
        return f"{float(answer):.3g}"
    if isinstance(answer, str):
        return answer.strip()
    return ", ".join(map(_as_text, answer)) if hasattr(answer, "__iter__") else str(answer)


def seal(answer: Any) -> str:
    """A short hash, so that a notebook can check an answer without showing it. A number counts to three digits."""
    return digest(_as_text(answer).lower())[:6]


def _is_right(answer: Any, expected: str | Callable[[Any], object]) -> bool:
    try:
        return seal(answer) == expected if isinstance(expected, str) else bool(expected(answer))
    except (TypeError, ValueError, AttributeError):  # An answer of the wrong kind needs the hint too.
        return False


def judged(answer: Any, expected: str | Callable[[Any], object], hint: str) -> str:
    """A line of HTML that says whether an answer is right. `expected` is its seal, or a test of it."""
    if answer is ...:
        outcome, words = "open", f"Not answered yet. Hint: {hint}"
    elif _is_right(answer, expected):
        outcome, words = "right", f"✓ Right: {_as_text(answer)}"
    else:
        outcome, words = "wrong", f"✗ Not right yet. Hint: {hint}"
    style = f"border-left:4px solid {LOOKS[outcome]};padding:0.2em 0.8em"
    return f'<p class="check-{outcome}" style="{style}">{escape(words)}</p>'


@contextmanager
def mistakes_located() -> Iterator[None]:
    """Turn an error in a student's own model into one message that names their line."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        theirs = [
            traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_qualname)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") == "__main__"
        ]
        if not theirs:
            raise
        place = f"In {theirs[-1].name}, at the line `{theirs[-1].line}`"
        raise UserError(f"{place}: {type(error).__name__}: {error}") from None
