"""Cutting text into an encoder's pieces, and knowing which word of the note each piece came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from data_prep.text.preprocessor import EncodedNote
from lib.models.pretrained import PretrainedSettings

NO_WORD = -1


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PiecedNote(EncodedNote):
    """A note's words, as users see them, and its P pieces, as the network does.

    Attributes:
        pieces: (P,) ids in the encoder's vocabulary, with its start and end markers.
        word_of_piece: (P,) places among the words. A marker has `NO_WORD`.
    """

    pieces: np.ndarray
    word_of_piece: np.ndarray

    def as_pieces(self) -> EncodedNote:
        nothing, opens = np.broadcast_to(0, (len(self.pieces), 2)), np.arange(len(self.pieces)) == 0
        return EncodedNote(self.pieces, nothing, nothing[:, 0], opens)

    def by_word(self, weights: np.ndarray) -> np.ndarray:
        """From (..., P) weights of the pieces to (..., N) weights of the words: each has the sum of its pieces'."""
        sums = np.zeros((len(self.words) + 1, *weights.shape[:-1]), weights.dtype)
        np.add.at(sums, self.word_of_piece, np.moveaxis(weights, -1, 0))
        return np.moveaxis(sums[:NO_WORD], 0, -1)


class Cutter:
    def __init__(self, tokeniser: Any, settings: PretrainedSettings) -> None:
        self.tokeniser, self.settings = tokeniser, settings
        marked = tokeniser("a", return_special_tokens_mask=True)
        text = np.flatnonzero(np.array(marked["special_tokens_mask"]) == 0)
        self.start, self.end = marked["input_ids"][: text[0]], marked["input_ids"][text[-1] + 1 :]
        self.markers = len(self.start) + len(self.end)

    def _cut(self, text: str) -> tuple[list[int], np.ndarray]:
        """The pieces, and where each one ends. In a note, `[SEP]` is text and not a marker."""
        found = self.tokeniser(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )
        return found["input_ids"], np.array([end for _, end in found["offset_mapping"]], int)

    def title(self, title: str) -> list[int]:
        return self.start + self._cut(title)[0][: self.settings.segment - self.markers] + self.end

    def note(self, text: str, note: EncodedNote) -> PiecedNote:
        """With at most `max_tokens` pieces beside the markers, and without the words that lie past them."""
        text, starts = text[: note.spans[-1, 1]], note.spans[:, 0]
        if self.settings.tokens == "plain":  # As published: in lower case, without numbers or punctuation.
            words = [text[start:end].lower() for start, end in note.spans.tolist()]
            text, starts = " ".join(words), np.cumsum([0, *(len(word) + 1 for word in words[:-1])])
        pieces, ends = self._cut(text)
        word_of_piece = (np.searchsorted(starts, ends) - 1).clip(min=0).tolist()
        if not pieces:
            pieces, word_of_piece = [self.tokeniser.unk_token_id or 0], [0]
        most = self.settings.max_tokens
        kept = word_of_piece[most - 1] + 1 if len(pieces) > most else len(starts)
        return PiecedNote(
            note.words[:kept],
            note.spans[:kept],
            note.sections[:kept],
            note.opens_sentence[:kept],
            truncated=note.truncated or len(pieces) > most,
            pieces=self._marked(pieces[:most], self.start, self.end),
            word_of_piece=self._marked(
                word_of_piece[:most], [NO_WORD] * len(self.start), [NO_WORD] * len(self.end)
            ),
        )

    def _marked(self, items: list[int], start: list[int], end: list[int]) -> np.ndarray:
        size = self.settings.segment - self.markers if self.settings.markers == "segment" else len(items)
        marked = []
        for first in range(0, len(items), size):
            marked += start + items[first : first + size] + end
        return np.array(marked, np.int32)
