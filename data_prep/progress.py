"""Progress bars, in a terminal or under a notebook's cell, that appear only when the work turns out to be long."""

import io
import os
import sys
from collections.abc import Iterable
from typing import Any, ClassVar

from tqdm import tqdm


class _UnderTheCell(tqdm):
    """All open bars share one output, which is emptied when they close. It needs no widgets."""

    lines: ClassVar[dict[int, str]] = {}
    output: ClassVar[Any] = None

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        from IPython.display import Pretty, display

        self.lines[id(self)] = str(self)
        if msg == "":  # tqdm closes a bar with an empty message.
            del self.lines[id(self)]
        shown = Pretty("\n".join(self.lines.values()))
        _UnderTheCell.output = self.output or display(shown, display_id=True)
        self.output.update(shown)
        if not self.lines:
            _UnderTheCell.output = None


def _in_a_notebook() -> bool:
    """A program that only runs notebooks imports the same libraries, so we ask whether a kernel is running."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def progress(items: Iterable[Any] | None, what: str, total: int | None = None) -> tqdm:
    disable = True if os.environ.get("TQDM_DISABLE") else None
    options = {"total": total, "leave": False, "delay": 3}
    # A build runs notebooks too, and its progress belongs in the terminal and never in the book.
    if _in_a_notebook() and not (disable or os.environ.get("ICDBOOK_BUILDING")):
        return _UnderTheCell(items, what, file=io.StringIO(), mininterval=0.5, **options)
    return tqdm(items, what, file=sys.__stderr__, disable=disable, **options)
