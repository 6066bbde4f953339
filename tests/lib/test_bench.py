"""That the benchmark compares like with like. Speed itself is never asserted."""

import json

import numpy as np
import pytest
import torch

from data_prep.corpora import load_corpus
from data_prep.text.tokens import SpacyWords, Tokenizer, mask_deidentified
from lib.bench import stored
from lib.bench.peer import PeerCaml
from lib.bench.plain_text_and_metrics import plain_tokens, scikit_learn_report
from lib.bench.workloads import mimic_workload
from lib.metrics.report import Gold, full_report
from lib.recipes import settings_for
from lib.training.batches import collate
from tests.support import CPU, TARGETS, icdbook, toy_network, toy_notes


def assert_same_tokens(corpus):
    words, texts = (
        SpacyWords(corpus.language, lemmas=True),
        [document.text for document in corpus.documents[:200]],
    )
    for tokens, expected in zip(
        map(Tokenizer(words, mask_deidentified), texts), plain_tokens(words, texts), strict=True
    ):
        assert (tokens.words, tokens.opens_sentence.tolist()) == expected


def test_tokens_are_those_of_a_plain_spacy_loop(tiny):
    assert_same_tokens(tiny)


def test_tokens_are_the_same_on_real_spanish(outside_data):
    assert_same_tokens(load_corpus("codiesp-d"))


def test_both_metric_reports_agree():
    generator = np.random.default_rng(0)
    gold = np.eye(30, 20, dtype=bool) | np.eye(30, 20, -10, dtype=bool)
    scores = generator.normal(gold)
    ours, theirs = (
        full_report(scores, Gold([""] * 20, gold, gold.sum(0)), 0),
        scikit_learn_report(scores, gold, 0),
    )
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs)


def test_the_peers_caml_has_our_loss_where_nothing_is_padded():
    pytest.importorskip("libmultilabel", reason="LibMultiLabel is not installed")
    # An odd kernel, because with an even one the peer keeps one more position.
    network, notes = toy_network("caml", kernels=9), collate(toy_notes([32] * 4), CPU)
    peer = PeerCaml(network).double().eval()
    (view,) = network.encoder.views
    ours = [network.table, view.weight, view.bias, network.queries, network.weights, network.bias]
    # The peer's query layer has a bias that it never uses.
    theirs = [parameter for name, parameter in peer.named_parameters() if name != "caml.Q.bias"]
    torch.nn.utils.vector_to_parameters(torch.cat([parameter.flatten() for parameter in ours]), theirs)
    torch.testing.assert_close(
        peer.loss(notes, TARGETS, None), network.loss(notes, TARGETS, network.all_codes)
    )


def test_the_workload_has_mimics_shape():
    workload = mimic_workload(settings_for("ontological", "paper"))
    assert workload.targets.shape == (64, 8_929) and workload.labels.counts[0].max() == 17_903
    assert np.mean([len(note.words) for note in workload.notes]) == pytest.approx(1_514, rel=0.02)
    assert workload.targets.sum() / 64 == pytest.approx(15.9, rel=0.15)


def test_every_target_has_a_stored_figure_and_a_miss_is_named():
    rows = stored.benchmark()
    assert set(stored.TARGETS) <= set(rows["kind"])
    assert len(stored.missed_targets(rows.assign(speed_ratio=0.5))) == len(stored.TARGETS)
    assert len(stored.missed_targets(rows.assign(speed_ratio=99.0, memory_ratio=0.5))) == 12


@pytest.mark.slow
def test_the_command_writes_only_json():
    (row,) = json.loads(icdbook("bench", "--only", "sentences, MIMIC", "--json").stdout)
    assert row["baseline"] == "nlp.pipe" and row["memory_ratio"] > 0
    assert row["speed_ratio"] == row["notes_per_second"] / row["baseline_notes_per_second"]
