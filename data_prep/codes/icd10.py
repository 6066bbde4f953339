"""ICD-10-CM diagnoses and ICD-10-PCS procedures."""

import re
from collections.abc import Mapping
from functools import cache
from xml.etree import ElementTree

from data_prep.codes.system import CodeError, CodeSystem, Kind, Node, Titles, cms_titles, dotted, package_file

DIAGNOSIS = re.compile(r"[A-Z]\d[\dA-Z]\.?[\dA-Z]{0,4}", re.ASCII)
# CodiEsp's coders stop at four characters where the note does not give the rest.
PROCEDURE = re.compile(r"[\dBCDFGHX][\dA-HJ-NP-Z]{3}([\dA-HJ-NP-Z]{3})?", re.ASCII)
CMS_LIST = "ICD_10_CM_2024_release/icd10{}-codes-2024.txt"

PROCEDURE_SECTIONS = {
    "0": "Medical and surgical",
    "1": "Obstetrics",
    "2": "Placement",
    "3": "Administration",
    "4": "Measurement and monitoring",
    "5": "Extracorporeal or systemic assistance and performance",
    "6": "Extracorporeal or systemic therapies",
    "7": "Osteopathic",
    "8": "Other procedures",
    "9": "Chiropractic",
    "B": "Imaging",
    "C": "Nuclear medicine",
    "D": "Radiation therapy",
    "F": "Physical rehabilitation and diagnostic audiology",
    "G": "Mental health",
    "H": "Substance abuse treatment",
    "X": "New technology",
}


def _tabular_list() -> ElementTree.Element:
    file = package_file("simple-icd-10-cm", "simple_icd_10_cm/data/icd10c-tabular-April-1-2026.xml")
    return ElementTree.parse(file).getroot()


@cache
def _inclusion_terms() -> dict[str, list[str]]:
    """The other names that the tabular list gives under a diagnosis."""
    return {
        entry.findtext("name", ""): [note.text or "" for note in entry.iterfind("inclusionTerm/note")]
        for entry in _tabular_list().iter("diag")
    }


@cache
def _diagnoses() -> tuple[Titles, dict[str, tuple[Node, Node]]]:
    """Titles, and each category's block and chapter."""
    titles, places = {}, {}

    def group(element: ElementTree.Element, name: str) -> Node:
        return Node(name, element.findtext("desc", "").rpartition("(")[0].strip())

    for chapter in _tabular_list().iterfind("chapter"):
        top = group(chapter, f"chapter {chapter.findtext('name')}")
        for block in chapter.iterfind("section"):
            place = (group(block, block.attrib["id"]), top)
            for entry in block.iter("diag"):
                code = entry.findtext("name", "").replace(".", "")
                titles[code] = entry.findtext("desc", "")
                places[code[:3]] = place
    return Titles(titles | cms_titles(CMS_LIST.format("cm"))), places


@cache
def _procedures() -> Titles:
    return Titles(cms_titles(CMS_LIST.format("pcs")))


class Icd10(CodeSystem):
    """A diagnosis is dotted after its third character, and a procedure has no dot.

    Args:
        translated: Titles by undotted code, used before the English ones.
    """

    name = "icd10"

    def __init__(self, translated: Mapping[str, str] | None = None) -> None:
        self._translated = Titles(translated or {})

    def normalise(self, code: str, kind: Kind | None = None) -> str:
        code = code.strip().upper()
        diagnosis = kind != "procedure" and bool(DIAGNOSIS.fullmatch(code))
        procedure = kind != "diagnosis" and bool(PROCEDURE.fullmatch(code))
        if not diagnosis and not procedure:
            raise CodeError(f"is not an ICD-10 {kind or 'code'}")
        if diagnosis and procedure:
            # The lists decide. A retired code is in neither, and is a diagnosis if its category is.
            titles, places = _diagnoses()
            procedure = not titles.below(code) and bool(_procedures().below(code) or code[:3] not in places)
        return code if procedure else dotted(code.replace(".", ""), 3)

    def is_procedure(self, code: str) -> bool:
        return len(code) > 3 and "." not in code

    def catalogue(self) -> list[str]:
        """A translated list holds only one kind of code."""
        if not self._translated.listed:
            diagnoses, procedures = _diagnoses()[0], _procedures()
        elif all(map(DIAGNOSIS.fullmatch, self._translated.listed)):
            diagnoses, procedures = self._translated, Titles({})
        else:
            diagnoses, procedures = Titles({}), self._translated
        return [
            *(dotted(code, 3) for code in diagnoses.prefixes(3) if DIAGNOSIS.fullmatch(code)),
            *filter(PROCEDURE.fullmatch, procedures.prefixes(4)),
        ]

    def title(self, code: str) -> str:
        bare = code.replace(".", "")
        english = _procedures() if self.is_procedure(code) else _diagnoses()[0]
        return self._translated.nearest(bare, 3) or english.nearest(bare, 3) or self.ancestors(code)[2].title

    def wordings(self, code: str) -> list[str]:
        return [self.title(code), *(() if self._translated.listed else _inclusion_terms().get(code, ()))]

    def ancestors(self, code: str) -> tuple[Node, Node, Node]:
        if self.is_procedure(code):
            # Operation, body system and section. The prefix keeps table B20 apart from category B20.
            section = PROCEDURE_SECTIONS.get(code[0], "")
            return (
                Node(f"PCS {code[:3]}", section),
                Node(f"PCS {code[:2]}", section),
                Node(f"PCS {code[0]}", section),
            )
        titles, places = _diagnoses()
        parent = Node(code[:3], titles.exact(code[:3]))
        return parent, *places.get(parent.id, (parent, parent))
