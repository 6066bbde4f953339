"""Raw MIMIC files to token ids, on simulated files of the real size: `python -m lib.bench.scale SETTING [SHARE]`."""

import csv
import gzip
import json
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_prep.codes import Icd9
from data_prep.corpora import load_corpus
from data_prep.readers.mimic import SETTINGS
from data_prep.text.preprocessor import Preprocessor
from lib.bench.cases import measure
from lib.bench.workloads import mimic_shaped_corpus
from lib.recipes import settings_for

# The simulator knows few words, so each note gains some from this many, as a real ward's would.
RARE_WORDS, RARE_WORDS_IN_A_NOTE = 150_000, 40
OTHER_NOTE_CHARACTERS = 1_600


class FileSizes(NamedTuple):
    """Admissions with codes of the setting, and all rows of the notes table."""

    admissions: int
    rows: int


SIZES = {"mimic3": FileSizes(52_722, 2_083_180), "mimic4-icd9": FileSizes(209_359, 331_794)}


def write_files(folder: Path, name: str, size: FileSizes) -> None:
    release, pool, generator = (
        SETTINGS[name].release,
        mimic_shaped_corpus().documents,
        np.random.default_rng(0),
    )
    words = np.array(
        ["".join(letters) for letters in generator.choice(list("abcdefghilmnoprstu"), (RARE_WORDS, 8))]
    )
    system = Icd9()
    with ExitStack() as stack:

        def table(name: str, *header: str) -> Any:
            writer = csv.writer(
                stack.enter_context(gzip.open(folder / f"{name}.csv.gz", "wt", 1, "utf-8", newline=""))
            )
            writer.writerow(header)
            return writer

        notes = table(release.notes.name, "subject_id", "hadm_id", "category", "text")
        diagnoses, procedures = (
            table(source.name, "hadm_id", release.code_column, "icd_version")
            for source in (release.diagnoses, release.procedures)
        )
        for row in range(size.rows):
            document = pool[row % len(pool)]
            if (
                row * size.admissions % size.rows >= size.admissions
            ):  # Not a summary, or coded in another system.
                text = document.text[:OTHER_NOTE_CHARACTERS] if release.summaries else document.text
                notes.writerow((row, row, "Nursing", text))
                continue
            document = pool[generator.integers(len(pool))]
            rare = words[(RARE_WORDS ** generator.random(RARE_WORDS_IN_A_NOTE)).astype(int) - 1]
            notes.writerow((row, row, "Discharge summary", document.text + " ".join(rare)))
            for code in document.codes:
                (procedures if system.kind(code) == "procedure" else diagnoses).writerow(
                    (row, code.replace(".", ""), 9)
                )


def raw_to_ids(name: str, folder: str) -> dict[str, float]:
    """DiscNet's preprocessing, which is the slower of the two, with nothing cached."""
    start, settings = time.perf_counter(), settings_for("discnet-re", "paper")
    corpus = load_corpus(name, folder, "patient")
    read = time.perf_counter() - start
    preprocessor = Preprocessor.fit(corpus, settings)
    notes = [preprocessor.encode(document.text, settings.max_tokens) for document in corpus.documents]
    seconds = time.perf_counter() - start
    words = sum(len(document.text.split()) for document in corpus.documents)
    return {"documents": len(notes), "words": words, "reading_seconds": read, "seconds": seconds}


if __name__ == "__main__":
    setting, share = sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 1.0
    scaled = FileSizes(*(round(share * size) for size in SIZES[setting]))
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), setting, scaled)
        figures = measure({"task": "files", "name": setting, "folder": scratch})
    print(json.dumps({"setting": setting, "rows": scaled.rows, **figures}))
