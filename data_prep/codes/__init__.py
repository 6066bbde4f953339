"""Code systems: normal form, titles and hierarchy. Codes are always text."""

from collections.abc import Sequence

from data_prep.codes.icd9 import Icd9
from data_prep.codes.icd10 import Icd10
from data_prep.codes.icdo import IcdO
from data_prep.codes.mesh import MESH
from data_prep.codes.system import CodeError, CodeSystem, Kind, Node
from data_prep.codes.tabled import OTHER, own_system
from data_prep.errors import check_choice

SYSTEMS: dict[str, CodeSystem] = {
    "icd9": Icd9(),
    "icd10": Icd10(),
    "icdo": IcdO(),
    "mesh": MESH,
    OTHER: own_system(()),
}


def check_system_name(name: str | None) -> None:
    """A user may name no system. `icd9-dx` is ICD-9 with diagnoses alone."""
    if name:
        check_choice(name, [*SYSTEMS, "icd9-dx"], "code system")


def system_of(codes: Sequence[str], top_nodes: Sequence[str]) -> str:
    """The system that some normal codes are from, given the ids of their highest ancestors."""
    if any("/" in code for code in codes):
        return IcdO.name
    # ICD-9's chapters are named by their ranges, such as 390-459, and ICD-10's are not.
    return Icd9.name if any("-" in node for node in top_nodes) else Icd10.name


__all__ = [
    "SYSTEMS",
    "CodeError",
    "CodeSystem",
    "Icd9",
    "Icd10",
    "IcdO",
    "Kind",
    "Node",
    "check_system_name",
    "system_of",
]
