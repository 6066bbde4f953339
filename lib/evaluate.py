"""Scoring one file of codes against another, however each spells its codes and its documents' names."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from data_prep.codes import CodeError, Icd10, check_system_name
from data_prep.codes.system import undecorated
from data_prep.codes.tabled import OTHER, own_system
from data_prep.errors import UserError
from data_prep.readers.faults import counted
from data_prep.readers.icd_codes import ADVICE, KEPT_ITS_ZEROS, NUMBER, WRITTEN_UNDOTTED
from data_prep.readers.rankings import read_code_list, read_rankings
from lib.metrics.official import official_scores


def _without_dot(code: str) -> str:
    """For a code with a letter in it. Its dot can stand in only one place, so it tells nothing."""
    try:
        return Icd10().normalise(code, "diagnosis").replace(".", "")
    except CodeError:
        return undecorated(code).replace(".", "")


def _is_undotted(numbers: Collection[str]) -> bool:
    return any(map(WRITTEN_UNDOTTED.fullmatch, numbers))


def one_spelling(files: Mapping[Path, set[str]], as_written: bool = False) -> dict[Path, dict[str, str]]:
    """For each file's codes, spellings that are equal only where the codes are.

    ICD-9's numbers need their dots: 38.93 is a procedure, and 389.3 a diagnosis. So a number from a file without
    dots takes the dot that another file gives it.
    """
    if as_written:
        return {path: {code: code for code in codes} for path, codes in files.items()}
    numbers = {
        path: {code for code in codes if NUMBER.fullmatch(code.rstrip("."))} for path, codes in files.items()
    }
    dotted = defaultdict(set)
    for own in numbers.values():
        for code in own:
            if "." in code or not _is_undotted(own):
                dotted[code.replace(".", "")].add(code.rstrip("."))
    spellings = {}
    for path, codes in files.items():
        spellings[path] = {code: _without_dot(code) for code in codes - numbers[path]}
        undotted = _is_undotted(numbers[path])
        for code in numbers[path]:
            readings = sorted(dotted[code]) if undotted and "." not in code else []
            if len(readings) > 1:
                raise UserError(
                    f"The code {code} in {path.name} could be {' or '.join(readings)}. Add the dots."
                )
            spellings[path][code] = readings[0] if readings else code.rstrip(".")
    return spellings


def _check_zeros(path: Path, codes: set[str], others: set[str]) -> None:
    """Refuse a file in which no code has a zero at either end, if the other file shows that one should."""
    numbers = set(filter(NUMBER.fullmatch, codes))
    if any(map(KEPT_ITS_ZEROS.fullmatch, numbers)):
        return
    with_zeros = {
        float(code): code for code in others if NUMBER.fullmatch(code) and re.search(r"^0|\..*0$", code)
    }
    for code in sorted(numbers - others):
        if (whole := with_zeros.get(float(code))) and whole not in numbers:
            raise UserError(
                f"{path.name} has {code} for {whole}. A spreadsheet may have made it a number, {ADVICE}."
            )


def _loosely(name: str) -> str:
    return re.sub(r"^0+(?=\d)|(\.txt|\.0)$", "", name.lower())


def with_gold_names(ranked: Mapping[str, Any], truth: Collection[str]) -> dict[str, Any]:
    """Rename `7` to `007`, or `Case.txt` to `case`, where that can only mean one gold document."""
    unmatched = defaultdict(list)
    for name in set(truth) - ranked.keys():
        unmatched[_loosely(name)].append(name)
    renamed: dict[str, Any] = {}
    for name, codes in ranked.items():
        alike = unmatched[_loosely(name)]
        if len(alike) > 1 or (alike and (name in truth or alike[0] in renamed)):
            raise UserError(
                "Some documents' names differ only in case or leading zeros. Spell them alike in both files."
            )
        renamed[alike[0] if alike else name] = codes
    return renamed


def evaluate(
    gold: Path, predicted: Path, valid_codes: Path | None = None, system: str | None = None
) -> tuple[dict[str, float], list[str]]:
    """The shared tasks' scores, and notices of all that did not match."""
    check_system_name(system)
    own = own_system(()) if system == OTHER else None
    truth = {name: codes for name, codes in read_rankings(gold, False, own).items() if codes}
    if not truth:
        raise UserError(f"{gold.name} has no rows of document and code.")
    as_named = read_rankings(predicted, True, own)
    ranked = with_gold_names(as_named, truth)
    if ranked and truth.keys().isdisjoint(ranked):
        raise UserError(
            f"No document in {predicted.name} is in {gold.name}. Check the names and the order of columns."
        )

    written = {gold: set().union(*truth.values()), predicted: set().union(*ranked.values())}
    _check_zeros(predicted, written[predicted], written[gold])
    _check_zeros(gold, written[gold], written[predicted])
    if valid_codes:
        written[valid_codes] = set(read_code_list(valid_codes, own))
    spelt = one_spelling(written, as_written=bool(own))
    truth = {name: [spelt[gold][code] for code in codes] for name, codes in truth.items()}
    ranked = {name: [spelt[predicted][code] for code in codes] for name, codes in ranked.items()}

    valid = set(spelt[valid_codes].values()) if valid_codes else None
    invalid = set() if valid is None else set(spelt[predicted].values()) - valid
    if valid_codes and invalid and invalid == set(spelt[predicted].values()):
        raise UserError(f"No predicted code is in {valid_codes.name}. Is it the list for this task?")
    counts = {
        "Documents matched though their names differ in case, leading zeros or ending": len(
            ranked.keys() - as_named
        ),
        "Predicted documents with no gold code, not scored": len(ranked.keys() - truth.keys()),
        "Gold documents with no prediction, which score 0": sum(not ranked.get(name) for name in truth),
        "Distinct predicted codes that are not in the valid list, dropped": len(invalid),
    }
    return official_scores(truth, ranked, valid=valid), counted(counts)
