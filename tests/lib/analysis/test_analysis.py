import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, logit

from data_prep.codes import Icd9
from data_prep.corpus import Corpus, Document, Evidence
from data_prep.text.tokens import tokenizer
from lib.analysis import attention, clusters, errors, gates
from lib.analysis.corpus import heading_coverage, mean_cosine, split_statistics
from lib.analysis.exports import exports
from lib.analysis.revisions import fy2008_mapping, merged_scores, rescore
from lib.coders.base import Explanation
from lib.coders.labels import Labels
from lib.runs import cached_run
from tests.support import quick_settings, toy_network


def corpus_with(*code_sets):
    documents = (
        Document(str(place), "patient", "train", "text", codes) for place, codes in enumerate(code_sets)
    )
    return Corpus("toy", "own", "en", Icd9(), tuple(documents))


def test_corpus_statistics_by_hand():
    assert list(split_statistics(corpus_with(("1", "2"), ("2",))).loc["train"]) == [2, 1, 3, 2]
    assert list(heading_coverage(Counter(a=1, b=3))) == [0.75, 1]
    assert mean_cosine(np.array([[0, 0], [0, 0], [2, 0], [0, 3]])) == pytest.approx(0.5)


def test_gate_norms_are_those_that_the_penalty_rewards():
    network = toy_network("discnet-re", gate_penalty=1, tau=2)
    norms, rewards = gates.gate_norms(network), network.code_vectors(network.all_codes)[2]
    penalty = -network.settings.gate_penalty * rewards.mean()
    assert -penalty.item() == pytest.approx(np.mean(network.reconciled.rarity.numpy() * norms**2) / 6)
    np.testing.assert_allclose(gates.gate_norms(toy_network("discnet-re", gate="open")), np.sqrt(6))
    assert gates.gate_norms(toy_network("caml")) is None


def test_gates_that_open_with_rarity_give_a_rising_curve():
    counts = np.random.default_rng(0).permutation(100)
    assert gates.rarity_correlation(-counts, counts) == pytest.approx(1)
    means = gates.by_training_notes([[9, *[4] * 2, *[1] * 10, 3]], [0, 1, 1, *[8] * 10, 900])[0]
    assert means.to_dict() == pytest.approx({1: 4, 8: 13 / 11})


def test_purity_tells_clustered_vectors_from_its_controls():
    codes = tuple(f"{family}.{child}" for family in range(420, 428) for child in range(4))
    labels, generator = (
        Labels.of(corpus_with((*codes, "486"), (*codes, "486", "420.9"))),
        np.random.default_rng(0),
    )
    noise = generator.normal(size=(len(labels.codes), 80))
    trained = 30 * np.eye(80)[[int(code[:3]) - 420 for code in labels.codes]] + noise
    found = clusters.clustering(labels, trained, noise)
    assert found["codes"] == list(codes) and found["purity"] == 1
    assert found["shuffled"] == pytest.approx(3 / 31, abs=0.02) and found["untrained"] < 0.3
    assert {key: np.shape(points) for key, points in found["tsne"].items()} == {"5": (32, 2), "16": (32, 2)}
    assert clusters.clustering(Labels.of(corpus_with(("486",))), noise, noise) is None


class Lookout:
    """Attends to one word, and is sure of its code exactly when that word is there."""

    settings = SimpleNamespace(levels=1)
    labels = SimpleNamespace(codes=["486"], column={"486": 0}, titles=["Pneumonia, organism unspecified"])
    preprocessor = SimpleNamespace(tokenise=tokenizer("plain", "en", False))

    def scores(self, texts):
        return np.array([[9.0 if "PNA" in text else -9.0] for text in texts])

    def explain_all(self, texts, codes):
        return list(map(self.explain, texts, codes))

    def explain(self, text, codes):
        words, spans, _ = self.preprocessor.tokenise(text)
        weights = np.where(np.array(words) == "pna", 0.8, 0.2 / (len(words) - 1))
        return Explanation(spans, np.tile(weights, (1, len(codes), 1)))


def test_attention_measures_by_hand():
    text = "History:\npneumonia " + "word " * 96 + "\nDiagnosis:\nPNA"
    note = Document(
        "1", "1", "dev", text, ("486", "999.9"), (Evidence("486", ((len(text) - 3, len(text)),)),)
    )
    items = list(attention.attended(Lookout(), [note]))
    assert attention.keywords(Lookout(), 0, [note, replace(note, text="no such word")]) == {
        "486": [{"pna": 1}]
    }
    assert attention.by_section(items, ["diagnosis"]) == {
        "diagnosis": pytest.approx([0.8 + 0.2 / 99, 2 / 100])
    }
    assert attention.evidence_agreement(items, Lookout()) == {
        "attention": pytest.approx({"top_token": 1, "weight": 0.8, "pairs": 1}),
        "title match": {"top_token": 0, "weight": 0, "pairs": 1},
        "random": pytest.approx({"top_token": 0.01, "weight": 0.01, "pairs": 1}),
    }
    assert attention.deletion_test(items, Lookout()) == pytest.approx(
        {"whole": 1, "attended": 0, "random": 1}, abs=1e-3
    )


def test_errors_by_distance_and_cases_by_rule():
    corpus = corpus_with(("401.9", "427.31", "428.0", "428.22", "486"), ("428.0",))
    labels, notes = Labels.of(corpus), corpus.documents[1:]
    found = errors.error_distances(np.array([[0, 0, 1, 1, 1]], bool), notes, labels, corpus)
    assert found == {"errors": [0.5, 0, 0, 0.5], "chance": [0.25] * 4}
    scores, gold = np.array([[0.0, 1, 5, 2, 0]]), labels.gold(notes)
    assert errors.surest_error(scores, gold, notes).code == "428.22"
    assert errors.largest_gain(scores, scores * [9, -9, 1, 1, 1], gold, notes).code == "428.0"


def test_a_random_ontology_keeps_its_shape_and_loses_its_meaning(simulated):
    real, random = Labels.of(simulated), Labels.of(simulated, shuffle_seed=0)
    for parents, dealt in zip(real.hierarchy()[1], random.hierarchy()[1], strict=True):
        assert list(np.bincount(parents)) == list(np.bincount(dealt)) and np.mean(parents == dealt) < 0.3
    assert real.codes == random.codes and real.counts[1] != random.counts[1]


def test_merged_codes_add_their_probabilities_and_masked_ones_go():
    scores, mapping = logit(np.array([[0.2, 0.3, 0.9, 0.6]])), {"511.81": "511.8", "209.30": None}
    merged = merged_scores(scores, ["511.8", "511.81", "209.30", "486"], mapping, ["486", "511.8"])
    np.testing.assert_allclose(expit(merged), [[0.6, 0.5]])
    corpus = corpus_with(("209.30", "511.8", "511.81"))
    assert corpus.recoded(mapping).labels == ("209.30", "511.8") and corpus.recoded(
        mapping, mask=True
    ).labels == ("511.8",)


def test_mapping_back_removes_the_error_that_the_edition_causes(simulated):
    """A coder that finds every illness, but can't know the edition."""
    labels, mapping = Labels.of(simulated), fy2008_mapping(simulated)
    newer = {old: new for new, old in mapping.items()}
    given = [{newer.get(code, code) for code in document.codes} for document in simulated.split("dev")]
    scores = np.array([[9.0 if code in codes else -9.0 for code in labels.codes] for codes in given])
    run = SimpleNamespace(labels=labels, scores=lambda split: scores)
    before, after = (
        rescore(run, simulated, recoding, mask=False)["macro_f1_mean_shared"] for recoding in ({}, mapping)
    )
    assert before < 0.99 and after == 1


@pytest.mark.parametrize("model", ["frequency", "tfidf", "ontological", "discnet-re"])
def test_exports_are_plain_numbers_with_no_note_in_them(tiny, model):
    run = cached_run(tiny, quick_settings(model))
    found = exports(run, tiny)
    assert (found["gate_norms"] is not None) == (model == "discnet-re")
    present = [f1 for f1 in found["f1_by_code"] if f1 is not None]
    assert np.mean(present) == pytest.approx(run.metrics["dev"]["macro_f1_mean_shared"], abs=1e-3)
    assert not any(
        document.doc_id in json.dumps(found, allow_nan=False).split('"') for document in tiny.documents
    )
