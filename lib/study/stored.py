"""The stored study in `book/results`: a summary of each run, from which every table and verdict is computed."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from data_prep.errors import UserError, check_choice
from data_prep.readers.text_files import read_bytes
from data_prep.storage import read_json
from lib.recipes import MODELS, recipe_name
from lib.runs import run_key
from lib.settings import Settings
from lib.sources import stored_result
from lib.study.programme import CORPORA, PARTS, TO_RUN, Part
from lib.study.results import Results, caption, tabulate
from lib.study.summaries import Summary
from lib.study.table import Row
from lib.study.tables import TABLES


def corpus_keys() -> dict[str, dict[str, str]]:
    """By folder and variant, the key of the corpus that the runs were made on. So no data is needed to find them."""
    path = stored_result("corpora.json")
    return read_json(path) if path.exists() else {}


def path_of(folder: str, variant: str, settings: Settings) -> Path:
    """A stored run is named as a cached one is, so that a stale run is never found."""
    key = run_key(corpus_keys().get(folder, {}).get(variant, ""), settings)
    return stored_result(f"{folder}/runs/{settings.model}-{key}.json.gz")


@cache
def read_summary(path: Path) -> Summary:
    return Summary(json.loads(read_bytes(path)))


def planned(folder: str, name: str) -> Iterator[tuple[Part, Row]]:
    """The rows of a table that the study runs on a corpus, in the table's order."""
    for row in TABLES[name].rows:
        yield from ((part, row) for part in PARTS if part.folder == folder and part.has(name, row))


def _summaries(part: Part, row: Row) -> list[Summary]:
    """Those of the planned runs that are stored. Folds are compared one for one, so they count only all together."""
    paths = [
        path_of(part.folder, part.variant(row, seed), part.settings(row, seed)) for seed in range(part.seeds)
    ]
    found = [read_summary(path) for path in paths if path.exists()]
    if not found and part not in TO_RUN:
        raise UserError(
            f"The stored study has no run of {row.model} with today's settings. If you changed a recipe, undo that "
            "and pass your settings to `chapter.run` or `--set`; or train the study again with `make study`."
        )
    return [] if part.by_folds and len(found) < len(paths) else found


def stored_rows(folder: str, name: str) -> dict[str, list[Summary]]:
    """A table's stored runs, by the label of their row. A row that is still to be run is left out."""
    rows = {row.label: _summaries(part, row) for part, row in planned(folder, name)}
    return {label: runs for label, runs in rows.items() if runs}


def planned_row(folder: str, reference: str) -> tuple[Part, Row]:
    name, label = reference.split("/")
    rows = {row.label: (part, row) for part, row in planned(folder, name)}
    check_choice(label, rows, f"row of {name} in the stored study on {folder}:")
    return rows[label]


def stored_runs(folder: str, reference: str) -> list[Summary]:
    """The runs of one row, named as `table/label`."""
    return _summaries(*planned_row(folder, reference))


def stored_model(corpus: str, model: str, split: str) -> list[Summary]:
    """The stored runs of a model at its usual settings."""
    check_choice(model, MODELS, "model")
    for part in (part for part in PARTS if CORPORA[part.folder] == corpus and not part.by_folds):
        paths = (path_of(part.folder, "", part.settings(Row("", model), seed)) for seed in count())
        runs = [read_summary(path) for path in takewhile(Path.exists, paths)]
        if runs and all(split in run.record["jackknife"] for run in runs):
            return runs
    raise UserError(
        f"The stored study has no {split} scores of {model} on {corpus}. Train it, and give the run."
    )


def stored_table(folder: str, name: str) -> Results:
    runs = stored_rows(folder, name)
    parts, rows = zip(*((part, row) for part, row in planned(folder, name) if row.label in runs), strict=True)
    recipe, over = recipe_name(parts[0].recipe), "ten folds" if parts[0].by_folds else "seeds"
    about = caption(TABLES[name], CORPORA[folder], recipe, parts[0].overrides, published=False, over=over)
    return tabulate(name, f"Stored study. {about}", rows, runs, published=False)


def stored_exports(folder: str, reference: str) -> list[dict[str, Any]]:
    return [run.record["exports"] for run in stored_runs(folder, reference)]
