"""All that tables and figures need from a run, without its weights, its notes or their gold codes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.corpus import Corpus
from data_prep.storage import cached, digest, read_json, write_json
from lib.runs import Run
from lib.settings import Settings
from lib.study.intervals import GROUPS, leave_one_group_out, patient_groups


class Summary:
    """A run's record, with a `jackknife` of each split that is reported, and perhaps `exports` and `in_use`."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.record, self.settings = record, Settings(**record["settings"])
        self.metrics: Mapping[str, Mapping[str, float]] = record["metrics"]

    @classmethod
    def of(cls, run: Run, corpus: Corpus, *splits: str) -> "Summary":
        return cls(run.record | {"jackknife": {split: jackknife(run, corpus, split) for split in splits}})

    def replicates(self, metric: str, split: str) -> np.ndarray:
        """The metric on the whole split, and then without each group of patients."""
        return np.array(self.record["jackknife"][split][metric])


def jackknife(run: Run, corpus: Corpus, split: str) -> dict[str, list[float]]:
    documents = corpus.split(split)
    groups = patient_groups([each.patient_id for each in documents])

    def write(folder: Path) -> None:
        parts = leave_one_group_out(run.scores(split), run.labels.gold(documents), run.threshold, groups)
        write_json(folder / "metrics.json", parts)

    key = digest(run.record, split, GROUPS, groups.tolist())
    parts = read_json(cached("jackknives", key, write) / "metrics.json")
    return {name: [value, *parts.get(name, ())] for name, value in run.metrics[split].items()}
