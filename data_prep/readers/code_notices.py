"""What a user should know of codes that could be read, but that no list has."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from data_prep.codes import SYSTEMS, CodeError, CodeSystem
from data_prep.codes.retitled import Retitled
from data_prep.codes.tabled import OTHER
from data_prep.readers.faults import counted, rows_named


def is_listed(text: str, system: CodeSystem) -> bool:
    """Whether some text is a code of any edition of a system."""
    with suppress(CodeError):
        return bool(system.title(system.normalise(text, "diagnosis")))
    with suppress(CodeError):
        return bool(system.title(system.normalise(text, "procedure")))
    return False


def unlisted_notices(
    system: CodeSystem, rows: Mapping[int, set[str]], named: Callable[[Sequence[int]], str] = rows_named
) -> list[str]:
    """Count the codes that have the right shape but are in no edition, or not in the user's titles."""
    codes = set().union(*rows.values())
    unlisted = {code for code in codes if not system.title(code)}

    def found(some: set[str]) -> str:
        return f"{len(some):,}, in {named([number for number, row in rows.items() if some & row])}"

    notices = []
    if isinstance(system, Retitled) and (
        english := {code for code in codes if not system.given_title(code)} - unlisted
    ):
        notices.append(f"Codes that are not in the titles, and keep their English ones: {found(english)}.")
    if system.name == OTHER:
        notices += counted(
            {
                "Codes that differ from another only in case, kept apart": len(codes)
                - len({*map(str.upper, codes)})
            }
        )
    if not unlisted:
        return notices
    if system.name in ("icdo", OTHER):
        if not system.given:
            return [*notices, "These codes have no titles. Models do better if you give them with --titles."]
        return [*notices, f"Codes that are not in the titles, kept without one: {found(unlisted)}."]
    notices.append(f"Codes that are in no known edition, kept without a title: {found(unlisted)}.")
    other, name = ("icd10", "ICD-10") if system.name == "icd9" else ("icd9", "ICD-9")
    if foreign := {code for code in unlisted if is_listed(code.replace(".", ""), SYSTEMS[other])}:
        notices.append(
            f"The file may mix code systems. Of those codes, these are valid in {name}: {found(foreign)}."
        )
    return notices
