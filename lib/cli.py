"""The `icdbook` command. Each command imports what it needs, so that `--help` answers at once."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from data_prep.errors import UserError
from lib.options import Changes, Columns, Device, Json, ShowText, TextColumn, parse_changes, takes_corpus

if TYPE_CHECKING:
    from data_prep.corpus import Corpus
    from lib.study.tasks import Source

app = typer.Typer(
    help="A reproducible study of automatic ICD coding.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def tell_device() -> None:
    from lib.training.hardware import device_notice

    tell(device_notice())


def tell(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def opened(source: "Source", out: Path | None = None) -> Iterator["Corpus"]:
    """The corpus, with its notices told and its text kept out of error messages."""
    from lib.privacy import check_destination, errors_withheld

    with errors_withheld(allowed=False):
        corpus = source.load()
    if out:
        check_destination(corpus, out)
    for notice in (*corpus.notices, *corpus.details):
        tell(notice)
    with errors_withheld(allowed=not corpus.private):
        yield corpus


def print_scores(scores: dict[str, float]) -> None:
    for name, value in scores.items():
        print(f"  {name:<28}{value:.4f}")


@app.command()
@takes_corpus
def build(
    source: "Source" = "simulated",  # type: ignore[assignment]
    size: Annotated[
        str, Option(metavar="quick|full", help="One seed of a few runs, or the whole study.")
    ] = "quick",
    out: Annotated[Path, Option(metavar="DIR", help="Where the book goes.")] = Path("_build/html"),
    show_text: ShowText = False,
    jobs: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Notebooks at once; by default up to 4 on a small corpus."),
    ] = None,
    device: Device = None,
) -> None:
    """Run the notebooks and build the book."""
    from lib.book.build import build_book
    from lib.book.execution import default_jobs

    with opened(source, out) as loaded:
        loaded.check_trainable()
    tell_device()
    parameters = {"corpus": source.corpus, **source.options(), "size": size, "show_text": show_text}
    index = build_book(parameters, out, show_text and not loaded.quotable, tell, jobs or default_jobs(loaded))
    print(f"The book is at {index}")


@app.command()
@takes_corpus
def prepare(
    source: "Source",
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for documents.parquet.")],
) -> None:
    """Read a corpus and write it as one Parquet table, with its spans and titles."""
    from data_prep.corpus import SPLITS
    from data_prep.prepared import write_prepared
    from data_prep.storage import check_vacant

    check_vacant(out)
    with opened(source, out) as loaded:
        sizes = ", ".join(f"{len(loaded.split(name)):,} {name}" for name in SPLITS)
        print(f"Wrote {write_prepared(loaded, out)}: {sizes} documents and {len(loaded.labels):,} labels.")


@app.command()
@takes_corpus
def train(
    model: Annotated[
        str,
        Argument(metavar="MODEL", help="Such as evidence, caml or discnet-re; or your own FILE.py:CLASS."),
    ],
    source: "Source",
    out: Annotated[Path, Option(metavar="RUN", help="A new folder for the run.")],
    seed: Annotated[int, Option(metavar="N")] = 0,
    changes: Changes = None,
    device: Device = None,
) -> None:
    """Train one model and store the run. Prints dev scores; test scores are in run.json."""
    from data_prep.storage import check_vacant, write_json
    from lib.analysis.exports import compute_exports, without_headings
    from lib.recipes import settings_for
    from lib.runs import train_run

    chosen = {"seed": seed, **parse_changes(changes)}
    check_vacant(out)
    with opened(source, out) as loaded:
        settings = settings_for(model, loaded, chosen)
        tell_device()
        run = train_run(loaded, settings, out)
        exported = compute_exports(run, loaded)
        write_json(out / "exports.json", exported if loaded.quotable else without_headings(exported))
    cut = sum(run.record["truncated"].values())
    tell(f"{cut:,} of {len(loaded.documents):,} notes were cut at {run.settings.max_tokens:,} tokens.")
    print(
        f"Trained {model} on {loaded.name}, {run.settings.recipe} recipe, in {run.record['seconds']:.0f} s: {out}"
    )
    if run.denied_findings.cases:
        tell(
            f"{run.denied_findings} The scores below follow the coders, but `predict` assigns no denied code."
        )
    print("Dev scores:")
    shown = ("map", "precision_at_8", "micro_f1", "macro_f1_harmonic_present", "micro_auc")
    print_scores({name: run.metrics["dev"][name] for name in shown})
    if run.warning:
        tell(f"Warning: {run.warning}")


@app.command()
@takes_corpus
def study(
    source: "Source",
    table: Annotated[
        list[str] | None, Option(metavar="NAME", help="Such as discnet-3. Repeatable; all by default.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", min=1, help="Seeds for each row.")] = 5,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and project their time.")] = False,
    verify: Annotated[bool, Option("--verify", help="Retrain a few finished runs and compare.")] = False,
    jobs: Annotated[
        int, Option(metavar="N", min=1, help="Runs at once, on this machine's cores or GPUs.")
    ] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Dask cluster.")] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this model's rows, or add your FILE.py:CLASS. Repeatable."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For CSV and LaTeX; _build/study/CORPUS by default.")
    ] = None,
    changes: Changes = None,
    device: Device = None,
) -> None:
    """Train the runs of the papers' tables and write the tables. Finished runs are skipped."""
    from lib.study import command
    from lib.study.complete import stored_for
    from lib.study.plan import Study

    if (scheduler and jobs > 1) or (dry_run and verify):
        raise UserError("Give either --jobs or --scheduler, and either --dry-run or --verify.")
    if "seed" in (overrides := parse_changes(changes)):
        raise UserError("A study's seeds are set by --seeds.")
    with opened(source, out) as loaded:
        loaded.check_trainable()
        # With whole paths, because workers may start in another folder.
        models = [str(Path(name).expanduser().absolute()) if ".py" in name else name for name in model or ()]
        planned = Study(source, seeds, overrides, models)
        names = planned.table_names(table or ())
        if not scheduler:
            tell_device()
        if dry_run:
            command.dry_run(planned.tasks(names))
        elif verify:
            stored = () if overrides or source.split else stored_for(source.corpus, table or (), model or ())
            command.verify(planned.tasks(names), stored)
        else:
            folder = out or Path(
                "_build/study",
                Path(source.corpus).stem if loaded.kind == "own" else source.corpus.replace(":", "-"),
            )
            command.train_and_report(planned, names, folder, jobs, scheduler, tell)


@app.command()
def predict(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder from `icdbook train`.")],
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Text files, folders, tables, or - for standard input.")
    ],
    as_json: Json = False,
    top: Annotated[
        int | None,
        Option(metavar="K", min=1, help="List K codes; by default the assigned, and at least ten."),
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a new web page with highlights.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="FILE.py:CLASS", help="For a run of your own model, its code.")
    ] = None,
    as_coded: Annotated[
        bool, Option("--as-coded", help="Assign all above the threshold, even what a note denies.")
    ] = False,
    text_column: TextColumn = None,
    columns: Columns = None,
    device: Device = None,
) -> None:
    """Code new notes with a stored run, and show the evidence."""
    from data_prep.readers.new_notes import read_new_notes
    from data_prep.storage import check_new_file, write_whole
    from lib import predict as coding
    from lib.privacy import errors_withheld
    from lib.runs import Run

    if html:
        check_new_file(html)
    with errors_withheld(allowed=False):
        stored, notes = Run(run, model), read_new_notes(paths, text_column, columns)
        tell_device()
        predictions = coding.predict(stored, notes, top, as_coded)
        if not as_coded and (notice := coding.rules_notice(stored)):
            tell(notice)
        if stored.warning:
            tell(f"Warning: {stored.warning}")
        if limited := sum(prediction["notice"] != stored.warning for prediction in predictions):
            tell(
                "Notes that were empty, cut, mostly unknown to the model, or have more assigned codes than are "
                f"listed: {limited:,}. Each has a notice."
            )
        if html or not as_json:
            from lib.book import predictions as views
        if html:
            write_whole(html, views.as_page(predictions, notes).encode())
        print(json.dumps(predictions) if as_json else views.as_text(predictions, notes))


@app.command()
@takes_corpus
def report(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder from `icdbook train`.")],
    source: "Source",
    html: Annotated[Path, Option(metavar="FILE", help="A new web page to write.")],
    on: Annotated[str, Option(metavar="dev|test", help="Use dev while you are still choosing.")] = "dev",
    show_text: ShowText = False,
) -> None:
    """Write one page about a run: its scores beside two baselines, and where it goes wrong."""
    from data_prep.storage import check_new_file, write_whole
    from lib.book.report import report_page
    from lib.runs import Run

    check_new_file(html)
    stored = Run(run)
    with opened(source, html) as loaded:
        write_whole(html, report_page(stored, loaded, on, show_text).encode(), private=not loaded.quotable)
    print(f"The report is at {html}")


@app.command()
def evaluate(
    gold: Annotated[Path, Argument(metavar="GOLD", help="Rows of document and code.")],
    predicted: Annotated[
        Path, Argument(metavar="PREDICTED", help="The same, with a score or with the best code first.")
    ],
    valid_codes: Annotated[
        Path | None, Option(metavar="FILE", help="Drop predictions that are not in this list.")
    ] = None,
    system: Annotated[
        str | None, Option(metavar="other", help="Match codes only as they are written.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score predictions as the CodiEsp and Cantemist shared tasks do."""
    from lib import evaluate as scoring

    scores, notices = scoring.evaluate(gold, predicted, valid_codes, system)
    for notice in notices:
        tell(notice)
    if as_json:
        print(json.dumps(scores, indent=1))
    else:
        print_scores(scores)


@app.command()
@takes_corpus
def compare(
    source: "Source",
    candidates: Annotated[
        list[str], Argument(metavar="A B...", help="Runs, folders of runs, files of scores, or stored:MODEL.")
    ],
    metric: Annotated[str, Option(metavar="NAME", help="Such as map, micro_f1 or precision_at_8.")] = "map",
    on: Annotated[str, Option(metavar="dev|test", help="Use dev while you are still choosing.")] = "test",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write CSV, LaTeX and a figure here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give each model's difference from the first, with a paired 95% interval."""
    from lib.study.compare import compare as compare_all

    with opened(source, out) as loaded:
        found = compare_all(loaded, candidates, metric, on)
    if out:
        found.write(out, loaded.private)
    if as_json:
        tell(found.caption)
        rows = found.rows.drop(columns="seeds").reset_index().to_dict("records")
        print(json.dumps({"metric": metric, "rows": rows}, indent=1))
    else:
        print(f"{found.caption}\n\n{found.layout().to_string()}")


@app.command()
@takes_corpus
def audit(
    source: "Source",
    review: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .csv or .xlsx to check, or read it back.")
    ] = None,
    code: Annotated[str | None, Option(help="Rank likely miscodings of this code instead.")] = None,
    as_json: Json = False,
) -> None:
    """Compare what the notes say about smoking with how they were coded."""
    from lib.analysis.audit.command import queue_report, smoking_report

    if review and code:
        raise UserError("--review is for the smoking audit, so it does not go with --code.")
    with opened(replace(source, needs_codes=bool(code or review)), review) as loaded:
        content, text = queue_report(loaded, code) if code else smoking_report(loaded, review)
    print(json.dumps(content) if as_json else text)


@app.command()
def bench(
    only: Annotated[str, Option(metavar="TEXT", help="Run only the cases with this in their name.")] = "",
    avx2: Annotated[bool, Option("--avx2", help="Use only the instructions that most laptops have.")] = False,
    as_json: Json = False,
    device: Device = None,
) -> None:
    """Measure speed and memory side by side with the baselines. Takes a quarter of an hour and 8 GB."""
    from lib.bench.cases import run_benchmark

    tell_device()
    rows = run_benchmark(only, avx2, tell)
    if as_json:
        print(json.dumps(list(rows), indent=1))
        return
    for row in rows:
        ratios = f"{row['speed_ratio']:.2f} times the speed and {row['memory_ratio']:.2f} of the memory"
        print(f"{row['case']}, {row['instructions']}: {ratios} of {row['baseline']}", flush=True)


def main() -> None:
    # Huge pages spare large tensors most of their page faults. torch reads this when it is imported.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or type(error).__name__}: {error.filename or 'a file'}")
