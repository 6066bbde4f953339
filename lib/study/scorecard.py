"""Each claim beside what the stored study measured, with its verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lib.study.claims import CLAIMS
from lib.study.intervals import Interval, as_text, paired_interval
from lib.study.measures import replicates
from lib.study.stored import stored_rows, stored_runs
from lib.study.verdicts import LEVEL, Claim, control_passes, verdict

PAPERS = {"D": "DiscNet", "F": "Ontological Attention"}
CORPUS_NAMES = {"codiesp-d": "CodiEsp-D", "codiesp-p": "CodiEsp-P", "cantemist": "Cantemist"}
VERDICTS = ("supported", "inconclusive", "contradicted", "not judged", "needs MIMIC")
# DiscNet's released rule, and the 0.5 that we assume for Falis.
PAPER_THRESHOLDS = {"D": "_at_two_levels", "F": "_at_half"}


def intervals(claim: Claim, level: float = LEVEL) -> list[Interval]:
    """The first row less each of the others."""
    first = replicates(stored_runs(claim.folder, claim.first), claim.measure) if claim.first else np.empty(0)
    others = (
        replicates(stored_runs(claim.folder, side), claim.measure)
        if isinstance(side, str)
        else 0 * first + side
        for side in claim.others
    )
    return [paired_interval(first, other, level) for other in others]


def judge(claim: Claim) -> str:
    return verdict(claim, intervals(claim), intervals(claim, 1 - (1 - LEVEL) / max(1, len(claim.others))))


def _row(key: str, claim: Claim) -> dict[str, object]:
    row: dict[str, object] = {"Paper": PAPERS[key[0]], "Where": claim.where, "Claim": claim.statement}
    if not claim.first:
        return row | {"Verdict": judge(claim)}
    closest, other = min(zip(intervals(claim), map(str, claim.others), strict=True))
    thresholded = claim.measure.startswith(("macro_f1", "micro_f1"))
    ranked = thresholded or claim.measure.startswith(("precision", "macro_auc", "micro_auc"))
    as_in_paper = replace(claim, measure=claim.measure + PAPER_THRESHOLDS[key[0]])
    return row | {
        "Corpus": CORPUS_NAMES[claim.folder],
        "Measure": claim.measure,
        "Less": other.rpartition("/")[2],
        "Published": claim.effect,
        **dict(zip(("Ours", "Low", "High"), closest, strict=True)),
        "Verdict": judge(claim),
        "At the paper's threshold": judge(as_in_paper) if thresholded else "",
        "On MAP": judge(replace(claim, measure="map")) if ranked else "",
    }


def scorecard(*keys: str) -> pd.DataFrame:
    """A row for each claim, or for those named. Of several comparisons, the one shown is the least favourable."""
    rows = {key: _row(key, CLAIMS[key]) for key in keys or CLAIMS}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("ID").loc[list(rows)]


def for_reading(card: pd.DataFrame) -> pd.DataFrame:
    """The tested claims, with their figures as text."""
    card = card.dropna(subset="Ours")
    return pd.DataFrame(
        {
            "Claim": card["Claim"],
            "Verdict": card["Verdict"],
            "Paper, on MIMIC-III": card["Published"].map(
                lambda number: "" if pd.isna(number) else f"{number:+,.{0 if number > 1 else 3}f}"
            ),
            "Ours (95% interval)": card[["Ours", "Low", "High"]].apply(as_text, axis=1),
            "Our corpus": card["Corpus"],
        }
    )


def untested(card: pd.DataFrame) -> str:
    """The claims that need MIMIC, as a Markdown list."""
    claims = card["Claim"][card["Ours"].isna()]
    return "These need MIMIC:\n\n" + "\n".join(f"- {key}: {claim}." for key, claim in claims.items())


def controls() -> pd.DataFrame:
    """Each mechanism's gain in MAP on the simulator, with its dial up and at zero."""
    runs, rows = stored_rows("simulated", "controls"), {}
    # The table has four rows for each: without and with it, with the dial up and then at zero.
    for labels in np.reshape(list(runs), (-1, 4)).tolist():
        plain, added, plain_at_zero, added_at_zero = (runs[label] for label in labels)
        up = paired_interval(replicates(added, "map"), replicates(plain, "map"))
        zero = paired_interval(replicates(added_at_zero, "map"), replicates(plain_at_zero, "map"))
        gained = [
            first.metrics[split]["map"] > second.metrics[split]["map"]
            for first, second in zip(added, plain, strict=True)
            for split in ("dev", "test")
        ]
        name = labels[1].removeprefix("With ").partition(",")[0]
        rows[name[0].upper() + name[1:]] = {
            "Dial up": as_text(up),
            "Dial at zero": as_text(zero),
            "Control": "passed" if control_passes(up, zero) else "not passed",
            "Gains, by seed and split": f"{sum(gained)} of {len(gained)}",
        }
    return pd.DataFrame(rows).T.rename_axis("Mechanism")


def conventions(folder: str) -> pd.DataFrame:
    """The benchmark's predictions under each macro-F1: two formulas, each over three sets of codes."""
    names = {
        f"{formula.title()}, {codes}": f"macro_f1_{formula}_{codes}"
        for formula in ("harmonic", "mean")
        for codes in ("all", "present", "shared")
    }
    means = {
        label: {
            name: np.mean([run.metrics["test"][metric] for run in runs]) for name, metric in names.items()
        }
        for label, runs in stored_rows(folder, "benchmark").items()
    }
    return pd.DataFrame(means).T.rename_axis("Model")
