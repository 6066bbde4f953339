"""The smoking reader on real notes that its rules were not written from.

Run it with `python -m lib.analysis.audit.accuracy`.
"""

import hashlib
import json
import re
from collections.abc import Iterable

import pandas as pd

from data_prep.corpora import load_corpus
from data_prep.downloads import Download
from lib.analysis.audit.estimates import wilson
from lib.analysis.audit.smoking import read_smoking
from lib.sources import stored_result

MTS_DIALOG = "https://raw.githubusercontent.com/abachaa/MTS-Dialog/3ff0801933608d6f570468c13125125fb5cabdea"
PARTS = ("TrainingSet", "ValidationSet", "TestSet-1-MEDIQA-Chat-2023", "TestSet-2-MEDIQA-Sum-2023")
ENGLISH_SENTENCES, SPANISH_NOTES = 100, 200
# Wider than the reader's own patterns, so that the sample holds other senses of the words too.
CANDIDATES = {
    "en": re.compile(r"smok|tobacco|cigar|nicotine|\bppd\b|pack", re.IGNORECASE),
    "es": re.compile(r"fum[aoóe]|taba[cq]|cigarr|paquetes?\W+a[ñn]o|nicotin", re.IGNORECASE),
}


def _by_hash(texts: Iterable[str], language: str) -> dict[str, str]:
    """Those that may speak of smoking, lowest hash first."""
    candidates = filter(CANDIDATES[language].search, texts)
    return dict(sorted((hashlib.sha256(text.encode()).hexdigest()[:16], text) for text in candidates))


def sentences(text: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in re.split(r"(?<=[.!?])\s+(?=[A-ZÁÉÍÓÚ])|\n", text)]


def english_notes() -> list[str]:
    files = (f"Main-Dataset/MTS-Dialog-{part}.csv" for part in PARTS)
    tables = (pd.read_csv(Download(f"mts-dialog/{file}", f"{MTS_DIALOG}/{file}").fetch()) for file in files)
    return [text for table in tables for text in table["section_text"]]


def held_out_notes(language: str) -> dict[str, str]:
    """By hash. Short English notes repeat each other, so a note is held out if any of its sentences is."""
    if language == "es":
        return dict(list(_by_hash(load_corpus("cantemist").background, "es").items())[:SPANISH_NOTES])
    notes = english_notes()
    candidates = _by_hash((sentence for note in notes for sentence in sentences(note)), "en")
    held_out = set(list(candidates.values())[:ENGLISH_SENTENCES])
    return _by_hash((note for note in notes if held_out.intersection(sentences(note))), "en")


def measure() -> dict[str, dict[str, float]]:
    labels = pd.read_csv(stored_result("smoking-labels.csv"), dtype=str, index_col="sha256")["model_label"]
    shares = {}
    for language in CANDIDATES:
        notes = held_out_notes(language)
        right = sum(read_smoking(text, language).status == labels[key] for key, text in notes.items())
        shares[language] = wilson(right, len(notes))._asdict()
    return shares


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
