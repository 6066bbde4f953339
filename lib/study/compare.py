"""Runs, another tool's scores and the stored study's models side by side, with paired intervals."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import logit

from data_prep.codes.tabled import OTHER, TabledSystem
from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from data_prep.readers.rankings import read_scores
from data_prep.splits import patient_groups
from data_prep.storage import write_whole
from lib import plots
from lib.evaluate import one_spelling, with_gold_names
from lib.metrics.report import Gold, full_report
from lib.metrics.thresholds import tune_threshold
from lib.recipes import colour_of, label_of
from lib.runs import Run
from lib.study.intervals import as_text, at_least_twice, leave_one_group_out, paired_interval
from lib.study.latex import as_latex
from lib.study.stored import stored_model
from lib.study.summaries import jackknife

# A run, several seeds of one, a folder of either, a file or table of scores, or `stored:MODEL`.
type Candidate = Run | Sequence[Run] | pd.DataFrame | Path | str
# The probabilities 0 and 1 have no finite logit, and these stand in for them.
MOST_LOGIT = 1e4


class Scored(NamedTuple):
    """One row: its (seeds, 1 + groups) scores on all notes, and then without each group of patients."""

    name: str
    model: str
    replicates: np.ndarray
    recipe: str = ""
    notice: str = ""


@dataclass(frozen=True)
class Comparison:
    """What `compare` found.

    Attributes:
        rows: For each `name`: its `seeds`, its `mean` score, and its `difference` from the first row with the
            `low` and `high` ends of a 95% interval.
        caption: What was measured, and what the intervals cover.
    """

    metric: str
    rows: pd.DataFrame
    caption: str
    colours: Sequence[str]

    def layout(self) -> pd.DataFrame:
        """The rows as text."""
        differences = [as_text(row) for row in self.rows[["difference", "low", "high"]].to_numpy()[1:]]
        columns = {"Seeds": self.rows["seeds"], self.metric: self.rows["mean"].map("{:.3f}".format)}
        return pd.DataFrame({**columns, "Difference": ["", *differences]}).rename_axis("Model")

    def latex(self) -> str:
        return as_latex(self.layout(), self.caption, "comparison")

    def figure(self) -> Figure:
        return plots.differences(self.rows, self.metric, self.colours)

    def write(self, folder: str | Path, private: bool = True) -> None:
        """`comparison.csv`, `.tex` and `.png`."""
        plots.use_book_style()
        picture = io.BytesIO()
        self.figure().savefig(picture, format="png", dpi=160)
        # A spreadsheet would run a name that starts like a formula.
        table = self.rows.rename(index=lambda name: "'" * name.startswith(("=", "+", "-", "@")) + name)
        Path(folder).mkdir(parents=True, exist_ok=True)
        files = {"csv": table.to_csv().encode(), "tex": self.latex().encode(), "png": picture.getvalue()}
        for ending, content in files.items():
            write_whole(Path(folder, f"comparison.{ending}"), content, private)


def _own_system(corpus: Corpus) -> TabledSystem | None:
    """The corpus's system, if its codes are taken as they are written."""
    return corpus.system if isinstance(corpus.system, TabledSystem) and corpus.system.name == OTHER else None


def _check_corpus(name: str, record: Mapping[str, Any], corpus: Corpus) -> None:
    if record["corpus"]["fingerprint"] != corpus.fingerprint:
        raise UserError(
            f"{name} was trained on {record['corpus']['name']}, "
            "whose notes, codes or split are not those of this corpus."
        )


def _of_runs(name: str, runs: Sequence[Run], corpus: Corpus, metric: str, split: str) -> Scored:
    settings = [run.record["settings"] for run in runs]
    if any(other | {"seed": 0} != settings[0] | {"seed": 0} for other in settings):
        raise UserError(
            f"The runs of {name} differ in more than their seed. Give each model as its own argument."
        )
    if len({other["seed"] for other in settings}) < len(runs):
        raise UserError(f"Two runs of {name} have the same seed, which would make the interval too narrow.")
    for run in runs:
        _check_corpus(name, run.record, corpus)
    replicates = np.array([jackknife(run, corpus, split)[metric] for run in runs])
    return Scored(name, runs[0].model_name, replicates, settings[0]["recipe"])


def _logits(
    scores: Mapping[str, Mapping[str, float]], corpus: Corpus, split: str, name: str
) -> tuple[np.ndarray, Gold]:
    """(notes, codes) logits, and the gold codes in the same columns. A pair with no score is never ranked."""
    known = {code for document in corpus.documents for code in document.codes}
    ours, theirs = Path("the corpus"), Path(name)
    spelt = one_spelling(
        {ours: known, theirs: set().union(*scores.values())}, as_written=bool(_own_system(corpus))
    )
    as_ours = {spelling: code for code, spelling in spelt[ours].items()}
    normal = {code: as_ours.get(spelling, spelling) for code, spelling in spelt[theirs].items()}
    if known.isdisjoint(normal.values()):
        raise UserError(f"No code in {name} is a code of this corpus.")
    documents = corpus.split(split)
    scored = {normal[code] for document in documents for code in scores.get(document.doc_id, ())}
    codes = sorted({*corpus.labels, *scored})
    gold = Gold.of(
        [document.codes for document in documents], codes, [corpus.training_counts[code] for code in codes]
    )
    column = {code: place for place, code in enumerate(gold.codes)}
    are_chances = all(0 <= value <= 1 for own in scores.values() for value in own.values())
    logits = np.full(gold.present.shape, -np.inf)
    for row, document in zip(logits, documents, strict=True):
        own = scores.get(document.doc_id, {})
        values = np.fromiter(own.values(), float)
        row[[column[normal[code]] for code in own]] = (
            logit(values).clip(-MOST_LOGIT, MOST_LOGIT) if are_chances else values
        )
    return logits, gold


def _of_scores(
    name: str, scores: Mapping[str, Mapping[str, float]], corpus: Corpus, metric: str, split: str
) -> Scored:
    scores = with_gold_names(scores, {document.doc_id for document in corpus.documents})
    documents = corpus.split(split)
    missing = sum(document.doc_id not in scores for document in documents)
    if missing == len(documents):
        raise UserError(
            f"{name} has no {split} note of this corpus. `icdbook prepare` lists each doc_id with its split."
        )
    threshold = 0.0
    if any(word in metric for word in ("f1", "o_precision", "recall")) and "_at_" not in metric:
        if not any(document.doc_id in scores for document in corpus.split("dev")):
            raise UserError(
                f"{metric} needs a threshold, which is tuned on dev, but {name} has no dev note. "
                f"Add their scores, or use --metric {metric}_at_half."
            )
        threshold = tune_threshold(*_logits(scores, corpus, "dev", name))
    logits, gold = _logits(scores, corpus, split, name)
    groups = patient_groups([document.patient_id for document in documents])
    parts = leave_one_group_out(logits, gold, threshold, groups).get(metric, [])
    notice = (
        f"{name} has no score for {missing:,} of the notes, and misses all their codes." if missing else ""
    )
    return Scored(
        name, name, np.array([[full_report(logits, gold, threshold)[metric], *parts]]), notice=notice
    )


def _entry(candidate: Candidate, name: str, corpus: Corpus, metric: str, split: str) -> Scored:
    if isinstance(candidate, pd.DataFrame):
        if not {"doc_id", "code", "score"} <= set(candidate) or not np.isfinite(candidate["score"]).all():
            raise UserError(
                "A table of scores needs the columns doc_id, code and score, and a number in each score."
            )
        codes = candidate["code"].astype(str) if _own_system(corpus) else candidate["code"].str.upper()
        table = candidate.assign(doc_id=candidate["doc_id"].astype(str), code=codes)
        scores = {
            str(doc_id): dict(zip(rows["code"], rows["score"], strict=True))
            for doc_id, rows in table.groupby("doc_id")
        }
        return _of_scores(name or "scores", scores, corpus, metric, split)
    if not isinstance(candidate, str | Path):
        runs = [candidate] if isinstance(candidate, Run) else candidate
        return _of_runs(name or label_of(runs[0].model_name), runs, corpus, metric, split)
    name, path = name or str(candidate), Path(candidate).expanduser()
    if str(candidate).startswith("stored:"):
        stored = stored_model(corpus.name, str(candidate).removeprefix("stored:"), split)
        _check_corpus(name, stored[0].record, corpus)
        settings = stored[0].record["settings"]
        replicates = np.array([run.replicates(metric, split) for run in stored])
        return Scored(name, settings["model"], replicates, settings["recipe"])
    if path.is_file():
        return _of_scores(name, read_scores(path, _own_system(corpus)), corpus, metric, split)
    files = [*path.glob("run.json")] or sorted(path.glob("[!.]*/run.json"))
    if not files:
        raise UserError(f"{path} is not a run, a folder of runs or a file of scores.")
    return _of_runs(name, [Run(file.parent) for file in files], corpus, metric, split)


def compare(
    corpus: Corpus,
    candidates: Sequence[Candidate] | Mapping[str, Candidate],
    metric: str = "map",
    split: str = "test",
) -> Comparison:
    """Score two or more candidates on one corpus, and give each one's difference from the first.

    Args:
        candidates: Each is a run, a list of runs that differ only in their seed, a folder of either, a file or a
            DataFrame with the columns `doc_id`, `code` and `score`, or `stored:MODEL`. A dict also names them.
        metric: Any name that `full_report` gives.
        split: Use `dev` while you are still choosing between models.
    """
    check_choice(split, ("dev", "test"), "split")
    check_choice(metric, full_report(np.zeros((1, 1)), Gold.of([["code"]], ["code"], [1]), 0), "metric")
    named = (
        list(candidates.items()) if isinstance(candidates, Mapping) else [("", given) for given in candidates]
    )
    if len(named) < 2:
        raise UserError("Give at least two things to compare.")
    entries = [_entry(candidate, name, corpus, metric, split) for name, candidate in named]
    if entries[0].replicates.shape[1] < 3:
        raise UserError(f"An interval needs at least two patients in the {split} split.")
    # One run stands for itself twice, so that its seed adds nothing to the interval.
    seeds = [at_least_twice(entry.replicates) for entry in entries]
    intervals = [(0.0, 0.0, 0.0), *(paired_interval(other, seeds[0]) for other in seeds[1:])]
    rows = pd.DataFrame(
        intervals, pd.Index([entry.name for entry in entries], name="name"), ["difference", "low", "high"]
    )
    rows.insert(0, "mean", [entry.replicates[:, 0].mean() for entry in entries])
    rows.insert(0, "seeds", [len(entry.replicates) for entry in entries])
    sentences = [
        f"Corpus: {corpus.name}, {split} split. Each difference in {metric} is from the first row, with a 95% interval",
        "over notes and seeds."
        if rows["seeds"].min() > 1
        else "over notes. It leaves out the luck of a single seed.",
        *(entry.notice for entry in entries if entry.notice),
    ]
    if len(recipes := {entry.recipe for entry in entries if entry.recipe}) > 1:
        sentences.append(f"The recipes differ too ({', '.join(sorted(recipes))}), and not only the models.")
    return Comparison(metric, rows, " ".join(sentences), [colour_of(entry.model) for entry in entries])
