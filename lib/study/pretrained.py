"""The runs that the chapter on pretrained encoders shows. They are scored on dev alone.

`python -m lib.study.pretrained [CORPUS]` trains those that `book/results/pretrained` lacks.
"""

import re
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus
from data_prep.storage import read_json
from lib.coders.pretrained.hub import OTHER_LANGUAGES
from lib.metrics.ranking import gold_ranks, mean_average_precision
from lib.recipes import model_class, settings_for, settled, untrained_coder
from lib.runs import checkpoint_of
from lib.sources import stored_result
from lib.study.intervals import as_text, interval_over_notes, paired_interval, whole_and_without_each_group
from lib.study.summaries import Summary
from lib.training.hardware import device_name, instructions


class Trial(NamedTuple):
    """One row. It is the model's default but for `changes`, so that it differs from the first row in one thing."""

    corpus: str
    label: str
    changes: Mapping[str, object] = {}
    seeds: int = 1
    model: str = "plm-icd"

    def settings(self, corpus: Corpus, seed: int) -> Any:
        return settings_for(self.model, corpus, {**self.changes, "seed": seed}, self._on_any_machine())

    def _on_any_machine(self) -> dict[str, object]:
        return {"frozen": self.changes.get("frozen", True)}

    def path(self, seed: int) -> Path:
        name = re.sub(r"\W+", "-", f"{self.corpus} {self.label} {seed}".lower())
        return stored_result(f"pretrained/{name}.json")

    def records(self) -> list[dict[str, Any]]:
        return [read_json(self.path(seed)) for seed in range(self.seeds)]


DEFAULT = "PLM-ICD, frozen, with titles"
TRIALS = [
    Trial("codiesp-d-en", DEFAULT, seeds=3),
    Trial("codiesp-d-en", "Without titles", {"titles": False}, seeds=3),
    Trial("codiesp-d-en", "With ancestors' heads", {"levels": 3}, seeds=3),
    Trial("codiesp-d-en", "DiscNet+RE", seeds=3, model="discnet-re"),
    Trial("codiesp-d-en", "Fine-tuned", {"frozen": False}),
    Trial("codiesp-d-en", "States not scaled", {"state_norm": 0}),
    Trial("codiesp-d-en", "No neighbours", {"neighbours": 0}),
    Trial("codiesp-d-en", "Segments of 128", {"segment": 128}),
    Trial("codiesp-d-en", "Encoder e5-small-v2", {"pretrained": "intfloat/e5-small-v2"}),
    Trial("codiesp-d", DEFAULT),
    Trial("codiesp-d", "The multilingual encoder", {"pretrained": OTHER_LANGUAGES}),
    Trial("codiesp-d", "DiscNet+RE", model="discnet-re"),
    Trial("medline", DEFAULT),
    Trial("medline", "Without titles", {"titles": False}),
    Trial("medline", "With ancestors' heads", {"levels": 3}),
]


def train(corpus: Corpus, settings: Any) -> dict[str, Any]:
    """A run's record. `map` is its dev MAP on all notes, and then without each group of them."""
    start, model, settings = time.process_time(), model_class(settings.model), settled(corpus, settings)
    coder = untrained_coder(corpus, settings)
    training, dev = (coder.encode([note.text for note in corpus.split(split)]) for split in ("train", "dev"))
    checkpoint = checkpoint_of(corpus, settings)
    is_resumed = checkpoint.exists()  # This process then sees only a part of the run's time.
    history = coder.fit(corpus, training, dev, checkpoint).history
    checkpoint.unlink(missing_ok=True)
    seconds = None if is_resumed else time.process_time() - start
    gold = coder.labels.gold(corpus.split("dev"))
    ranks = gold_ranks(gold.widen(coder.score_notes(dev)), gold.present)
    parts = whole_and_without_each_group(corpus.split("dev"))
    return {
        "settings": settings.as_dict(),
        "model_version": model.version,
        "corpus_key": corpus.key,
        "map": [mean_average_precision([ranks[row] for row in rows]) for rows in parts],
        "history": [epoch._asdict() for epoch in history],
        "processor_seconds": seconds,
        "device": f"{device_name(coder.device)}, {instructions(coder.device)}",
        "metrics": {},
    }


def comparison(corpus: str, *labels: str) -> pd.DataFrame:
    """The default's dev MAP, and each named row's difference from it. With one seed, only the notes vary."""
    trials = {trial.label: trial for trial in TRIALS if trial.corpus == corpus}
    default = np.array([record["map"] for record in trials[DEFAULT].records()])
    rows = {}
    for label in (DEFAULT, *labels):
        own = np.array([record["map"] for record in trials[label].records()])
        interval = paired_interval(own, default) if len(own) > 1 else interval_over_notes(own[0] - default[0])
        difference = "" if label == DEFAULT else as_text(interval)
        rows[label] = {"Seeds": len(own), "Dev MAP": own[:, 0].mean(), "Less the first row": difference}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Model")
    return table if labels else table.drop(columns="Less the first row")


def costs(rows: Mapping[str, tuple[str, str, int]]) -> pd.DataFrame:
    """What some runs took. Each has a name for the table, and is given by its corpus, label and seed."""
    trials, table = {(trial.corpus, trial.label): trial for trial in TRIALS}, {}
    for name, (corpus, label, seed) in rows.items():
        record = trials[corpus, label].records()[seed]
        seconds = record["processor_seconds"]
        minutes = f"{seconds / 60:.1f}" if seconds else "not timed"
        table[name] = {"Epochs": len(record["history"]), "Minutes": minutes}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("Run")


if __name__ == "__main__":
    for trial in (trial for trial in TRIALS if trial.corpus in (sys.argv[1:] or [trial.corpus])):
        for seed in (seed for seed in range(trial.seeds) if not trial.path(seed).exists()):
            loaded = load_corpus(trial.corpus)
            record = train(loaded, trial.settings(loaded, seed))
            Summary(record).write(trial.path(seed), private=False)
            print(f"{trial.corpus}, {trial.label}, seed {seed}: dev MAP {record['map'][0]:.3f}", flush=True)
