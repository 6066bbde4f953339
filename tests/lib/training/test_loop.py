import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from data_prep.errors import UserError
from lib.metrics.report import Gold
from lib.nn.inputs import Codes
from lib.training.batches import collate, stratified_batches
from lib.training.criteria import dev_score
from lib.training.loop import Trainer
from lib.training.sampling import LabelSampler
from tests.support import CPU, NEURAL, needs_cuda, toy_network, toy_notes

TARGETS = np.eye(4, 7, dtype=np.float32)


def trainer_of(model, device="cpu", **changes):
    network = toy_network(model, **changes).float().to(device)
    return Trainer(network, toy_notes(), csr_array(TARGETS))


def test_batches_hold_each_note_once_with_little_padding_in_a_new_order():
    lengths = np.random.default_rng(0).lognormal(7, 0.5, 2001).astype(int)
    first, second = (stratified_batches(lengths, 16, np.random.default_rng(seed)) for seed in (0, 1))
    assert sorted(np.concatenate(first)) == list(range(2001))
    assert sum(len(batch) * lengths[batch].max() for batch in first) < 1.1 * lengths.sum()
    assert {frozenset(batch) for batch in first} != {frozenset(batch) for batch in second}
    assert abs(np.corrcoef(range(len(first)), [lengths[batch].mean() for batch in first])[0, 1]) < 0.5


def test_training_stops_after_its_patience_and_keeps_the_best_epoch():
    trainer, snapshots = trainer_of("caml", patience=2), []
    scores = iter([0, 0, 0, 0.1, 0.3, 0.2, 0.3, 0.9])

    def scripted():
        snapshots.append(trainer.network.queries.detach().clone())
        return next(scores)

    assert len(trainer.fit(scripted)) == 7
    assert torch.equal(trainer.network.queries, snapshots[4]) and not torch.equal(snapshots[4], snapshots[6])


def test_the_average_is_what_is_scored_and_kept_but_training_goes_on_from_the_latest_weights():
    plain, averaged = (trainer_of("caml", epochs=6, batch_size=1, averaging=epochs) for epochs in (0, 2))
    seen = {plain: [], averaged: []}
    for trainer, snapshots in seen.items():
        trainer.fit(lambda t=trainer, s=snapshots: s.append(t.network.queries.detach().clone()) or len(s))
    assert [epoch.loss for epoch in plain.history] == [epoch.loss for epoch in averaged.history]
    assert torch.equal(averaged.network.queries, seen[averaged][-1])
    # It lags behind the latest weights, on the way that they came.
    lag = (seen[plain][-1] - seen[averaged][-1]).norm()
    assert 0 < lag < (seen[plain][-1] - seen[plain][-4]).norm()


def test_falis_stops_on_codes_with_more_than_five_training_notes():
    gold = Gold.of([["common", "rare"]], ["common", "rare"], [6, 5])
    scores = np.array([[1.0, -1.0]])
    assert dev_score("macro_f1", scores, gold) == 1
    assert dev_score("micro_f1", scores, gold) == pytest.approx(2 / 3)


def test_a_loss_that_is_not_finite_stops_training():
    trainer = trainer_of("caml")
    trainer.network.weights.data[0] = torch.nan
    with pytest.raises(UserError, match=r"stopped being finite in epoch 1.*learning_rate"):
        trainer.fit(lambda: 0.0)


@pytest.mark.parametrize("model", [model for model in NEURAL if model != "isd"])
def test_the_sampled_loss_is_unbiased(model):
    """Exactly: every possible sample is weighed by its chance."""
    network = toy_network(model, gate_penalty=0.5, tau=2)
    notes, targets = collate(toy_notes(), CPU), np.eye(4, 7)[[0, 0, 1, 1]]
    chances = np.array([1, 1, 0.3, 0.3, 0.5, 0.2, 0.4])

    def loss(codes):
        return network.loss(notes, targets[:, codes.chosen], codes)[0].item()

    expected = 0
    for bits in np.ndindex(*[2] * 5):
        drawn = np.array([1, 1, *bits], bool)
        chance = np.where(drawn, chances, 1 - chances).prod()
        expected += chance * loss(Codes(network.labels, CPU, np.flatnonzero(drawn), chances))
    assert expected == pytest.approx(loss(network.all_codes), rel=1e-9)


def test_a_sample_holds_the_gold_codes_and_last_epochs_hardest(monkeypatch):
    monkeypatch.setattr("lib.training.sampling.HARD_NEGATIVES", 1)
    sampler, batch = LabelSampler(toy_network("caml"), 2, 3), np.array([1])
    logits, targets = torch.tensor([[9.0, 0, 0, 0, 0, 5, 0]]), np.eye(1, 7)
    sampler.remember(batch, sampler.everything, logits, targets)
    sampler.start_epoch()
    samples = [sampler.draw(batch, np.array([0]), np.random.default_rng(seed)) for seed in range(300)]
    assert set.intersection(*(set(sample.chosen) for sample in samples)) == {0, 5}
    assert np.mean([sample.shares.sum() for sample in samples]) == pytest.approx(1, abs=0.1)


@needs_cuda
@pytest.mark.parametrize("model", ["caml", "laat", "discnet-re", "ontological"])
def test_a_gpu_trains_as_the_cpu_does_and_no_step_waits_for_it(model):
    plain = {"embedding_dropout": 0, "section_dropout": 0, "state_dropout": 0, "sampled_labels": 6}
    cpu, gpu = (trainer_of(model, device, **plain) for device in ("cpu", "cuda"))
    assert [gpu.epoch() for _ in range(3)] == pytest.approx([cpu.epoch() for _ in range(3)], rel=5e-3)
    torch.cuda.set_sync_debug_mode("error")
    try:
        gpu.step(np.arange(4), np.random.default_rng(0))
    finally:
        torch.cuda.set_sync_debug_mode("default")
