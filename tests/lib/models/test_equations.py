"""Each network against a literal transcription of its equations, in logits, loss and gradients."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from lib.models.isd import distillation
from lib.nn.inputs import Codes
from lib.nn.kernels import layers, plain_pytorch
from lib.training.batches import collate
from tests import literal_baselines as baselines
from tests.literal import caml, discnet, mean_cross_entropy, ontological
from tests.support import CPU, TARGETS, toy_network, toy_notes

CASES = [
    (caml, "caml", {}),
    (caml, "ontological", {"levels": 1, "heads": 2, "class_weight_power": 0}),
    (ontological, "ontological", {}),
    (ontological, "ontological", {"ancestor_weight": 0}),
    (discnet, "bigru", {}),
    (discnet, "discnet", {}),
    (discnet, "discnet-re", {}),
    (discnet, "discnet-re", {"gate_penalty": 0.5, "tau": 2}),
    (discnet, "discnet-re", {"gate": "open"}),
    (discnet, "discnet-re", {"recipe": "small"}),
    (discnet, "discnet-re", {"label_vectors": "mean"}),
    (
        baselines.released_discnet,
        "discnet-re",
        {"equations": "released", "bias": "zero", "gate_penalty": 0.5, "tau": 2},
    ),
    (baselines.dr_caml, "dr-caml", {"pull_strength": 0.5}),
    (baselines.mvc, "mvc-lda", {}),
    (baselines.mvc_rlda, "mvc-rlda", {"pull_strength": 0.5}),
    (baselines.multirescnn, "multirescnn", {"kernels": "3,9"}),
    (baselines.laat, "laat", {}),
    (baselines.jointlaat, "jointlaat", {}),
    (baselines.hypercore, "hypercore", {}),
    (baselines.msatt_kg, "msatt-kg", {"kernels": "1,3,3"}),
]


def assert_same(network, loss, logits, expected_loss, expected_logits):
    expected_logits = torch.stack([torch.stack(list(row)) for row in expected_logits])
    # Class weights, rarities and graphs are stored in float32.
    torch.testing.assert_close((logits, loss), (expected_logits, expected_loss), rtol=1e-6, atol=1e-7)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    ours, theirs = (
        torch.autograd.grad(total, trained, materialize_grads=True) for total in (loss, expected_loss)
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("form", [nullcontext, plain_pytorch], ids=["kernels", "plain"])
@pytest.mark.parametrize(("literal", "model", "changes"), CASES)
def test_logits_loss_and_gradients_follow_the_equations(literal, model, changes, form, monkeypatch):
    """The plain form is also the benchmark's baseline."""
    monkeypatch.setattr(layers, "TITLES_AT_ONCE", 2)
    monkeypatch.setattr(layers, "TITLES_KEPT", 2)
    network, notes = toy_network(model, **changes), toy_notes()
    expected_logits, expected_loss = literal(network, notes)
    with form():
        loss, logits = network.loss(collate(notes, CPU), TARGETS, network.all_codes)
        assert_same(network, loss, logits, expected_loss, expected_logits)


def test_isd_follows_its_equations(monkeypatch):
    # With one code a note, the teacher's shuffle changes nothing.
    network, notes, codes = toy_network("isd", width=2), toy_notes(), [0, 4, 3, 1]
    gold, completion = np.eye(7)[codes], []
    complete = network.complete
    monkeypatch.setattr(
        network, "complete", lambda *arguments: completion.append(arguments[:3]) or complete(*arguments)
    )
    loss, logits = network.loss(collate(notes, CPU), gold, network.all_codes)
    student, teacher = (
        [baselines.isd_shared(network, words) for words in texts]
        for texts in ([note.words for note in notes], network.labels.titles[codes])
    )
    expected = [[baselines.isd_logits(network, shared) for shared in side] for side in (student, teacher)]
    (corrupted, originals, _), (extended, added, _) = completion
    assert originals == codes and [list(own) for own in extended] == list(
        map(list, zip(codes, added, strict=True))
    )
    assert [len(own) for own in corrupted] == [1] * 4
    completed = sum(baselines.isd_completion(network, notes, *task) for task in completion) / 2
    coding = sum(mean_cross_entropy(side, gold) for side in expected) / 2
    assert_same(
        network,
        loss,
        logits,
        coding + 0.001 * (distillation(student[0], teacher[0]) + completed),
        expected[0],
    )


def test_distillation_finds_the_best_matching():
    student = torch.tensor([[1.0, 0], [0, 2]])
    assert distillation(student, torch.tensor([[0.0, 5], [3, 4]])) == pytest.approx(1 - (1 + 0.6) / 2)


def test_dr_caml_gives_an_unseen_code_its_titles_encoding():
    network = toy_network("dr-caml")
    before = network.weights.detach().clone()
    network.finish_epoch()
    torch.testing.assert_close(network.weights[5], baselines.pull_target(network, 5))
    assert network.bias[5] == 0 and torch.equal(network.weights[:5], before[:5])


@pytest.mark.parametrize("model", ["discnet-re", "ontological"])
def test_explanations_are_the_attention_that_the_model_uses(model):
    network, batch = toy_network(model), collate(toy_notes([9]), CPU)
    nodes = np.array([1, 4])
    shown = network.attention(batch, Codes(network.labels, CPU, nodes))
    if model == "ontological":
        tables = [network.queries, *network.ancestor_queries]
    else:
        tables = network.code_vectors(network.all_codes)[:1]
    for (queries, keys), table, parent_of in zip(shown, tables, network.labels.parents, strict=False):
        torch.testing.assert_close((queries[0, :, 0], keys), (table[nodes], network.read(batch)))
        nodes = parent_of[nodes]
    assert len(shown) == len(tables)
