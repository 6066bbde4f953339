"""What `icdbook study` does: project, train and report, or verify."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.progress import progress
from data_prep.storage import keep_private, write_whole
from lib.models.base import Model
from lib.recipes import model_class
from lib.study import checks, executors
from lib.study.latex import as_latex
from lib.study.plan import Study, finished
from lib.study.results import results
from lib.study.summaries import Summary
from lib.study.tables import TABLES
from lib.study.tasks import Task

VERIFIED_RUNS = 3


def dry_run(tasks: Mapping[Task, str]) -> None:
    one_epoch = at_most = 0.0
    for task, label in tasks.items():
        if finished(task):
            print(f"{label}: finished")
            continue
        if not issubclass(model_class(task.model), Model):
            print(f"{label}: it has no epochs, and is not projected")
            continue
        seconds = checks.epoch_seconds(task)
        one_epoch, at_most = one_epoch + seconds, at_most + seconds * task.settings.epochs
        print(f"{label}: {seconds:,.1f} s an epoch, at most {task.settings.epochs} epochs", flush=True)
    print(
        f"Projected for one job on this machine: {one_epoch / 360:,.2f} hours for every ten epochs, and "
        f"{at_most / 3600:,.2f} hours if no run stops early. Word vectors and models with no epochs come on top."
    )


def verify(tasks: Mapping[Task, str], published: Iterable[tuple[Task, str, Mapping[str, Any]]] = ()) -> None:
    """Retrain a few finished runs; or if there are none, a few of the stored study's, each with its name and record."""
    own = [(task, name, run.record) for task, name in tasks.items() if (run := finished(task))]
    stored = [*(own or published)]
    if not stored:
        raise UserError("None of these runs is finished, so there is nothing to verify.")
    differing = 0
    for task, name, record in random.sample(stored, min(VERIFIED_RUNS, len(stored))):
        change, reason = checks.largest_change(task, record)
        allowed = checks.OTHER_MACHINE_TOLERANCE if reason else checks.SAME_MACHINE_TOLERANCE
        differing += change > allowed
        outcome = "DIFFERS" if change > allowed else "repeats"
        because = f", as it had {reason}" if reason else ""
        print(f"{name}: {outcome} (moved {change:.2g}, allowed {allowed:g}{because})", flush=True)
    if differing:
        raise UserError(f"Runs that did not repeat: {differing}.")


def train_and_report(
    study: Study,
    names: Sequence[str],
    out: Path,
    jobs: int,
    scheduler: str | None,
    tell: Callable[[str], None],
) -> None:
    """Train what is missing and write the tables. Failed runs are named at the end."""
    private, is_new = study.source.load().private, not out.exists()
    (out / "runs").mkdir(parents=True, exist_ok=True)
    if private:
        # A folder that was there may hold other people's files, so there only what we write is closed.
        for folder in [out / "runs", *([out] if is_new else [])]:
            keep_private(folder)
    tasks = study.tasks(names)
    pending = {task: label for task, label in tasks.items() if not finished(task)}
    tell(f"Runs: {len(tasks)}, of which {len(tasks) - len(pending)} are finished.")
    failures = executors.train_all(pending, jobs, scheduler, tell)
    for name in filter(study.rows, names):
        table = results(study, name)
        latex = as_latex(table.layout(), table.caption, name)
        for file_name, text in (table.csv_files() | {f"{name}.tex": latex}).items():
            write_whole(out / file_name, text.encode(), private)
        print(f"{table.caption}\n\n{table.layout().to_string()}\n")
    for task, label in progress(tasks.items(), "Summaries"):
        if run := finished(task):
            splits = {TABLES[name].split for name in names}
            summary = Summary.of(run, task.source.load(), *sorted(splits), with_exports=True)
            summary.write(out / "runs" / f"{run.model_name}-{run.folder.name}.json", private)
            if run.warning:
                tell(f"Warning: {label}. {run.warning}")
    print(f"CSV and LaTeX are in {out}")
    executors.refuse_failures(failures)
