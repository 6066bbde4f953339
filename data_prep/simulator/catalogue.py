"""The simulator's codes: how common each is, and how notes put it."""

import csv
import re
import tomllib
from collections import Counter
from dataclasses import dataclass, replace
from importlib.resources import files
from random import Random
from typing import Any

import numpy as np

from data_prep.codes import Icd9
from data_prep.simulator.dials import Dials

PHRASES: dict[str, Any] = tomllib.loads((files(__package__) / "phrases.toml").read_text(encoding="utf-8"))
SMOKING_CODES = {"current": "305.1", "past": "V15.82"}
# Real splits after FY2008, each with the code that it was split from.
SPLIT_FROM = {
    "780.60": "780.6",
    "599.70": "599.7",
    "511.81": "511.8",
    "511.89": "511.8",
    "276.69": "276.6",
    "786.30": "786.3",
}

# Training notes per code in MIMIC-III, by rank. The curve bends, so no one Zipf exponent fits it.
MIMIC_RANKS = (1, 2, 10, 50, 100, 200, 500, 1000, 2000, 3000, 4000, 5000, 6000, 7000)
MIMIC_COUNTS = (17903, 13231, 7779, 2503, 1299, 711, 271, 104, 30, 14, 7, 4, 2, 1)
MIMIC_NOTES = 47_719

ONLY_MEN = re.compile(r"(60\d|18[5-7]|6[0-4])\b")
ONLY_WOMEN = re.compile(r"(6[1-7]\d|174|179|18[0-4]|6[5-9]|7[0-5])\b")
OUT_OF_PLACE = re.compile(
    r"child|infan|newborn|neonat|pregnan|obstetric|congenital|maltreat|adult \w+ abuse", re.I
)
EMPTY_WORDS = re.compile(
    r"\(.*?\)|\[.*?\]|,? (without mention of|not stated as|not specified as) [^,]*|"
    r",? not (elsewhere classified|otherwise specified)|\b(other (and )?)?(un)?specified( site)?\b"
)
SHORTHAND = re.compile(rf"\b({'|'.join(PHRASES['shorthand'])})\b")


@dataclass(frozen=True)
class Condition:
    """A diagnosis or procedure.

    Attributes:
        kind: `chronic` ones are coded from the past history too, and `acute` ones are not.
        wordings: What a clinician writes in place of the title.
        implies: A code that nearly always comes with this one.
        prevalence: Its chance of being drawn for an admission.
    """

    code: str
    title: str
    kind: str
    wordings: tuple[str, ...]
    treatment: str = ""
    finding: str = ""
    implies: str = ""
    prevalence: float = 0.0

    def fits(self, sex: str) -> bool:
        return not (ONLY_WOMEN if sex == "M" else ONLY_MEN).match(self.code)


def common_conditions() -> list[Condition]:
    lines = (files(__package__) / "conditions.tsv").read_text(encoding="utf-8").splitlines()
    rows: list[dict[str, Any]] = list(csv.DictReader(lines, delimiter="\t"))
    for row in rows:
        row.update(title=Icd9().title(row["code"]), wordings=tuple(row["wordings"].split(";")))
    return [Condition(**row) for row in rows]


def _rare_condition(code: str, system: Icd9) -> Condition:
    title = system.title(code)
    plain = " ".join(EMPTY_WORDS.sub("", title.lower()).replace(",", " ").split()[:12]) or title
    plain = re.sub(r"( (of|and|or|with|in|to|by))+$", "", plain)
    short = SHORTHAND.sub(lambda match: PHRASES["shorthand"][match[0]], plain)
    kind = "procedure" if system.kind(code) == "procedure" else "chronic" if "chronic" in plain else "acute"
    return Condition(code, title, kind, (plain, short))


def catalogue(dials: Dials) -> list[Condition]:
    """The common conditions and then the rare ones, as common as MIMIC-III's codes of the same rank."""
    system, random = Icd9(), Random(0)
    common = common_conditions()
    parents, blocks, _ = map(
        set, zip(*(system.ancestors(condition.code) for condition in common), strict=True)
    )
    taken = {condition.code for condition in common} | set(SMOKING_CODES.values())

    def oddness(code: str) -> float:
        """Relatives of common conditions come first, so that a small corpus stays a believable ward."""
        parent, block, _ = system.ancestors(code)
        # A V category holds unrelated histories and statuses.
        near = 0 if parent in parents else 0.7 if block in blocks else 1.4
        near += 2 * bool(OUT_OF_PLACE.search(system.title(code)))
        return near + 0.7 * (code[0] == "V" or system.kind(code) == "procedure") + random.random()

    others = sorted((code for code in system.billable() if code not in taken), key=oddness)
    members: Counter[str] = Counter()

    def allowed(code: str) -> bool:
        members[parent := code.partition(".")[0]] += 1
        return members[parent] == 1 or random.random() < dials.siblings

    common = [condition for condition in common if allowed(condition.code)]
    rare = [_rare_condition(code, system) for code in list(filter(allowed, others))[: dials.rare_codes]]
    ranks = np.arange(1, len(common) + len(rare) + 1)
    counts = np.exp(np.interp(np.log(ranks), np.log(MIMIC_RANKS), np.log(MIMIC_COUNTS)))
    return [
        replace(condition, prevalence=count / MIMIC_NOTES)
        for condition, count in zip(common + rare, counts, strict=True)
    ]
