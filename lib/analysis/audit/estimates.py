"""Falis 5.1: what notes say about smoking, against how they were coded."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from data_prep.corpus import Corpus
from data_prep.errors import UserError
from data_prep.progress import progress
from lib.analysis.audit.cues import CUES
from lib.analysis.audit.smoking import STATUSES, read_smoking

CODED = ("current", "past", "none")
# Dependence "in remission" says that the patient has stopped.
PAST_CODE = re.compile(r"V15\.82|Z87\.891|F17\.2\d1")
CURRENT_CODE = re.compile(r"305\.1\d?|F17\.2\d*|Z72\.0")
PUBLISHED = {"Wrongly coded": 0.10, "Mentioned but not coded": 0.30}


class Share(NamedTuple):
    """A share with its 95% interval. Where `of` is 0 there is neither."""

    cases: float
    of: float
    share: float | None
    low: float | None
    high: float | None


def coded_status(codes: Collection[str]) -> str:
    past = set(filter(PAST_CODE.fullmatch, codes))
    return "current" if any(map(CURRENT_CODE.fullmatch, set(codes) - past)) else "past" if past else "none"


def can_code_smoking(corpus: Corpus) -> bool:
    is_icd = corpus.system.name in ("icd9", "icd10") and not corpus.name.startswith("codiesp-p")
    return is_icd and any(document.codes for document in corpus.documents)


def why_not(corpus: Corpus) -> str:
    """Why the audit does not apply to a corpus; empty if it does."""
    if corpus.language not in CUES:
        return "The smoking rules know only English and Spanish."
    return (
        ""
        if can_code_smoking(corpus)
        else "This corpus has no ICD diagnoses to set against what its notes state."
    )


def audit(corpus: Corpus) -> pd.DataFrame:
    """A row for each note: `doc_id`, `patient_id`, `stated`, `coded`, `evidence` spans and `judgement`."""
    if corpus.language not in CUES:
        raise UserError(why_not(corpus))
    rows = [
        (
            document.doc_id,
            document.patient_id,
            coded_status(document.codes),
            *read_smoking(document.original, corpus.language),
        )
        for document in progress(corpus.documents, "Reading")
    ]
    return pd.DataFrame(rows, columns=["doc_id", "patient_id", "coded", "stated", "evidence", "judgement"])


def cross_table(notes: pd.DataFrame) -> pd.DataFrame:
    counts = pd.crosstab(notes["stated"], notes["coded"]).reindex(index=STATUSES, columns=CODED, fill_value=0)
    return counts.rename(columns="Coded {}".format).rename_axis(index="Stated", columns=None)


def outcomes(stated: np.ndarray, coded: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each of the two shares, masks of the notes that count, and of those that could.

    A code with no mention is in neither: the coder may have read it elsewhere in the record.
    """
    smoker, has_code = (stated == "current") | (stated == "past"), coded != "none"
    said = smoker | (stated == "never")
    return {
        "Wrongly coded": (said & has_code & (stated != coded), said),
        "Mentioned but not coded": (smoker & ~has_code, smoker),
    }


def wilson(cases: int, of: int) -> Share:
    if not of:
        return Share(0, 0, None, None, None)
    return Share(cases, of, cases / of, *map(float, binomtest(cases, of).proportion_ci(method="wilson")))


def shares_in(counts: pd.DataFrame) -> dict[str, Share]:
    """Both shares from a `cross_table`, where each note is another patient's."""
    stated, coded = np.meshgrid(STATUSES, CODED, indexing="ij")
    notes = counts.to_numpy()
    return {
        name: wilson(int(notes[cases].sum()), int(notes[could].sum()))
        for name, (cases, could) in outcomes(stated, coded).items()
    }


def shares(notes: pd.DataFrame, unit: str = "patient_id") -> dict[str, Share]:
    """Both shares, by patient or by `doc_id`, in all and without matters of judgement.

    A patient counts if any of their notes does.
    """
    found = {}
    for name, (cases, could) in outcomes(notes["stated"].to_numpy(), notes["coded"].to_numpy()).items():
        for suffix, counted in {
            "": cases,
            ", clear cases only": cases & ~notes["judgement"].to_numpy(),
        }.items():
            found[name + suffix] = wilson(notes[unit][counted].nunique(), notes[unit][could].nunique())
    return found
