"""The options that several commands share. Like the commands, they import little until they are used."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from data_prep.errors import UserError

Json = Annotated[bool, Option("--json", help="Write only JSON to standard output.")]
ShowText = Annotated[bool, Option("--show-text", help="Quote MIMIC, MEDLINE or your own notes.")]
TextColumn = Annotated[
    str | None, Option(metavar="NAME", help="A table's column of notes, if it is not `text`.")
]
Columns = Annotated[
    str | None, Option(metavar="OURS=YOURS,...", help="Your names of other columns, such as doc_id=visit.")
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]


def parse_changes(changes: list[str] | None) -> dict[str, object]:
    if malformed := [change for change in changes or () if "=" not in change]:
        raise UserError(f"--set takes KEY=VALUE, not '{malformed[0]}'.")
    return {
        key.strip(): value.strip() for key, _, value in (change.partition("=") for change in changes or ())
    }


def choose_device(name: str | None) -> None:
    """Through the environment, which the notebooks and the study's processes inherit."""
    if name:
        os.environ["ICDBOOK_DEVICE"] = name


Device = Annotated[
    str | None,
    Option(
        metavar="auto|cpu|cuda",
        callback=choose_device,
        help="By default the GPU, if there is one that works.",
    ),
]

CORPUS = Annotated[
    str, Argument(metavar="CORPUS", help="A corpus's name, a table of your notes, or a brat folder.")
]


def _text_option(metavar: str, about: str) -> Any:
    return Annotated[str | None, Option(metavar=metavar, help=about)]


CORPUS_OPTIONS = {
    "data": _text_option("DIR", "The folder that holds your MIMIC download."),
    "split": _text_option("given|patient", "Keep the given split, or split by patient."),
    "system": _text_option(
        "icd9|icd10|other", "The code system of your own notes; icd9-dx if all are diagnoses."
    ),
    "titles": _text_option(
        "FILE", "A table of their codes, with the columns code, title and perhaps parent."
    ),
    "language": _text_option("CODE", "Their language, such as en (the default), es or ru."),
    "text_column": TextColumn,
    "codes_column": _text_option(
        "NAME", "Its column of codes, if it is not `codes`. Commas separate several."
    ),
    "columns": Columns,
}


def takes_corpus(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the argument CORPUS and all its options. The command gets them together, as `source`."""
    parameters = [
        parameter.replace(annotation=CORPUS) if parameter.name == "source" else parameter
        for parameter in inspect.signature(command).parameters.values()
    ]
    for name, option in CORPUS_OPTIONS.items():
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        )

    @wraps(command)
    def with_source(source: str, **arguments: Any) -> None:
        from data_prep.corpora import is_named
        from lib.study.tasks import Source

        options = {name: arguments.pop(name) for name in CORPUS_OPTIONS}
        # With whole paths, because notebooks and workers may start in another folder.
        options |= {name: _whole(options[name]) for name in ("data", "titles") if options[name]}
        is_path = not is_named(source) and Path(source).expanduser().exists()
        command(source=Source(_whole(source) if is_path else source, **options), **arguments)

    # Typer reads a command's options from these two.
    with_source.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_source.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_source


def _whole(path: str) -> str:
    return str(Path(path).expanduser().resolve())
