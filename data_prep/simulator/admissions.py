"""What happened in each simulated admission, and what its coder made of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from data_prep.simulator.catalogue import SMOKING_CODES, SPLIT_FROM, Condition, catalogue
from data_prep.simulator.dials import Dials

READMITTED = 0.22
MOST_PAST_ILLNESSES = 8
SMOKING_STATUSES = {"current": 0.14, "past": 0.24, "never": 0.37, "unmentioned": 0.25}
EXCLUSIVE = (
    {"96.71", "96.72"},
    {"401.9", "403.90"},
    {"585.9", "585.6", "585.3"},
    {"428.32", "428.22", "428.23", "428.33"},
)


@dataclass(frozen=True)
class Admission:
    """One stay.

    Attributes:
        present: What the note says the patient has.
        past: Illnesses that are over, or a relative's. They are never coded.
        absent: Illnesses that the note rules out.
        codes: What the coder assigned.
    """

    admission_id: int
    patient_id: int
    sex: str
    present: list[Condition]
    past: list[Condition]
    absent: list[Condition]
    smoking: str
    old_edition: bool
    codes: list[str]


def _coded_smoking(status: str, dials: Dials, generator: np.random.Generator) -> list[str]:
    if status == "unmentioned":
        return []
    if generator.random() < dials.smoking_errors:
        return [str(generator.choice([code for other, code in SMOKING_CODES.items() if other != status]))]
    return (
        [SMOKING_CODES[status]] if status != "never" and generator.random() >= dials.smoking_omissions else []
    )


def admissions(dials: Dials) -> Iterator[Admission]:
    generator = np.random.default_rng(dials.seed)
    conditions = catalogue(dials)
    by_code = {condition.code: condition for condition in conditions}
    prevalence = np.array([condition.prevalence for condition in conditions])
    acute_prevalence = prevalence * [condition.kind == "acute" for condition in conditions]

    def draw(chances: np.ndarray, sex: str) -> list[Condition]:
        drawn = (conditions[index] for index in np.flatnonzero(generator.random(len(chances)) < chances))
        return [condition for condition in drawn if condition.fits(sex)]

    patient_id, sex = 0, ""
    for number in range(dials.admissions):
        if not patient_id or generator.random() >= READMITTED:
            patient_id, sex = patient_id + 1, "MF"[generator.integers(2)]
        # Some patients are sicker than others in every way.
        true = draw(prevalence * generator.gamma(6, 1 / 6), sex) or [conditions[0]]
        true = list(
            dict.fromkeys(
                true + [by_code[condition.implies] for condition in true if condition.implies in by_code]
            )
        )
        for group in EXCLUSIVE:
            for clash in [condition for condition in true if condition.code in group][:-1]:
                true.remove(clash)
        past, absent = (
            [
                condition
                for condition in draw(acute_prevalence * expected / acute_prevalence.sum(), sex)
                if condition not in true
            ]
            for expected in (MOST_PAST_ILLNESSES * dials.history, 1.5)
        )
        luck = generator.random(len(true))
        present = [
            condition for condition, chance in zip(true, luck, strict=True) if chance >= dials.coding_noise
        ]
        coded = [
            condition.code
            for condition, chance in zip(true, luck, strict=True)
            if chance <= 1 - dials.coding_noise
        ]
        smoking = str(generator.choice(list(SMOKING_STATUSES), p=list(SMOKING_STATUSES.values())))
        old_edition = generator.random() < dials.old_edition
        codes = [SPLIT_FROM.get(code, code) if old_edition else code for code in coded or [true[0].code]]
        codes += _coded_smoking(smoking, dials, generator)
        yield Admission(100_000 + number, patient_id, sex, present, past, absent, smoking, old_edition, codes)
