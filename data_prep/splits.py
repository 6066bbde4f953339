"""Keeping training text apart from dev and test text."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from data_prep.corpus import Document

HELD_OUT_SHARE = 0.15
GROUPS, FOLDS = 20, 10
SHINGLE_WORDS = 8
COPIED_SHARE = 0.25


def _patient(document: Document) -> bytes:
    return document.patient_id.encode()


def _wording(document: Document) -> bytes:
    """Equal for two notes that differ only in case or spacing."""
    return hashlib.sha256(" ".join(document.text.lower().split()).encode()).digest()


def _dealt(documents: Sequence[Document], seed: int) -> np.ndarray:
    """For each document, its patient's place in a random order of all patients.

    Patients who share an identical note count as one, so that no text is on both sides of a split.
    The order of the documents makes no difference.
    """
    patients = {key: index for index, key in enumerate(sorted(set(map(_patient, documents))))}
    own = [patients[_patient(document)] for document in documents]
    first_with_text: dict[bytes, int] = {}
    twin = [
        first_with_text.setdefault(_wording(document), own[row]) for row, document in enumerate(documents)
    ]
    links = coo_array((np.ones(len(own)), (own, twin)), shape=(len(patients), len(patients)))
    count, group = connected_components(links, directed=False)
    return np.random.default_rng(seed).permutation(count)[group[own]]


def split_by_patient(documents: Sequence[Document], seed: int = 0) -> tuple[Document, ...]:
    """Give 70% of the patients to train, and 15% each to dev and test."""
    places = _dealt(documents, seed)
    count = len(set(places))
    held_out = max(1, round(HELD_OUT_SHARE * count)) if count >= 3 else 0
    names = ["dev"] * held_out + ["test"] * held_out + ["train"] * (count - 2 * held_out)
    return tuple(
        replace(document, split=names[place]) for document, place in zip(documents, places, strict=True)
    )


def split_for_fold(documents: Sequence[Document], fold: int) -> tuple[Document, ...]:
    """Cross-validation: one tenth of the patients is test, the next tenth is dev, and the rest is train."""
    names = {fold: "test", (fold + 1) % FOLDS: "dev"}
    return tuple(
        replace(document, split=names.get(place % FOLDS, "train"))
        for document, place in zip(documents, _dealt(documents, seed=0), strict=True)
    )


def patient_groups(patients: Sequence[str]) -> np.ndarray:
    """Each note's group, of up to 20. A patient's notes stay together, because they are alike."""
    distinct, places = np.unique(patients, return_inverse=True)
    return np.random.default_rng(0).permutation(len(distinct))[places] % GROUPS


def leak_notices(documents: Sequence[Document]) -> list[str]:
    """Say how many patients and texts stand in more than one split."""

    def shared(key: Callable[[Document], bytes]) -> int:
        splits = defaultdict(set)
        for document in documents:
            splits[key(document)].add(document.split)
        return sum(len(names) > 1 for names in splits.values())

    counts = {"Patients": shared(_patient), "Identical texts": shared(_wording)}
    return [
        f"{what} in more than one split: {count:,}. Scores will be too high; --split patient keeps them apart."
        for what, count in counts.items()
        if count
    ]


def without_copies(background: Iterable[str], documents: Sequence[Document]) -> tuple[str, ...]:
    """Drop background texts that repeat a dev or test note, even edited or under another name."""

    def shingles(text: str) -> set[int]:
        words = re.findall(r"\w+", text.lower())
        return set(map(hash, zip(*(words[shift:] for shift in range(SHINGLE_WORDS)), strict=False)))

    held_out = set().union(*(shingles(document.text) for document in documents if document.split != "train"))
    return tuple(
        text for text in background if len((own := shingles(text)) & held_out) < COPIED_SHARE * len(own)
    )
