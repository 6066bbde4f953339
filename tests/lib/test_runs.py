import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from data_prep.errors import UserError
from lib import recipes
from lib.recipes import MODELS, settings_for
from lib.runs import Run, cached_run, run_key, train_run
from lib.training.hardware import has_bfloat16
from tests.support import CPU, NEURAL, quick_settings


def texts_of(corpus, split):
    return [each.text for each in corpus.split(split)]


@pytest.mark.parametrize("model", MODELS)
def test_a_note_scores_the_same_alone_and_in_any_batch(tiny, model):
    coder = cached_run(tiny, quick_settings(model)).coder
    texts = ["", "CHF", *(text[: 70 * length] for length, text in enumerate(texts_of(tiny, "train")[:20], 1))]
    alone = np.concatenate([coder.scores([text]) for text in texts])
    np.testing.assert_allclose(coder.scores(texts), alone, atol=2e-5)
    np.testing.assert_allclose(coder.scores(texts[::-3]), alone[::-3], atol=2e-5)


@pytest.mark.parametrize("model", MODELS)
def test_test_text_and_labels_change_nothing_fitted_and_a_seed_repeats(tiny, model, tmp_path, monkeypatch):
    first = cached_run(tiny, quick_settings(model))
    monkeypatch.setenv("ICDBOOK_CACHE", str(tmp_path / "empty cache"))
    altered = (
        replace(each, text="New Heading:\nzebra stripes " * 9, codes=("999.9",))
        if each.split == "test"
        else each
        for each in tiny.documents
    )
    second = train_run(replace(tiny, documents=tuple(altered)), quick_settings(model), tmp_path / "run")
    fitted = [
        "weights.safetensors",
        "vocabulary.json",
        "sections.safetensors",
        "labels.json",
        "dev_scores.safetensors",
    ]
    for name in fitted:
        assert (first.folder / name).read_bytes() == (second.folder / name).read_bytes(), name
    assert first.threshold == second.threshold and first.metrics["test"] != second.metrics["test"]


def test_another_seed_gives_other_scores(tiny):
    first, second = (cached_run(tiny, quick_settings("caml", seed=seed)).scores("dev") for seed in (0, 1))
    assert not np.allclose(first, second)


def test_runs_reload_in_a_new_process_and_score_the_same(tiny, tmp_path):
    runs = [cached_run(tiny, quick_settings(model)) for model in MODELS]
    script = (
        "import json, sys, numpy; from lib.runs import Run; texts = json.load(sys.stdin);"
        "numpy.save(sys.argv[1], numpy.hstack([Run(folder).coder.scores(texts) for folder in sys.argv[2:]]))"
    )
    command = [sys.executable, "-c", script, tmp_path / "scores.npy", *(run.folder for run in runs)]
    subprocess.run(command, input=json.dumps(texts_of(tiny, "test")), text=True, check=True)
    np.testing.assert_array_equal(
        np.load(tmp_path / "scores.npy"), np.hstack([run.scores("test") for run in runs])
    )


@pytest.mark.parametrize("model", MODELS)
def test_every_coder_explains_the_codes_asked_for(tiny, model):
    coder, text = cached_run(tiny, quick_settings(model)).coder, tiny.documents[0].text
    spans, weights = coder.explain(text, ["428.0", "401.9"])
    assert weights.shape == (coder.settings.levels, 2, len(spans)) and weights.min() >= 0
    np.testing.assert_allclose(weights[:, 1], coder.explain(text, ["401.9"]).weights[:, 0], atol=1e-5)
    if model in NEURAL:
        np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)


def test_a_run_is_found_by_settings_data_and_version(tiny, monkeypatch):
    settings = quick_settings("caml")
    key = run_key(tiny, settings)
    assert key == run_key(tiny, quick_settings("caml", epochs="2"))
    others = {
        run_key(tiny, replace(settings, seed=1)),
        run_key(replace(tiny, documents=tiny.documents[1:]), settings),
    }
    monkeypatch.setitem(recipes.MODELS, "caml", replace(MODELS["caml"], version=99))
    assert len({key, run_key(tiny, settings), *others}) == 4


def test_a_failed_run_leaves_nothing_and_a_finished_one_is_never_overwritten(tiny, tmp_path):
    with pytest.raises(UserError, match="finite"):
        train_run(tiny, quick_settings("bigru", learning_rate=1e30), tmp_path / "run")
    assert not list(tmp_path.iterdir())
    run = train_run(tiny, quick_settings("frequency"), tmp_path / "run")
    with pytest.raises(UserError, match="already exists"):
        train_run(tiny, quick_settings("tfidf"), run.folder)
    assert all(path.stat().st_mode & 0o077 == 0 for path in [run.folder, *run.folder.iterdir()])
    assert (run.folder / ".gitignore").read_text() == "*\n"
    (run.folder / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="not a whole run"):
        Run(run.folder).coder.scores(["text"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"widht": 3}, "Did you mean 'width'"),
        ({"epochs": "2.5"}, "whole number"),
        ({"learning_rate": "nan"}, "must be a number"),
        ({"batch_size": 0}, "above 0"),
        ({"shortcut": "maybe"}, "true, false"),
        ({"stop_on": "macrof1"}, "Did you mean 'macro_f1'"),
        ({"sentence_level": True}, "needs encoder=gru"),
    ],
)
def test_a_wrong_setting_is_named(changes, message):
    with pytest.raises(UserError, match=message):
        settings_for("caml", "small", changes)


def test_the_small_recipe_slips_no_papers_part_into_another_model():
    parts = (
        "section_types",
        "sentence_level",
        "label_vectors",
        "levels",
        "class_weight_power",
        "gate_penalty",
        "kernels",
        "pull",
        "output",
    )
    for model in MODELS:
        paper, small = settings_for(model, "paper"), settings_for(model, "small")
        assert [getattr(small, part) for part in parts] == [getattr(paper, part) for part in parts]
        assert paper.sampled_labels == 0


@pytest.mark.parametrize("model", NEURAL)
def test_bfloat16_trains_and_scores_close_to_float32(tiny, model):
    if not has_bfloat16(CPU):
        pytest.skip("this processor has no native bfloat16")
    exact, rounded = (
        cached_run(tiny, quick_settings(model, precision=each)) for each in ("float32", "bfloat16")
    )
    assert rounded.history[-1].loss == pytest.approx(exact.history[-1].loss, rel=0.02)
    assert (
        0 < np.abs(exact.coder.scores(texts_of(tiny, "dev"), "bfloat16") - exact.scores("dev")).mean() < 0.03
    )
