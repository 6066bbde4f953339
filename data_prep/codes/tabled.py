"""A code system that is given as a table: each code's title, its other names and its parent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from data_prep.codes.system import CodeError, CodeSystem, Kind, ListedCode, Node

OTHER = "other"


class TabledSystem(CodeSystem):
    """Its tree can have any depth, or none. Models read three levels above a code, and the top stands in for any that
    it lacks, as ICD-9's 486 is its own category.

    Args:
        read_table: Gives the rows, among which no code lies under itself. It is called only when they are needed.
    """

    def __init__(self, name: str, kind: Kind, read_table: Callable[[], Iterable[ListedCode]]) -> None:
        self.name, self._kind, self._read_table = name, kind, read_table

    @cached_property
    def table(self) -> dict[str, ListedCode]:
        return {row.code: row for row in self._read_table()}

    @cached_property
    def _in_capitals(self) -> dict[str, str | None]:
        """None where two codes differ only in case, as Read codes can."""
        spellings: dict[str, str | None] = {}
        for code in self.table:
            spellings[code.upper()] = None if code.upper() in spellings else code
        return spellings

    def _row(self, code: str) -> ListedCode:
        return self.table.get(code) or ListedCode(code, "")

    def as_listed(self, code: str) -> str | None:
        """The table's spelling of a code, if it has the code."""
        code = code.strip()
        return code if code in self.table else self._in_capitals.get(code.upper())

    def normalise(self, code: str, kind: Kind | None = None) -> str:
        if (listed := self.as_listed(code)) is None and self.name != OTHER:
            raise CodeError(f"is not a code of {self.name}")
        return listed or code.strip()

    def kind(self, code: str) -> Kind:
        return self._kind

    def catalogue(self) -> list[str]:
        return sorted(self.table)

    def title(self, code: str) -> str:
        return self._row(code).title

    def wordings(self, code: str) -> list[str]:
        return [self.title(code), *self._row(code).other_names]

    def branch(self, code: str) -> Iterator[str]:
        """The code, and then all the nodes above it."""
        while code:
            yield code
            code = self._row(code).parent

    def ancestors(self, code: str) -> tuple[Node, Node, Node]:
        line = list(islice(self.branch(code), 4))
        _, parent, grandparent, top = (Node(node, self.title(node)) for node in (line + 3 * line[-1:])[:4])
        return parent, grandparent, top


def own_system(given: Sequence[ListedCode]) -> TabledSystem:
    """The system of `--system other`, which also takes codes that its table lacks."""
    system = TabledSystem(OTHER, "other", lambda: given)
    system.given = given
    return system
