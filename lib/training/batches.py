"""Grouping notes into padded batches."""

from collections.abc import Sequence

import numpy as np
import torch

from data_prep.text.preprocessor import EncodedNote
from lib.nn.inputs import STRIDE, Notes, rounded_up, to_device

BATCHES_IN_A_GROUP = 4
TOKENS_IN_A_SCORING_BATCH = 24_000
NOTES_IN_A_SCORING_BATCH = 16


def stratified_batches(
    lengths: np.ndarray, batch_size: int, generator: np.random.Generator
) -> list[np.ndarray]:
    """Falis 3.5: group notes by length, shuffle within each group, then shuffle the groups."""
    groups = _cut(np.argsort(lengths, kind="stable"), BATCHES_IN_A_GROUP * batch_size)
    shuffled = (generator.permutation(groups[index]) for index in generator.permutation(len(groups)))
    return [batch for group in shuffled for batch in _cut(group, batch_size)]


def _cut(items: np.ndarray, size: int) -> list[np.ndarray]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def scoring_batches(lengths: np.ndarray) -> list[np.ndarray]:
    """Longest first, and fewer notes at a time when they are long."""
    order, batches = np.argsort(-lengths, kind="stable"), []
    while len(order):
        size = np.clip(TOKENS_IN_A_SCORING_BATCH // lengths[order[0]], 1, NOTES_IN_A_SCORING_BATCH)
        batches.append(order[:size])
        order = order[size:]
    return batches


def quantile_batches(lengths: Sequence[int], size: int, count: int = 4) -> np.ndarray:
    """(count, size) places of length-sorted batches at evenly spaced quantiles. They stand for a whole epoch."""
    firsts = ((np.arange(count) + 0.5) / count * len(lengths) - size / 2).astype(int)
    return np.argsort(lengths, kind="stable").take(firsts[:, None] + np.arange(size), mode="clip")


def lengths_of(notes: Sequence[EncodedNote]) -> np.ndarray:
    return np.array([len(note.words) for note in notes], np.int64)


def collate(notes: Sequence[EncodedNote], device: torch.device) -> Notes:
    lengths = lengths_of(notes)
    openings = [np.flatnonzero(note.opens_sentence) for note in notes]
    counts = np.array(list(map(len, openings)))
    words, sections = np.zeros((2, len(notes), rounded_up(lengths.max(), STRIDE)), np.int64)
    sentences = np.zeros((len(notes), rounded_up(int(counts.max()), STRIDE), 2), np.int64)
    for row, (note, length, firsts) in enumerate(zip(notes, lengths, openings, strict=True)):
        words[row, :length], sections[row, :length] = note.words, note.sections
        sentences[row, : len(firsts)] = np.stack([firsts, np.append(firsts[1:], length) - 1], axis=1)
    return Notes(
        to_device(words, device), to_device(sections, device), lengths, to_device(sentences, device), counts
    )
