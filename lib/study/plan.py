"""A study: some tables on one corpus, over some seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from lib.recipes import MODELS, current_name, label_of, model_class
from lib.runs import Run, finished_run
from lib.study.table import Row
from lib.study.tables import TABLES
from lib.study.tasks import Source, Task

ON_REQUEST = (
    "sampling",
    "gradients",
    "trials",
    "benchmark",
    "titles",
    "reward",
    "sections",
    "reconciled",
    "filters",
    "clusters",
    "evidence",
    "evidence-parts",
)


def why_not(name: str, corpus: Corpus) -> str:
    """Why a table does not apply to a corpus; empty if it does."""
    if name.endswith("controls") and corpus.kind != "simulated":
        return f"The table {name} turns the simulator's dials, so it runs only on the simulated corpus."
    if name == "falis-5" and corpus.system.name != "icd9":
        return "The table falis-5 is about revisions of ICD-9-CM, which this corpus does not use."
    return ""


@dataclass(frozen=True)
class Study:
    """Which runs a table needs, and which of them are finished.

    Attributes:
        overrides: Settings changed in every run, after the rows' own changes.
        models: If any are given, only their rows. `plm-icd` or a user's `FILE.py:CLASS` gets a row in every table.
    """

    source: Source
    seeds: int = 5
    overrides: Mapping[str, object] = field(default_factory=dict)
    models: Sequence[str] = ()

    def table_names(self, asked: Sequence[str]) -> list[str]:
        """The tables asked for, or else all that apply, but for those that run only when asked for."""
        corpus = self.source.load()
        for name in asked:
            check_choice(name, TABLES, "table")
            if reason := why_not(name, corpus):
                raise UserError(reason)
        usual = [name for name in TABLES if name not in ON_REQUEST and not why_not(name, corpus)]
        names = list(dict.fromkeys(asked)) or (["benchmark"] if self.added_models else usual)
        for model in (model for model in self.models if model not in self.added_models):
            check_choice(
                model,
                dict.fromkeys(row.model for name in names for row in TABLES[name].rows),
                "model of these tables",
            )
        settings = [model_class(row.model).Settings.names() for name in names for row in self.rows(name)]
        for setting in self.overrides:
            check_choice(setting, dict.fromkeys(chain(*settings)), "setting of these models:")
        return names

    @property
    def added_models(self) -> list[str]:
        """Those that no table has a row of."""
        in_tables = {row.model for table in TABLES.values() for row in table.rows}
        return [model for model in self.models if ".py" in model or model in MODELS.keys() - in_tables]

    def rows(self, name: str) -> list[Row]:
        rows = [row for row in TABLES[name].rows if not self.models or row.model in self.models]
        # A user's model is compared with the table's reference if that runs too, or else with the first row.
        references = [row.label for row in rows if not row.versus]
        for model in self.added_models:
            label = label_of(current_name(model_class(model)))
            label += " (yours)" * any(row.label == label for row in rows)
            rows.append(Row(label, model, versus=[*references, *(row.label for row in rows), ""][0]))
        return rows

    def task(self, row: Row, seed: int) -> Task:
        settings = row.settings(self.source.load(), {**self.overrides, "seed": seed})
        return Task(replace(self.source, variant=row.variant), settings, row.model)

    def tasks(self, names: Sequence[str]) -> dict[Task, str]:
        """Each distinct run with a name for it, seed by seed, so that every table fills early."""
        tasks: dict[Task, str] = {}
        for seed in range(self.seeds):
            for name in names:
                for row in self.rows(name):
                    tasks.setdefault(self.task(row, seed), f"{name}: {row.label}, seed {seed}")
        return tasks

    def runs(self, row: Row) -> list[Run]:
        """A row's finished runs."""
        return list(filter(None, (finished(self.task(row, seed)) for seed in range(self.seeds))))


def finished(task: Task) -> Run | None:
    return finished_run(task.source.load(), task.settings)
