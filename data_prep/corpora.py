"""Any corpus by name."""

from dataclasses import replace
from pathlib import Path

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from data_prep.prepared import FILE_NAME, prepared_about, prepared_system, unpacked
from data_prep.readers import mimic
from data_prep.readers.brat import read_brat
from data_prep.readers.cantemist import read_cantemist
from data_prep.readers.codiesp import TRACKS, read_codiesp
from data_prep.readers.medline import read_medline
from data_prep.readers.options import FileOptions
from data_prep.readers.own_notes import read_own_notes
from data_prep.simulator.files import read_simulated
from data_prep.splits import FOLDS, leak_notices, split_by_patient, split_for_fold
from data_prep.text.languages import checked_language

NAMES = ("simulated", *TRACKS, "cantemist", "medline", *mimic.SETTINGS)


def is_named(name: str) -> bool:
    return name in NAMES or name.partition(":")[0] in ("simulated", "medline", "cantemist", *TRACKS)


def load_corpus(
    name: str | Path = "simulated",
    data: str | Path | None = None,
    split: str | None = None,
    system: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
    codes_column: str | None = None,
    titles: str | Path | None = None,
    columns: str | None = None,
    needs_codes: bool = True,
) -> Corpus:
    """Read a corpus.

    Args:
        name: One of `NAMES`, the simulator with dials (`simulated:history=0`), a part of MEDLINE
            (`medline:train=500`), one of ten folds of CodiEsp or Cantemist (`cantemist:fold=0`), a table of your
            own notes, or a folder of them in brat's format.
        data: The folder that holds a MIMIC download.
        split: `given` (the default) keeps the published or the file's own split; `patient` makes a new one.
        system: A file's code system: `icd9`, `icd9-dx` (diagnoses only), `icd10`, or `other` to take its codes as they
            are written. By default the codes must show it.
        language: A file's language, such as `es` or `ru`. English by default.
        text_column: A file's column of notes, if it is not called `text`.
        codes_column: Its column of codes, if it is not called `codes`. Separate several names with commas.
        titles: A table with the columns `code` and `title`, and perhaps `parent`.
        columns: Your names of any other columns, such as `patient_id=mrn,title=term`.
        needs_codes: If not, a file may have none.
    """
    name = str(name)
    check_choice(split or "given", ("given", "patient"), "split")
    by_patient = split == "patient"
    named = is_named(name)
    if data and name not in mimic.SETTINGS:
        raise UserError("--data is only for MIMIC. To read open corpora from a folder, set ICDBOOK_DATA.")
    if named and (system or language or text_column or codes_column or titles or columns):
        raise UserError(
            "--system, --language, --titles and the names of columns are only for your own notes."
        )

    if not named:
        of_titles = str(titles) if titles else None
        options = FileOptions(
            system, language, text_column, codes_column, of_titles, columns, by_patient, needs_codes
        )
        corpus = _read_own(Path(name).expanduser(), options)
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
    whole, has_option, option = name.partition(":")
    folds = [f"fold={fold}" for fold in range(FOLDS)]
    if has_option and option not in folds:
        raise UserError(f"The one option of {whole} is fold=N, with N from 0 to {FOLDS - 1}.")
    corpus = read_cantemist() if whole == "cantemist" else read_codiesp(whole)
    if has_option:  # The background was only cleared of the published dev and test notes.
        documents = split_for_fold(corpus.documents, folds.index(option))
        return replace(corpus, name=name, documents=documents, background=())
    return corpus


def _read_own(path: Path, options: FileOptions) -> Corpus:
    if not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise UserError(f"There is no file {path}.")
        check_choice(str(path), NAMES, "corpus")
    if (path / FILE_NAME).is_file():
        path /= FILE_NAME
    about = prepared_about(path) if path.is_file() else {}
    language = checked_language(options.language or about.get("language", "en"))
    options = replace(options, system=options.system or about.get("system"), language=language)
    if path.is_dir():
        return read_brat(path, options)
    as_prepared = about and options.system == about["system"] and not (options.codes_column or options.titles)
    corpus = read_own_notes(path, options, prepared_system(about) if as_prepared else None)
    # The background was only cleared of the dev and test notes that the file had.
    return corpus if options.by_patient else replace(corpus, background=tuple(unpacked(about, "background")))
