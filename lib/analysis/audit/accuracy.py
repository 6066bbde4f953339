"""The smoking reader on real sentences that its rules were not written from.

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
SAMPLE = 100
# Wider than the reader's own patterns, so that the sample holds other senses of the words too.
CANDIDATES = {
    "en": r"smok|tobacco|cigar|nicotine|\bppd\b|pack",
    "es": r"fum[aoóe]|taba[cq]|cigarr|paquetes?\W+a[ñn]o|nicotin",
}


def _texts(language: str) -> Iterable[str]:
    if language == "es":
        return [
            *load_corpus("codiesp-d").fitting_texts,
            *(document.text for document in load_corpus("cantemist").split("train")),
        ]
    files = (f"Main-Dataset/MTS-Dialog-{part}.csv" for part in PARTS)
    tables = (pd.read_csv(Download(f"mts-dialog/{file}", f"{MTS_DIALOG}/{file}").fetch()) for file in files)
    return [text for table in tables for text in table["section_text"]]


def held_out_sentences(language: str) -> dict[str, str]:
    """The 100 candidate sentences with the lowest hashes, by hash."""
    sentences = (
        " ".join(sentence.split())
        for text in _texts(language)
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-ZÁÉÍÓÚ])|\n", text)
    )
    found = (sentence for sentence in sentences if re.search(CANDIDATES[language], sentence, re.IGNORECASE))
    return dict(
        sorted({hashlib.sha256(sentence.encode()).hexdigest()[:16]: sentence for sentence in found}.items())[
            :SAMPLE
        ]
    )


def measure() -> dict[str, dict[str, float]]:
    labels = pd.read_csv(stored_result("smoking-labels.csv"), dtype=str, index_col="sha256")["model_label"]
    right = {
        language: sum(
            read_smoking(text, language).status == labels[key]
            for key, text in held_out_sentences(language).items()
        )
        for language in CANDIDATES
    }
    return {language: wilson(count, SAMPLE)._asdict() for language, count in right.items()}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
