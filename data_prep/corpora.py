"""Any corpus by name."""

from dataclasses import replace
from pathlib import Path

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from data_prep.prepared import prepared_about
from data_prep.readers import mimic
from data_prep.readers.cantemist import read_cantemist
from data_prep.readers.codiesp import TRACKS, read_codiesp
from data_prep.readers.medline import read_medline
from data_prep.readers.own_notes import read_own_notes
from data_prep.simulator.files import read_simulated
from data_prep.splits import leak_notices, split_by_patient
from data_prep.text.tokens import LANGUAGES

NAMES = ("simulated", *TRACKS, "cantemist", "medline", *mimic.SETTINGS)


def is_named(name: str) -> bool:
    return name in NAMES or name.startswith(("simulated:", "medline:"))


def load_corpus(
    name: str | Path = "simulated",
    data: str | Path | None = None,
    split: str | None = None,
    system: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
    codes_column: str | None = None,
) -> Corpus:
    """Read a corpus.

    Args:
        name: One of `NAMES`, the simulator with dials (`simulated:history=0`), a part of MEDLINE
            (`medline:train=500`), or a file of your own notes.
        data: The folder that holds a MIMIC download.
        split: `given` (the default) keeps the published or the file's own split; `patient` makes a new one.
        system: A file's code system, `icd9`, `icd9-dx` (diagnoses only) or `icd10`. By default the codes must show it.
        language: A file's language. English by default.
        text_column: A file's column of notes, if it is not called `text`.
        codes_column: Its column of codes, if it is not called `codes`. Separate several names with commas.
    """
    name = str(name)
    check_choice(split or "given", ("given", "patient"), "split")
    by_patient = split == "patient"
    named = is_named(name)
    if data and name not in mimic.SETTINGS:
        raise UserError("--data is only for MIMIC. To read open corpora from a folder, set ICDBOOK_DATA.")
    if named and (system or language or text_column or codes_column):
        raise UserError(
            "--system, --language and the names of columns are only for a file of your own notes."
        )

    if not named:
        corpus = _read_file(Path(name).expanduser(), system, language, by_patient, text_column, codes_column)
    elif name in mimic.SETTINGS:
        if not data or not Path(data).expanduser().is_dir():
            raise UserError(f"{name} needs --data DIR, a folder that holds your own PhysioNet download.")
        corpus = mimic.read_mimic(name, Path(data).expanduser(), by_patient)
    elif name.startswith("simulated"):
        corpus = read_simulated(name)
    else:
        corpus = _read_open(name)
        if by_patient:  # The background was only cleared of the published dev and test notes.
            corpus = replace(corpus, documents=split_by_patient(corpus.documents), background=())
    return replace(corpus, notices=(*corpus.notices, *leak_notices(corpus.documents)))


def _read_open(name: str) -> Corpus:
    if name.startswith("medline"):
        return read_medline(name)
    return read_cantemist() if name == "cantemist" else read_codiesp(name)


def _read_file(
    path: Path,
    system: str | None,
    language: str | None,
    by_patient: bool,
    text_column: str | None,
    codes_column: str | None,
) -> Corpus:
    if not path.is_file():
        if path.suffix or path.exists():
            raise UserError(f"There is no file {path}.")
        check_choice(str(path), NAMES, "corpus")
    about = prepared_about(path)
    system, language = system or about.get("system"), language or about.get("language", "en")
    check_choice(language, LANGUAGES, "language")
    prepared = "format_version" in about and system == about["system"] and not codes_column
    return read_own_notes(path, system, language, by_patient, text_column, codes_column, prepared)
