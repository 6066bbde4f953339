"""What the stored study answers to each question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from data_prep.errors import check_choice
from lib.study.intervals import Interval, as_text, paired_interval
from lib.study.programme import CORPUS_NAMES, TRAINING_NOTES
from lib.study.questions import DISCNET_F1, FALIS_F1, LEVEL, QUESTIONS
from lib.study.stored import planned_row, stored_rows, stored_runs
from lib.study.summaries import Summary, replicates_of
from lib.study.verdicts import Claim, Verdict, control_passes, verdict

POWER = 0.8


class Answer(NamedTuple):
    """What the stored runs say to a claim.

    Attributes:
        gain: The first row's gain over `rival`, which is the least favourable of the others.
        visible: The smallest true gain whose interval would lie above zero four times in five.
        runs: How many runs the row with the fewest has, of the `planned`.
    """

    gain: Interval
    rival: str
    verdict: Verdict
    visible: float
    runs: int
    planned: int


def _gain(claim: Claim, other: str, level: float) -> Interval:
    first, second = (
        replicates_of(stored_runs(claim.folder, row), claim.measure) for row in (claim.first, other)
    )
    return paired_interval(first, second, level)


def answer(claim: Claim, level: float = LEVEL) -> Answer:
    """With several rivals the intervals are wider still, because any one of them could decide the verdict."""
    runs = min(len(stored_runs(claim.folder, row)) for row in (claim.first, *claim.others))
    planned = planned_row(claim.folder, claim.first)[0].seeds
    level = 1 - (1 - level) / len(claim.others)
    rival = min(claim.others, key=lambda other: _gain(claim, other, level).low)
    gain = _gain(claim, rival, level)
    # Four results in five lie above the low end of a 60% interval round the truth.
    visible = 2 * gain.difference - gain.low - _gain(claim, rival, 2 * POWER - 1).low
    return Answer(gain, rival, verdict(gain, claim.effect), visible, runs, planned)


def scorecard(*keys: str) -> pd.DataFrame:
    """A row for each of the study's questions, or for those named, such as `titles` or `real-tree`."""
    rows = {}
    for key in keys or QUESTIONS:
        check_choice(key, QUESTIONS, "question")
        claim = QUESTIONS[key]
        found = answer(claim)
        rows[key] = {
            "Question": claim.statement,
            "Paper": claim.where.partition(",")[0],
            "Corpus": CORPUS_NAMES[claim.folder],
            "Measure": claim.measure,
            "Published": claim.effect,
            **dict(zip(("Ours", "Low", "High"), found.gain, strict=True)),
            "Verdict": found.verdict,
            "Smallest visible gain": found.visible,
            "Runs": found.runs,
            "Planned runs": found.planned,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Name")


def scores_by_run(claim: Claim) -> dict[str, list[float]]:
    """For each row of a claim, by its label, every run's test score."""
    return {
        row.partition("/")[2]: [run.metrics["test"][claim.measure] for run in stored_runs(claim.folder, row)]
        for row in (claim.first, *claim.others)
    }


def gains_by_size(key: str) -> pd.DataFrame:
    """A question's gain with its 95% interval, by the number of MEDLINE's abstracts that the models learned from."""
    claims = {notes: replace(QUESTIONS[key], folder=folder) for folder, notes in TRAINING_NOTES.items()}
    gains = {notes: answer(claim, level=0.95).gain for notes, claim in claims.items()}
    return pd.DataFrame(list(gains.values()), list(gains))


def _gain_in_map(first: Sequence[Summary], second: Sequence[Summary]) -> Interval:
    return paired_interval(replicates_of(first, "map"), replicates_of(second, "map"))


def controls() -> pd.DataFrame:
    """Each mechanism's gain in MAP on the simulator, with its dial up and at zero."""
    runs, rows = stored_rows("simulated", "controls") | stored_rows("simulated", "discnet-controls"), {}
    # The tables have four rows for each: without and with it, with the dial up and then at zero.
    for labels in np.reshape(list(runs), (-1, 4)).tolist():
        plain, added, plain_at_zero, added_at_zero = (runs[label] for label in labels)
        up, zero = _gain_in_map(added, plain), _gain_in_map(added_at_zero, plain_at_zero)
        name = labels[1].removeprefix("With ").partition(",")[0]
        rows[name[0].upper() + name[1:]] = {
            "Seeds": min(len(runs[label]) for label in labels),
            "Dial up": as_text(up),
            "Dial at zero": as_text(zero),
            "Control": "passed" if control_passes(up, zero) else "not passed",
        }
    return pd.DataFrame(rows).T.rename_axis("Mechanism")


def conventions(folder: str) -> pd.DataFrame:
    """The benchmark's predictions under each paper's macro-F1."""
    names = {"As DiscNet averages": DISCNET_F1, "As Falis averages": FALIS_F1}
    means = {
        label: {
            name: np.mean([run.metrics["test"][metric] for run in runs]) for name, metric in names.items()
        }
        for label, runs in stored_rows(folder, "benchmark").items()
    }
    return pd.DataFrame(means).T.rename_axis("Model")
