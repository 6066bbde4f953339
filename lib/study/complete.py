"""Run what the stored study in `book/results` lacks: `python -m lib.study.complete [JOBS [FOLDER...]]`."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from lib.analysis.audit import estimates
from lib.analysis.in_use import in_use
from lib.runs import Run, official_report
from lib.sources import stored_result
from lib.study import executors
from lib.study.intervals import interval_over_notes, whole_and_without_each_group
from lib.study.programme import CORPORA, EXPORTED, FIRST_SEEDS, IN_USE, PARTS
from lib.study.stored import path_of, read_summary
from lib.study.summaries import Summary
from lib.study.tables import TABLES
from lib.study.tasks import Source, Task


class Wanted(NamedTuple):
    """A run, and the rows that it serves, as `table/label`."""

    folder: str
    task: Task
    rows: list[str]

    @property
    def name(self) -> str:
        return f"{self.rows[0]}, seed {self.task.settings.seed}"


def wanted() -> dict[Path, Wanted]:
    """Every run by its file, in the order to train them: every part's first seeds, and then the further ones."""
    sources = {folder: Source(corpus) for folder, corpus in CORPORA.items()}
    turns = [(part, seed) for part in PARTS for seed in range(part.seeds)]
    turns.sort(key=lambda turn: 0 if turn[0].by_folds or turn[1] < FIRST_SEEDS else turn[1])
    runs: dict[Path, Wanted] = {}
    for part, seed in turns:
        for name, row in part.rows():
            task = part.task(sources[part.folder], row, seed)
            path = path_of(part.folder, task.source.variant, task.settings)
            runs.setdefault(path, Wanted(part.folder, task, [])).rows.append(f"{name}/{row.label}")
    return runs


def stored_for(
    corpus: str, tables: Sequence[str], models: Sequence[str] = ()
) -> Iterator[tuple[Task, str, Mapping[str, Any]]]:
    """A corpus's stored runs, with names and records: those of some tables and models, or of all."""
    for path, want in wanted().items():
        asked = not tables or any(row.partition("/")[0] in tables for row in want.rows)
        asked &= not models or want.task.settings.model in models
        if asked and corpus in (want.folder, CORPORA[want.folder]) and path.exists():
            yield want.task, f"stored {want.name}", read_summary(path).record


def current_corpus_keys() -> dict[str, dict[str, str]]:
    """What `corpus_keys` should be, from the data as it reads today."""
    keys: dict[str, dict[str, str]] = {}
    for part in PARTS:
        own = keys.setdefault(part.folder, {})
        variants = {part.variant(row, seed) for _, row in part.rows() for seed in range(part.seeds)}
        for variant in sorted(variants - own.keys()):
            own[variant] = Source(CORPORA[part.folder], variant=variant).load().key
    return keys


def official_intervals(run: Run, corpus: Corpus, split: str) -> dict[str, list[float]]:
    """The shared task's MAP and F1, each with a 95% interval over notes."""
    documents, scores = corpus.split(split), run.scores(split)
    reports = [
        official_report(corpus, [documents[row] for row in rows], run.labels, scores[rows], run.threshold)
        for rows in whole_and_without_each_group(documents)
    ]
    return {
        name: list(interval_over_notes(np.array([report[f"official_{name}"] for report in reports])))
        for name in ("map", "micro_f1")
    }


def summary_of(run: Run, want: Wanted) -> Summary:
    """A run that only served to choose or to ablate keeps no test score."""
    corpus = want.task.source.load()
    splits = sorted({TABLES[row.partition("/")[0]].split for row in want.rows})
    summary, split = (
        Summary.of(run, corpus, *splits, with_exports=not EXPORTED.isdisjoint(want.rows)),
        splits[-1],
    )
    summary.record["metrics"] = {name: run.metrics[name] for name in ("dev", split)}
    if IN_USE.intersection(want.rows) and summary.seed == 0:
        summary.record["in_use"] = in_use(run, corpus, split) | {
            "official": official_intervals(run, corpus, split)
        }
    return summary


def store(jobs: int, tell: Callable[[str], None], folders: Sequence[str] = ()) -> None:
    """Train some folders' missing runs, or all. Each is written as it finishes, so a killed study loses none."""
    for folder in folders:
        check_choice(folder, CORPORA, "folder of the stored study:")
    stored_result("corpora.json").write_text(json.dumps(current_corpus_keys(), indent=1) + "\n")
    missing = {
        want.task: (path, want)
        for path, want in wanted().items()
        if not path.exists() and want.folder in (folders or CORPORA)
    }

    def keep(task: Task, run: Run) -> None:
        path, want = missing[task]
        summary_of(run, want).write(path, private=False)

    names = {task: f"{want.folder}, {want.name}" for task, (_, want) in missing.items()}
    executors.refuse_failures(executors.train_all(names, jobs, None, tell, keep))


def smoking_table() -> str:
    """CodiEsp-D's notes by what they state and how they are coded, as CSV."""
    return estimates.cross_table(estimates.audit(Source("codiesp-d").load())).to_csv(lineterminator="\n")


if __name__ == "__main__":
    from lib.study.findings import write_findings

    try:
        store(int(sys.argv[1]) if sys.argv[1:] else 1, partial(print, flush=True), sys.argv[2:])
        stored_result("codiesp-d/smoking.csv").write_text(smoking_table(), encoding="utf-8")
    except UserError as error:
        sys.exit(f"Error: {error}")
    write_findings()
