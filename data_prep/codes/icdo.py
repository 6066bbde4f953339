"""ICD-O-3 tumour morphology."""

import re
from collections.abc import Sequence

from data_prep.codes.system import CodeError, CodeSystem, Kind, ListedCode, Node, Titles, undecorated

# Histology, behaviour, an optional grade, and Cantemist's mark for a wording that the list lacks.
MORPHOLOGY = re.compile(r"\d{4}/\d\d?(/H)?", re.ASCII)
GRADES = "1234"
# Two listed tumours whose titles end in the words for a metastasis and for each grade.
METASTASIS, GRADED = "8500/6", "8140/3"


class IcdO(CodeSystem):
    """The parent is the four-digit histology; the levels above are its first three and two digits.

    Args:
        given: No package carries the titles, so the corpus brings its own.
    """

    name = "icdo"

    def __init__(self, given: Sequence[ListedCode] = ()) -> None:
        self.given, self._titles = given, Titles({row.code: row.title for row in given})
        self._other_names = {row.code: row.other_names for row in given if row.other_names}

    def normalise(self, code: str, kind: Kind | None = None) -> str:
        code = undecorated(code)
        if not MORPHOLOGY.fullmatch(code):
            raise CodeError("is not an ICD-O morphology code")
        return code

    def kind(self, code: str) -> Kind:
        return "morphology"

    def edition(self) -> object:
        return [*sorted(self._titles.listed.items()), *self._other_names.items()]

    def catalogue(self) -> list[str]:
        """Each listed tumour, with its metastasis if it is malignant, at each grade, and with Cantemist's mark."""
        listed = {code[:6] for code in self._titles.listed}
        tumours = sorted(listed | {f"{code[:5]}6" for code in listed if code[5] == "3"})
        return [
            code + ending for code in tumours for ending in ("", "/H", *(GRADES if code[5] != "0" else ""))
        ]

    def wordings(self, code: str) -> list[str]:
        """The list leaves out most combinations, so their titles are put together from the parts."""
        listed, tumour, grade = self._titles.listed, code[:6], code[6:7]
        title = listed.get(tumour) or self.title(f"{code[:5]}3")
        if tumour not in listed and code[5] == "6":
            title += ", " + listed.get(METASTASIS, "").rpartition(" ")[2]
        if grade.isdigit():
            title += " - " + listed.get(f"{GRADED}{grade}", "").partition(" - ")[2]
        return [title, *self._other_names.get(code, ())]

    def title(self, code: str) -> str:
        """Any histology may take any behaviour and grade, so an unlisted code has its nearest listed one's title."""
        return self._titles.nearest(code, 3)

    def ancestors(self, code: str) -> tuple[Node, Node, Node]:
        return Node(code[:4], self._titles.exact(code[:4])), Node(code[:3], ""), Node(code[:2], "")
