"""What a corpus is like: its size, its hierarchy, its headings and its words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from data_prep.corpus import SPLITS, Corpus, Document
from data_prep.text.preprocessor import UNKNOWN, Preprocessor
from data_prep.text.vectors import with_length

LEVELS = ("Code", "Parent", "Grandparent", "Great-grandparent")


def split_statistics(corpus: Corpus) -> pd.DataFrame:
    """Falis's Table 1."""

    def row(documents: Sequence[Document]) -> dict[str, int]:
        codes = [code for document in documents for code in document.codes]
        patients = {document.patient_id for document in documents}
        return {
            "Documents": len(documents),
            "Patients": len(patients),
            "Assigned codes": len(codes),
            "Distinct codes": len(set(codes)),
        }

    parts = {name: row(corpus.split(name)) for name in SPLITS} | {"all": row(corpus.documents)}
    return pd.DataFrame(parts).T.rename_axis("Split")


def hierarchy_statistics(corpus: Corpus) -> pd.DataFrame:
    """How many nodes each level has, and how much training data a typical one gets."""
    lines = {code: corpus.system.lineage(code) for code in corpus.training_counts}
    rows = {
        name: {"Nodes": len(counts), "Median training notes": round(np.median(list(counts.values())))}
        for name, counts in zip(LEVELS, corpus.notes_by_node(lines), strict=True)
    }
    return pd.DataFrame(rows).T.rename_axis("Level")


def heading_coverage(counts: Counter[str]) -> np.ndarray:
    """The share of all heading uses that the commonest 1, 2, 3, ... headings make up."""
    return np.cumsum(sorted(counts.values(), reverse=True)) / counts.total()


def mapper_accuracy(preprocessor: Preprocessor, documents: Sequence[Document]) -> pd.Series:
    """How often the mapper recovers a known heading from the body alone, against always guessing one."""
    types = preprocessor.types
    sections = (section for document in documents for section in preprocessor.bodies(document.text))
    pairs = [
        (known, types.of_body(body)) for heading, body in sections if (known := types.of_heading(heading))
    ]
    truth, guessed = np.reshape(pairs, (-1, 2)).T
    scores = {"mapper": truth == guessed, "commonest": truth == 1}
    return pd.Series(
        {name: right.sum() / max(1, len(pairs)) for name, right in scores.items()} | {"sections": len(pairs)}
    )


def unknown_share(preprocessor: Preprocessor, texts: Sequence[str]) -> float:
    """The share of tokens that are outside the vocabulary."""
    ids = np.concatenate([preprocessor.word_ids(preprocessor.tokenise(text).words) for text in texts])
    return float((ids == UNKNOWN).sum() / max(1, len(ids)))


def nearest_words(vectors: np.ndarray, words: Sequence[str], word: int, count: int = 5) -> list[str]:
    """The words whose vectors have the highest cosine with one word's."""
    unit = with_length(vectors)
    ranked = np.argsort(-(unit @ unit[word]), kind="stable")
    return [words[other] for other in ranked[: count + 3] if other != word and other > UNKNOWN][:count]


def mean_cosine(vectors: np.ndarray) -> float:
    """The mean cosine over all pairs of words: the squared length of the mean unit vector."""
    unit = with_length(vectors[UNKNOWN + 1 :])
    return float(np.square(unit.mean(axis=0)).sum()) if len(unit) else 0.0
