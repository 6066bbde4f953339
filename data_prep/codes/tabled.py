"""A code system that is given as a table: each code's title, its other names and its parent."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from data_prep.codes.system import CodeError, CodeSystem, Kind, Node
from data_prep.errors import UserError


class ListedCode(NamedTuple):
    """One row of the table. A code at the top of the tree has no parent."""

    code: str
    title: str
    other_names: Sequence[str] = ()
    parent: str = ""


class TabledSystem(CodeSystem):
    """Its tree can have any depth, or none.

    Models read three levels above a code. As in ICD, those are counted from the top: a code's great-grandparent is
    the top of its branch, and its parent is the third node down. A code that lies higher stands in for the levels that
    it lacks, as ICD-9's 486 is its own category.

    Args:
        read_table: Gives the rows. It is called only when a title or the tree is first needed.
    """

    def __init__(self, name: str, kind: Kind, read_table: Callable[[], Iterable[ListedCode]]) -> None:
        self.name, self._kind, self._read_table = name, kind, read_table

    @cached_property
    def _table(self) -> dict[str, ListedCode]:
        return {row.code: row for row in self._read_table()}

    def _row(self, code: str) -> ListedCode:
        return self._table.get(code) or ListedCode(code, "")

    def normalise(self, code: str, kind: Kind | None = None) -> str:
        for spelling in (code.strip(), code.strip().upper()):
            if spelling in self._table:
                return spelling
        raise CodeError(f"is not a code of {self.name}")

    def kind(self, code: str) -> Kind:
        return self._kind

    def catalogue(self) -> list[str]:
        return sorted(self._table)

    def title(self, code: str) -> str:
        return self._row(code).title

    def wordings(self, code: str) -> list[str]:
        return [self.title(code), *self._row(code).other_names]

    def ancestors(self, code: str) -> tuple[Node, Node, Node]:
        branch = [code]  # From the top down to the code.
        while parent := self._row(branch[0]).parent:
            if parent in branch:
                raise UserError(f"In the table of codes, {parent} lies under itself.")
            branch.insert(0, parent)
        top, second, third = (Node(node, self.title(node)) for node in [*branch, code, code][:3])
        return third, second, top
