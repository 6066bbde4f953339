"""What a question claims, and the rule that turns its interval into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lib.study.intervals import Interval

Verdict = Literal["confirmed", "smaller than published", "reversed", "too small to see"]


@dataclass(frozen=True)
class Claim:
    """That one row of the stored study scores above each of some others.

    Attributes:
        where: The part of the paper that makes the claim.
        statement: The claim in words, or the question that it answers.
        first: A row, as `table/label`.
        others: The rows that it is compared with.
        measure: A metric of the test split.
        effect: The paper's own gain over the strongest of the others, if it gives one.
        folder: The corpus, as a folder of the stored study.
    """

    where: str
    statement: str
    first: str
    others: Sequence[str]
    measure: str
    effect: float | None = None
    folder: str = "codiesp-d"


def verdict(gain: Interval, published: float | None) -> Verdict:
    """Where the interval of our gain lies, against zero and against the paper's gain."""
    if gain.high < 0:
        return "reversed"
    if published is not None and gain.high < published:
        return "smaller than published"
    return "confirmed" if gain.low > 0 else "too small to see"


def control_passes(up: Interval, zero: Interval) -> bool:
    """A mechanism passes its simulator control if it surely gains with its dial up, and gains less at zero."""
    return up.low > 0 and zero.difference < up.difference
