"""What the benchmark runs on: a few batches that stand for a whole epoch."""

from collections import Counter
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from scipy.sparse import csr_array

from data_prep.corpus import Corpus
from data_prep.text.preprocessor import EncodedNote, preprocessor_for
from lib.coders.labels import Labels
from lib.coders.neural import NeuralCoder
from lib.models.base import Model
from lib.models.settings import ModelSettings
from lib.nn.inputs import LabelSpace
from lib.training.batches import quantile_batches

BATCHES = 4
MIMIC_LABELS, MIMIC_WORDS, MIMIC_MEDIAN_TOKENS, MIMIC_SIGMA = 8_929, 51_917, 1_375, 0.5


@dataclass(frozen=True)
class Workload:
    """Notes in order of length, so that consecutive ones make length-sorted batches."""

    labels: LabelSpace
    vocabulary: int
    section_types: int
    notes: list[EncodedNote]
    targets: csr_array


def real_workload(corpus: Corpus, settings: ModelSettings) -> Workload:
    labels, training = Labels.of(corpus), corpus.split("train")
    coder = NeuralCoder(settings, labels, preprocessor_for(corpus, settings), Model)
    notes = coder.encode([document.text for document in training])
    chosen = quantile_batches([len(note.words) for note in notes], settings.batch_size, BATCHES).ravel()
    sizes = len(coder.preprocessor.words), len(coder.preprocessor.types.headings)
    return Workload(
        coder.label_space(), *sizes, [notes[index] for index in chosen], labels.targets(training)[chosen]
    )


def mimic_shaped_corpus(admissions: int = 200) -> Corpus:
    """Simulated notes whose codes follow MIMIC-III's frequency curve."""
    from data_prep.corpora import load_corpus

    return load_corpus(f"simulated:admissions={admissions},words=1375,rare_codes={MIMIC_LABELS - 106}")


def mimic_workload(settings: ModelSettings) -> Workload:
    """MIMIC-III's number of labels, vocabulary size, and length and frequency curves, on simulated notes."""
    from data_prep.simulator.catalogue import MIMIC_NOTES, SMOKING_CODES, catalogue
    from data_prep.simulator.dials import Dials

    corpus = mimic_shaped_corpus()
    dials = Dials.parse(corpus.name.partition(":")[2])
    counts = Counter(
        {condition.code: round(condition.prevalence * MIMIC_NOTES) for condition in catalogue(dials)}
    )
    counts.update(dict.fromkeys(SMOKING_CODES.values(), 2_500))
    codes = sorted(counts)
    nodes = [list(level) for level in zip(*map(corpus.system.lineage, codes), strict=True)]
    level_counts = []
    for ids in nodes:
        totals: Counter[str] = Counter()
        for code, node in zip(codes, ids, strict=True):
            totals[node] += counts[code]
        level_counts.append([min(totals[node], MIMIC_NOTES - 1) for node in ids])
    labels = Labels(MIMIC_NOTES, list(map(corpus.system.title, codes)), nodes, level_counts)
    # MIMIC's notes use nearly every word of the titles, and 200 simulated ones would not.
    with_titles = replace(corpus, background=tuple(labels.titles) * settings.min_documents)
    coder = NeuralCoder(settings, labels, preprocessor_for(with_titles, settings), Model)

    lengths = [
        round(MIMIC_MEDIAN_TOKENS * np.exp(MIMIC_SIGMA * NormalDist().inv_cdf((batch + 0.5) / BATCHES)))
        for batch in range(BATCHES)
    ]
    documents = [
        replace(document, codes=tuple(code for code in document.codes if code in counts))
        for document in corpus.documents
    ]
    documents = documents[: BATCHES * settings.batch_size]
    notes = [
        coder.preprocessor.encode(document.text * 12, min(length, settings.max_tokens))
        for document, length in zip(documents, np.repeat(lengths, settings.batch_size), strict=True)
    ]
    return Workload(
        coder.label_space(), MIMIC_WORDS, settings.section_types, notes, labels.targets(documents)
    )


def grid_workload(settings: ModelSettings, tokens: int, codes: int) -> Workload:
    """One batch of random words and labels, at any size."""
    generator = np.random.default_rng(0)
    words = generator.integers(2, MIMIC_WORDS, (settings.batch_size, tokens))
    notes = [
        EncodedNote(note_words, np.empty(0), np.ones(tokens, int), np.arange(tokens) % 16 == 0)
        for note_words in words
    ]
    sizes = [codes // 7**level for level in range(4)]
    labels = LabelSpace(
        1_000,
        [generator.integers(1, 100, size) for size in sizes],
        [np.arange(size) % (size // 7) for size in sizes[:-1]],
        generator.integers(2, MIMIC_WORDS, (codes, 8)),
    )
    targets = csr_array(generator.random((len(notes), codes)) < 16 / codes, dtype=np.float32)
    return Workload(labels, MIMIC_WORDS, settings.section_types, notes, targets)
