"""A table's finished runs as means, spreads and paired intervals, and as CSV."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.recipes import recipe_name
from lib.study.intervals import as_text, paired_interval
from lib.study.plan import Study
from lib.study.summaries import Summary, replicates_of
from lib.study.table import Row, Table
from lib.study.tables import TABLES

CODE_SETS = {
    "all": "all codes",
    "shared": "the codes in both training and this split",
    "present": "the codes in this split",
}
Runs = Mapping[str, Sequence[Summary]]


@dataclass(frozen=True)
class Results:
    """A table's figures.

    Attributes:
        scores: Each row's `Seeds` and, for each column X, `X`, `X sd` and on MIMIC-III `X published`.
        differences: A row for each comparison and column, with a 95% interval if there are two seeds or more.
    """

    name: str
    caption: str
    scores: pd.DataFrame
    differences: pd.DataFrame

    def layout(self) -> pd.DataFrame:
        """The paper's layout, as text: mean ± standard deviation (published)."""

        def cell(row: pd.Series, column: str) -> str:
            mean, spread, published = (
                row.get(column + suffix, np.nan) for suffix in ("", " sd", " published")
            )
            form = (
                ",.0f"
                if column in ("Heads", "Parameters")
                else ".1f"
                if column.startswith("Seconds")
                else ".3f"
            )
            parts = [(mean, "{}"), (spread if form != ",.0f" else np.nan, "± {}"), (published, "({})")]
            return " ".join(shape.format(format(value, form)) for value, shape in parts if pd.notna(value))

        cells = {
            column: [cell(row, column) for _, row in self.scores.iterrows()]
            for column in TABLES[self.name].columns
        }
        return pd.DataFrame({"Seeds": self.scores["Seeds"], **cells})

    def main_differences(self) -> pd.DataFrame:
        """A row for each comparison, as text: in MAP and macro-F1, and between thresholds."""
        rows = self.differences
        rows = rows[rows["Metric"].isin(("MAP", "Macro-F1")) | rows["Less"].str.startswith("its own")]
        cells = rows.assign(
            # So that both kinds of F1 share a row.
            Less=rows["Less"].str.replace(r"^its own \S+", "itself", regex=True),
            Text=[as_text(interval) for interval in rows[["Difference", "Low", "High"]].to_numpy()],
        )
        table = cells.pivot_table("Text", ["Model", "Less"], "Metric", aggfunc="first", sort=False)
        return table.fillna("").reset_index().rename(columns={"Less": "Compared with"})

    def csv_files(self) -> dict[str, str]:
        """The content of each, by its name."""
        return {
            f"{self.name}.csv": self.scores.to_csv(float_format="%.10g"),
            f"{self.name}-differences.csv": self.differences.to_csv(index=False, float_format="%.5f"),
        }


def _measures(run: Summary, split: str, rivals: Sequence[Summary]) -> dict[str, float]:
    """A run's metrics and costs. Equal MAP is the best that the weakest rival with this seed reached."""
    measures = {**run.metrics[split], **run.record["sizes"]}
    if history := run.record["history"]:
        scores, seconds = np.array([(epoch["dev"], epoch["seconds"]) for epoch in history]).T
        same_seed = (rival.record["history"] for rival in (run, *rivals) if rival.seed == run.seed)
        reached = np.argmax(
            scores >= min(max(epoch["dev"] for epoch in history) for history in same_seed if history)
        )
        measures |= {"epoch_seconds": seconds.mean(), "seconds_to_equal": seconds[: reached + 1].sum()}
    return measures


def _scores(table: Table, rows: Sequence[Row], runs: Runs, published: bool) -> pd.DataFrame:
    summaries = {}
    for row in rows:
        family = [other for other in rows if (other.versus or other.label) == (row.versus or row.label)]
        rivals = [run for member in family for run in runs[member.label]]
        measures = pd.DataFrame(
            [_measures(run, table.split, rivals) for run in runs[row.label]],
            columns=list(table.columns.values()),
        )
        cells: dict[str, float] = {"Seeds": len(measures)}
        for column, metric in table.columns.items():
            cells |= {column: measures[metric].mean(), f"{column} sd": measures[metric].std()}
            cells |= {f"{column} published": row.published.get(metric, np.nan)} if published else {}
        summaries[row.label] = cells
    return pd.DataFrame.from_dict(summaries, orient="index").rename_axis("Model")


def _differences(table: Table, rows: Sequence[Row], runs: Runs) -> pd.DataFrame:
    def replicates(label: str, column: str) -> np.ndarray:
        return replicates_of(runs[label], table.columns[column], table.split)

    found = []
    for row in (row for row in rows if runs[row.label]):
        metrics = [
            column
            for column, metric in table.columns.items()
            if metric in runs[row.label][0].metrics[table.split]
        ]
        for column in metrics if runs.get(row.versus) else ():
            interval = paired_interval(replicates(row.label, column), replicates(row.versus, column))
            found.append((row.label, row.versus, column, *interval))
        for first, second in table.paired:
            # The same runs under two rules, so the seeds are paired too.
            gain = replicates(row.label, first) - replicates(row.label, second)
            found.append((row.label, f"its own {second}", first, *paired_interval(gain, 0 * gain)))
    return pd.DataFrame(found, columns=["Model", "Less", "Metric", "Difference", "Low", "High"])


def caption(
    table: Table,
    corpus: str,
    recipe: str,
    overrides: Mapping[str, object],
    published: bool,
    over: str = "seeds",
) -> str:
    changed = "".join(f", {key}={value}" for key, value in overrides.items())
    sentences = [
        f"{table.title}. Corpus: {corpus}, {table.split} split, {recipe} recipe{changed}.",
        f"Mean ± standard deviation over {over}{', with the published figure in brackets' * published}.",
    ]
    if macro := table.columns.get("Macro-F1"):
        codes = CODE_SETS[macro.rpartition("_")[2]]
        sentences.append(
            f"Macro-F1 is harmonic, over {codes}. The threshold is tuned on dev unless a column names one."
        )
    return " ".join(sentences)


def tabulate(name: str, about: str, rows: Sequence[Row], runs: Runs, published: bool) -> Results:
    table = TABLES[name]
    return Results(name, about, _scores(table, rows, runs, published), _differences(table, rows, runs))


def results(study: Study, name: str) -> Results:
    """The table from whichever of its runs are finished."""
    table, rows, corpus = TABLES[name], study.rows(name), study.source.load()
    runs = {
        row.label: [Summary.of(run, study.task(row, 0).source.load(), table.split) for run in study.runs(row)]
        for row in rows
    }
    # Published figures are MIMIC-III's, and never stand beside scores on another corpus.
    published = corpus.name == "mimic3"
    about = caption(
        table,
        corpus.name,
        recipe_name(corpus, study.overrides),
        study.overrides,
        published,
    )
    notices = corpus.notices[:1] if corpus.kind == "mimic" else ()
    return tabulate(name, " ".join([about, *notices]), rows, runs, published)
