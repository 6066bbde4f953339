"""CBOW word vectors from training and background text."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from data_prep.corpus import Corpus, content_hash
from data_prep.install_gensim import require_gensim
from data_prep.progress import progress
from data_prep.storage import cached, digest
from data_prep.text.preprocessor import UNKNOWN, VERSION, Preprocessor


@dataclass
class _Passes:
    """gensim reads the texts once to count and once per epoch. Ids take far less room than words."""

    texts: list[np.ndarray]
    words: np.ndarray
    bar: tqdm

    def __iter__(self) -> Iterator[list[str]]:
        for ids in self.texts:
            self.bar.update()
            yield self.words[ids].tolist()


def fit_vectors(corpus: Corpus, preprocessor: Preprocessor, width: int, epochs: int) -> np.ndarray:
    """(vocabulary, width) vectors. The rows for padding and for unknown words are zero."""
    require_gensim()
    from gensim.models import Word2Vec

    encoded = (preprocessor.word_ids(preprocessor.tokenise(text).words) for text in corpus.fitting_texts)
    texts = [ids[ids != UNKNOWN] for ids in progress(encoded, "Reading")]
    vectors = np.zeros((len(preprocessor.words), width), np.float32)
    if any(map(len, texts)):
        with progress(None, "Word vectors", len(texts) * (epochs + 1)) as bar:
            passes = _Passes(texts, np.array(preprocessor.words, object), bar)
            # One worker, because with more the result depends on how the threads are scheduled.
            model = Word2Vec(passes, vector_size=width, sg=0, min_count=1, epochs=epochs, workers=1, seed=0)
        vectors[preprocessor.word_ids(model.wv.index_to_key)] = model.wv.vectors
    return vectors


def vectors_for(corpus: Corpus, preprocessor: Preprocessor, width: int, epochs: int) -> np.ndarray:
    """The fitted vectors, from the cache if they are there."""

    def write(folder: Path) -> None:
        np.save(folder / "vectors.npy", fit_vectors(corpus, preprocessor, width, epochs))

    style = (preprocessor.settings.tokens, preprocessor.settings.lemmas, corpus.language)
    key = digest(VERSION, style, preprocessor.words, width, epochs, content_hash(corpus.fitting_texts))
    return np.load(cached("vectors", key, write) / "vectors.npy")


def with_length(vectors: np.ndarray, length: float = 1.0) -> np.ndarray:
    """Each row scaled to one length. A zero row stays zero."""
    return length * vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def starting_vectors(vectors: np.ndarray, norm: float, centre: bool) -> np.ndarray:
    """Word vectors of one length, centred first if asked. Padding and unknown stay zero."""
    known = vectors[UNKNOWN + 1 :]
    if centre and len(known):
        known = known - known.mean(axis=0)
    return np.concatenate([vectors[: UNKNOWN + 1], with_length(known, norm)])
