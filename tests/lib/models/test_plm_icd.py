"""PLM-ICD against a literal transcription: one note, one segment and one code at a time."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from lib.coders.pretrained import encoder
from lib.runs import cached_run
from lib.training.batches import collate
from tests.support import CPU, needs_cuda, quick_settings, toy_encoder

TEXTS = ["Heart failure.", "The heart, " * 14 + "and a cough of 3 days.", "Z"]
CODES = range(0, 40, 7)


def literal_states(text, bert, settings):
    tokeniser = AutoTokenizer.from_pretrained(toy_encoder())
    if settings.markers == "note":
        words = "".join(letter if letter.isalpha() else " " for letter in text.lower())
        pieces = tokeniser(words)["input_ids"]
        segments = [
            pieces[first : first + settings.segment] for first in range(0, len(pieces), settings.segment)
        ]
    else:
        pieces, size = tokeniser(text, add_special_tokens=False)["input_ids"], settings.segment - 2
        segments = [[2, *pieces[first : first + size], 3] for first in range(0, len(pieces), size)]
    states = [state for segment in segments for state in bert(torch.tensor([segment])).last_hidden_state[0]]
    if settings.state_norm:
        states = [3 * state / state.norm() for state in states]
        states = [state + sum(states[max(0, t - 2) : t + 3]) / 5 for t, state in enumerate(states)]
    return states


def literal_logit(network, states, code):
    """LAAT's head; with titles and ancestors as the chapter writes them."""
    centred = torch.tensor(network.labels.graphs["titles"])
    centred = centred - centred.mean(dim=0)
    lines = [np.arange(len(centred))]
    for parent_of in network.labels.parents:
        lines.append(parent_of[lines[-1]])
    logit = network.biases[0][code]
    for level in range(network.settings.levels):
        node = lines[level][code]
        query = network.level_queries[level][node]
        weight = network.ancestor_weights[level - 1][code] if level else network.level_weights[0][code]
        if network.settings.titles:
            title = centred[lines[level] == node].mean(dim=0)
            title = title / title.norm()
            query = query + 1.5 * network.title_to_query.weight @ title
            if level == 0:
                weight, logit = weight + 2 * network.title_to_weight.weight @ title, logit - 4
        powers = [torch.exp(query @ torch.tanh(network.to_key.weight @ state)) for state in states]
        logit = logit + weight @ sum(
            power / sum(powers) * state for power, state in zip(powers, states, strict=True)
        )
    return logit


def batch_of(coder, device=CPU):
    return collate(coder.network_inputs(coder.encode(TEXTS)), device)


@pytest.mark.parametrize(
    ("recipe", "changes"), [("paper", {}), ("small", {}), ("small", {"titles": True, "levels": 3})]
)
def test_logits_and_gradients_follow_the_equations(tiny, recipe, changes, monkeypatch):
    settings = quick_settings("plm-icd", recipe, frozen=False, segment=16, epochs=1, **changes)
    coder = cached_run(tiny, settings).coder
    # So that some segments are encoded in a second batch, and some of those again in the backward pass.
    monkeypatch.setattr(encoder, "PIECES_AT_ONCE", 32)
    monkeypatch.setattr(encoder, "PIECES_KEPT", 64)
    network, bert = coder.network.eval(), coder.encoder.network
    logits = network(batch_of(coder), network.all_codes)[0][:, CODES]
    notes = [literal_states(text, bert, settings) for text in TEXTS]
    expected = torch.stack(
        [torch.stack([literal_logit(network, note, code) for code in CODES]) for note in notes]
    )
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)
    ours, theirs = (
        torch.autograd.grad(side.sum(), list(network.parameters()), materialize_grads=True)
        for side in (logits, expected)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)
    assert not torch.equal(
        bert.embeddings.word_embeddings.weight,
        AutoModel.from_pretrained(toy_encoder()).embeddings.word_embeddings.weight,
    )


def test_a_frozen_encoder_gives_the_same_to_float16s_digits_and_is_not_stored(tiny):
    settings = quick_settings("plm-icd", segment=16)
    coder, bert = cached_run(tiny, settings).coder, AutoModel.from_pretrained(toy_encoder())
    notes = [literal_states(text, bert, settings) for text in TEXTS]
    expected = [[literal_logit(coder.network, note, code).item() for code in CODES] for note in notes]
    for _ in ("worked out", "from the cache"):
        np.testing.assert_allclose(coder.scores(TEXTS)[:, CODES], expected, atol=5e-3)
    assert settings.frozen and not [name for name in coder.weights() if name.startswith("embedding")]


@needs_cuda
@pytest.mark.parametrize("frozen", [True, False])
def test_a_gpu_gives_the_cpus_scores(tiny, frozen, monkeypatch):
    run = cached_run(tiny, quick_settings("plm-icd", frozen=frozen, titles=True, levels=2))
    monkeypatch.setenv("ICDBOOK_DEVICE", "cpu")
    on_cpu = run.coder.scores([document.text for document in tiny.split("dev")])
    np.testing.assert_allclose(on_cpu, run.scores("dev"), atol=2e-2)
