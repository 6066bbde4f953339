"""Runs on MIMIC-III beside the papers' figures for the same settings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from lib.study.tables import TABLES

if TYPE_CHECKING:
    from lib.runs import Run


def beside_published(runs: Mapping[str, "Run"]) -> pd.DataFrame:
    """A row for each published figure of each run. The metric's name says which convention it follows."""
    rows = {
        (name, metric): (run.metrics["test"][metric], figure)
        for name, run in runs.items()
        for table in TABLES.values()
        for row in table.rows
        if row.model == run.model_name
        and not row.variant
        and row.settings("paper", {"seed": run.settings.seed}) == run.settings
        for metric, figure in row.published.items()
    }
    return pd.DataFrame(
        [(*key, *values) for key, values in rows.items()],
        columns=["Model", "Metric", "This run", "Published"],
    )
