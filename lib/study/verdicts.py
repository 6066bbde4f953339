"""What a claim is, and the rule that turns its intervals into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lib.study.intervals import Interval

Verdict = Literal["supported", "contradicted", "inconclusive", "not judged", "needs MIMIC"]
LEVEL = 0.95
# "No gain" is supported only if the interval rules out a gain of this size.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Claim:
    """That one row scores above each of some others. With no row, a statement about MIMIC itself.

    Attributes:
        where: The part of the paper that makes it.
        first: A row, as `table/label`.
        others: Rows, or fixed values, that it is compared with.
        measure: A metric of the test split, or one of `lib.study.measures`.
        effect: The paper's own difference from the strongest of the others, if it gives one.
        no_gain: The claim is that the first row is no better.
        folder: The corpus, as a folder of the stored study.
    """

    where: str
    statement: str
    first: str = ""
    others: Sequence[str | float] = ()
    measure: str = ""
    effect: float | None = None
    no_gain: bool = False
    folder: str = "codiesp-d"


def verdict(claim: Claim, intervals: Sequence[Interval], widened: Sequence[Interval]) -> Verdict:
    """Support needs every comparison, so it needs no correction. One is enough to contradict, so that does.

    Args:
        intervals: A 95% interval for each comparison.
        widened: The same at Bonferroni's level for their number.
    """
    if not claim.first:
        return "needs MIMIC"
    if any("-style" in str(row) for row in (claim.first, *claim.others)):
        return "not judged"  # A model that we could not check against its paper decides nothing.
    if claim.no_gain:
        against = any(interval.low > 0 for interval in widened)
        held = all(interval.high < NEGLIGIBLE for interval in intervals)
    else:
        against = any(interval.high < 0 for interval in widened)
        held = all(interval.low > 0 for interval in intervals)
    return "contradicted" if against else "supported" if held else "inconclusive"


def control_passes(up: Interval, zero: Interval) -> bool:
    """A mechanism passes its simulator control if it surely gains with its dial up, and gains less at zero."""
    return up.low > 0 and zero.difference < up.difference
