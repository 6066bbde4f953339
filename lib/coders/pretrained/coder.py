"""Feeding a network an encoder's pieces, and giving its attention back by word."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from data_prep.corpus import Corpus
from data_prep.progress import progress
from data_prep.storage import cached, digest
from data_prep.text.preprocessor import EncodedNote
from lib.coders.base import Encoded, TokenWeights, Weights
from lib.coders.neural import NeuralCoder
from lib.coders.pretrained.encoder import Encoder
from lib.coders.pretrained.hub import default_encoder, find_encoder
from lib.coders.pretrained.pieces import Cutter, PiecedNote
from lib.coders.pretrained.states import BYTES_IN_MEMORY, Frozen, Store
from lib.nn.inputs import LabelSpace
from lib.nn.layers import masked
from lib.nn.segments import Segments
from lib.training.hardware import best_device

TITLES_AT_ONCE = 128


class PretrainedCoder(NeuralCoder):
    @staticmethod
    def settled(corpus: Corpus, settings: Any) -> Any:
        files = find_encoder(settings.pretrained or default_encoder(corpus.language), settings.revision)
        return settings.changed({"pretrained": files.name, "revision": files.revision})

    @cached_property
    def encoder(self) -> Encoder:
        files = find_encoder(self.settings.pretrained, self.settings.revision)
        return Encoder(files, self.settings.segment).to(best_device())

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(self.encoder.tokeniser, self.settings)

    def encode(self, texts: Iterable[str]) -> list[EncodedNote]:
        return [
            self.cutter.note(text, self.preprocessor.encode(text, self.settings.max_tokens))
            for text in progress(texts, "Pieces")
        ]

    def network_inputs(self, notes: Encoded) -> Encoded:
        return [cast(PiecedNote, note).as_pieces() for note in notes]

    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        for place, weights in super().token_weights(notes, columns):
            yield place, cast(PiecedNote, notes[place]).by_word(weights)

    def _segments(self, store: Store) -> Segments:
        settings = self.settings
        encode = Frozen(self.encoder, settings.revision, store) if settings.frozen else self.encoder
        return Segments(encode, settings.segment, self.encoder.width)

    def starting_vectors(self, corpus: Corpus) -> Segments:
        return self._segments(Store.shared())

    def stored_vectors(self, weights: Weights) -> Segments:
        """States can be turned back into text, so those of the notes that a user codes are never written to disk."""
        return self._segments(Store(BYTES_IN_MEMORY))

    def fits_vocabulary(self) -> bool:
        return True  # The revision fixes the encoder's vocabulary, and the network reads no other.

    def graphs(self, labels: LabelSpace, targets: csr_array) -> Mapping[str, np.ndarray]:
        key = digest(self.settings.revision, self.settings.segment, self.labels.titles)
        folder = cached("titles", key, lambda draft: np.save(draft / "titles.npy", self._title_vectors()))
        return {**super().graphs(labels, targets), "titles": np.load(folder / "titles.npy")}

    @torch.no_grad()
    def _title_vectors(self) -> np.ndarray:
        """(L, d): the mean state of each title, scaled to length 1."""
        titles = [torch.tensor(self.cutter.title(title)) for title in self.labels.titles]
        lengths = np.array(list(map(len, titles)))
        vectors = np.empty((len(titles), self.encoder.width), np.float32)
        batches = np.array_split(np.argsort(lengths, kind="stable"), -(-len(titles) // TITLES_AT_ONCE))
        for batch in progress(batches, "Titles"):
            pieces = pad_sequence([titles[place] for place in batch], batch_first=True).to(best_device())
            states = masked(self.encoder(pieces, lengths[batch]), lengths[batch])
            vectors[batch] = functional.normalize(states.sum(dim=1)).cpu().numpy()
        return vectors
