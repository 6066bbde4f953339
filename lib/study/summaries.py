"""All that tables and figures need from a run, without its weights, its notes or their gold codes."""

import gzip
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.corpus import Corpus
from data_prep.splits import GROUPS, patient_groups
from data_prep.storage import cached, digest, read_json, write_json, write_whole
from lib.analysis.exports import exports, without_headings
from lib.runs import Run
from lib.study.intervals import leave_one_group_out

DIGITS = 7


class Summary:
    """A run's record, with a `jackknife` of each split that is reported, and perhaps `exports` and `in_use`."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.record, self.seed = dict(record), record["settings"]["seed"]
        self.metrics: Mapping[str, Mapping[str, float]] = record["metrics"]

    @classmethod
    def of(cls, run: Run, corpus: Corpus, *splits: str, with_exports: bool = False) -> "Summary":
        record = run.record | {"jackknife": {split: jackknife(run, corpus, split) for split in splits}}
        if with_exports:
            exported = exports(run, corpus)
            record["exports"] = exported if corpus.quotable else without_headings(exported)
        return cls(record)

    def replicates(self, metric: str, split: str) -> np.ndarray:
        """The metric on the whole split, and then without each group of patients."""
        return np.array(self.record["jackknife"][split][metric])

    def write(self, path: Path, private: bool) -> None:
        """As JSON, gzipped if the name says so."""
        rounded = json.loads(
            json.dumps(self.record), parse_float=lambda text: float(f"{float(text):.{DIGITS}g}")
        )
        content = json.dumps(rounded, separators=(",", ":"), allow_nan=False).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, gzip.compress(content, mtime=0) if path.suffix == ".gz" else content, private)


def replicates_of(runs: Sequence[Summary], metric: str, split: str = "test") -> np.ndarray:
    """A row's scores as `paired_interval` takes them.

    In cross-validation each run has its own notes and its own seed, so the folds take the place of the groups
    of notes, and their spread covers the seeds as well.
    """
    if len({run.record["corpus"]["name"] for run in runs}) == 1:
        return np.array([run.replicates(metric, split) for run in runs])
    scores = np.array([run.metrics[split][metric] for run in runs])
    without_each = (scores.sum() - scores) / (len(scores) - 1)
    return np.tile([scores.mean(), *without_each], (2, 1))


def jackknife(run: Run, corpus: Corpus, split: str) -> dict[str, list[float]]:
    documents = corpus.split(split)
    groups = patient_groups([document.patient_id for document in documents])

    def write(folder: Path) -> None:
        parts = leave_one_group_out(run.scores(split), run.labels.gold(documents), run.threshold, groups)
        write_json(folder / "metrics.json", parts)

    key = digest(run.record, split, GROUPS, groups.tolist())
    parts = read_json(cached("jackknives", key, write) / "metrics.json")
    return {name: [value, *parts.get(name, ())] for name, value in run.metrics[split].items()}
