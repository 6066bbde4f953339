"""An ICD system with other titles, such as a translation's. Its spellings and its tree stay as they are."""

from collections import defaultdict
from collections.abc import Sequence

from data_prep.codes.icdo import IcdO
from data_prep.codes.system import CodeSystem, Kind, ListedCode, Node, Titles

CATEGORY = 3  # Characters.


class Retitled(CodeSystem):
    """A code that the table lacks has the title of what it starts with, or failing that its English one.

    Args:
        given: Rows whose codes are in their normal form.
    """

    def __init__(self, system: CodeSystem, given: Sequence[ListedCode]) -> None:
        self.system, self.name, self.given = system, system.name, given
        self._rows = {row.code: row for row in given}
        # Without its dot, a diagnosis can be spelt like a procedure. So each kind has its own titles.
        by_kind: dict[Kind, dict[str, str]] = defaultdict(dict)
        for row in given:
            if "-" not in row.code:  # A block is not one of the codes below its first category.
                by_kind[system.kind(row.code)][row.code.replace(".", "")] = row.title
        self._titles = {kind: Titles(titles) for kind, titles in by_kind.items()}

    def normalise(self, code: str, kind: Kind | None = None) -> str:
        return self.system.normalise(code, kind)

    def kind(self, code: str) -> Kind:
        return self.system.kind(code)

    def is_billable(self, code: str) -> bool | None:
        return self.system.is_billable(code)

    def is_unfinished(self, code: str) -> bool:
        return self.system.is_unfinished(code)

    def edition(self) -> list[object]:
        titles = sorted(pair for titles in self._titles.values() for pair in titles.listed.items())
        names = [[row.code, *row.other_names] for row in self.given if row.other_names]
        return [*self.system.releases(), titles, *names]

    def catalogue(self) -> list[str]:
        return self.system.with_beginnings(list(self._rows))

    def given_title(self, code: str) -> str:
        if code in self._rows:
            return self._rows[code].title
        titles, bare = self._titles.get(self.kind(code)), code.replace(".", "")
        if not titles or "-" in code:
            return ""
        return titles.exact(bare) or titles.above(bare, CATEGORY)

    def title(self, code: str) -> str:
        return self.given_title(code) or self.system.title(code)

    def wordings(self, code: str) -> list[str]:
        return [self.title(code), *(self._rows[code].other_names if code in self._rows else ())]

    def ancestors(self, code: str) -> tuple[Node, Node, Node]:
        parent, grandparent, top = (
            Node(node.id, self._rows[node.id].title) if node.id in self._rows else node
            for node in self.system.ancestors(code)
        )
        return parent, grandparent, top


def with_titles(system: CodeSystem, given: Sequence[ListedCode]) -> CodeSystem:
    """ICD-O has no titles but those given, and puts the missing ones together itself."""
    if not given:
        return system
    return IcdO(given) if isinstance(system, IcdO) else Retitled(system, given)
