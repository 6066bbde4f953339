"""A run's right and wrong answers on one split: by code, by pair of codes, and by note."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from data_prep.corpus import Corpus, Document
from lib.analysis.errors import DISTANCES
from lib.metrics.counts import Counts, ratio
from lib.metrics.ranking import average_precision, gold_ranks
from lib.runs import Run


class BadNote(NamedTuple):
    """`place` counts from 1 in the split."""

    place: int
    document: Document
    average_precision: float
    missed: list[str]
    wrong: list[str]


class Answers:
    """The columns of `assigned` and `gold.present` are the run's codes, and then the gold codes that it can't give."""

    def __init__(self, run: Run, corpus: Corpus, split: str) -> None:
        self.run, self.system, self.documents = run, corpus.system, corpus.split(split)
        self.gold = run.labels.gold(self.documents)
        self.scores = self.gold.widen(run.scores(split))
        self.assigned = self.scores >= run.threshold

    def named(self, code: str) -> str:
        return f"{code} {self.title(code)}".strip()

    def title(self, code: str) -> str:
        labels = self.run.labels
        return labels.titles[labels.column[code]] if code in labels.column else self.system.title(code)

    def by_code(self) -> pd.DataFrame:
        """Every code that is gold or assigned in any note, commonest first."""
        counts = Counts.of(self.assigned, self.gold.present)
        table = pd.DataFrame(
            {
                "Code": self.gold.codes,
                "Training notes": self.gold.training_counts.astype(int),
                "Gold": counts.gold,
                "Assigned": counts.assigned,
                "Precision": np.where(counts.assigned > 0, ratio(counts.right, counts.assigned), np.nan),
                "Recall": np.where(counts.gold > 0, ratio(counts.right, counts.gold), np.nan),
                "F1": counts.f1_by_code(),
            }
        )[counts.gold + counts.assigned > 0]
        table.insert(1, "Title", table["Code"].map(self.title))
        return table.sort_values(["Gold", "Assigned"], ascending=False, kind="stable")

    def confusions(self, most: int) -> pd.DataFrame:
        """The pairs of a missed code and a wrongly assigned one that meet in the most notes."""
        missed = csr_array(self.gold.present & ~self.assigned, dtype=np.int32)
        wrong = csr_array(self.assigned & ~self.gold.present, dtype=np.int32)
        pairs = (missed.T @ wrong).tocoo()
        # Among pairs that are equally common, the relatives say more.
        commonest = np.argsort(-pairs.data, kind="stable")[: 100 * most]
        rows = []
        for gold, given, notes in zip(
            pairs.row[commonest], pairs.col[commonest], pairs.data[commonest], strict=True
        ):
            codes = self.gold.codes[gold], self.gold.codes[given]
            rows.append((-notes, self._distance(*codes), *codes))
        return pd.DataFrame(
            [
                (self.named(gold), self.named(given), -notes, DISTANCES[distance])
                for notes, distance, gold, given in sorted(rows)[:most]
            ],
            columns=["Missed", "Wrongly assigned", "Notes", "In the tree"],
        )

    def _distance(self, first: str, second: str) -> int:
        levels = zip(self.system.ancestors(first), self.system.ancestors(second), strict=True)
        return next(
            (level for level, (one, other) in enumerate(levels) if one.id == other.id), len(DISTANCES) - 1
        )

    def worst_notes(self, most: int) -> list[BadNote]:
        """The coded notes whose gold codes were ranked lowest."""
        ranks = gold_ranks(self.scores, self.gold.present)
        precisions = {row: average_precision(own) for row, own in enumerate(ranks) if len(own)}
        codes, notes = np.array(self.gold.codes), []
        for row in sorted(precisions, key=lambda row: precisions[row])[:most]:
            present, assigned = self.gold.present[row], self.assigned[row]
            missed = codes[present & ~assigned].tolist()
            wrong = codes[assigned & ~present].tolist()
            notes.append(BadNote(row + 1, self.documents[row], precisions[row], missed, wrong))
        return notes
