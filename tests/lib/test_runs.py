import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from data_prep.codes import Icd9
from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from lib.analysis.exports import exports
from lib.predict import predict
from lib.recipes import MODELS, settings_for
from lib.runs import Run, cached_run, run_key, train_run
from lib.settings import Settings
from lib.study.summaries import jackknife
from lib.training.hardware import has_bfloat16
from tests.support import CPU, NEURAL, quick_settings


def texts_of(corpus, split):
    return [document.text for document in corpus.split(split)]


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
        replace(document, text="New Heading:\nzebra stripes " * 9, codes=("999.9",))
        if document.split == "test"
        else document
        for document in tiny.documents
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
    assert (
        weights.shape == ({"ontological": 3, "jointlaat": 2}.get(model, 1), 2, len(spans))
        and weights.min() >= 0
    )
    np.testing.assert_allclose(weights[:, 1], coder.explain(text, ["401.9"]).weights[:, 0], atol=1e-5)
    if model in NEURAL:
        np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)


def test_a_run_is_found_by_all_that_decides_it(tiny, monkeypatch):
    def with_first(**changes):
        return replace(tiny, documents=(replace(tiny.documents[0], **changes), *tiny.documents[1:]))

    class Retitled(Icd9):
        def title(self, code):
            return "Another" if code == "401.9" else super().title(code)

    settings = quick_settings("caml")
    assert run_key(tiny.key, settings) == run_key(with_first().key, quick_settings("caml", epochs="2"))
    corpora = [tiny, with_first(text="other"), with_first(patient_id="other"), with_first(evidence=())]
    keys = {run_key(corpus.key, settings) for corpus in [*corpora, replace(tiny, system=Retitled())]}
    keys.add(run_key(tiny.key, replace(settings, seed=1)))
    monkeypatch.setattr(MODELS["caml"], "version", 99)
    assert len(keys | {run_key(tiny.key, settings)}) == 7


def test_a_changed_default_gives_another_key(tiny):
    class Later(Settings):
        max_tokens: int = 7

    assert run_key(tiny.key, Later(model="caml")) != run_key(tiny.key, Settings(model="caml"))


def test_a_model_that_diverges_in_its_last_step_is_not_saved(tiny, tmp_path):
    with pytest.raises(UserError, match="scores of caml stopped being finite in epoch 1"):
        train_run(
            tiny, quick_settings("caml", learning_rate=1e30, epochs=1, batch_size=100), tmp_path / "run"
        )
    assert not list(tmp_path.iterdir())


def test_a_model_no_better_than_frequency_says_so_wherever_it_is_used(tiny):
    useless = cached_run(tiny, quick_settings("caml", learning_rate=1e-9, vector_norm=1e-9))
    frequency = cached_run(tiny, quick_settings("frequency"))
    assert useless.record["frequency_map"] == pytest.approx(frequency.metrics["dev"]["map"])
    assert "no better than code frequency" in predict(useless, {"a": "Discharge Diagnosis"})[0]["notice"]
    assert not frequency.warning and not cached_run(tiny, settings_for("tfidf", "small")).warning


@pytest.mark.parametrize("name", ["labels.json", "vocabulary.json"])
@pytest.mark.parametrize("model", ["frequency", "tfidf", "caml", "evidence"])
def test_a_file_of_another_run_is_refused(tiny, tmp_path, model, name):
    folder = shutil.copytree(cached_run(tiny, quick_settings(model)).folder, tmp_path / "run")
    other = cached_run(replace(tiny, documents=tiny.documents[9:]), quick_settings("frequency"))
    shutil.copy(other.folder / name, folder)
    with pytest.raises(UserError, match=f"{name} is not the file that it was trained with"):
        predict(Run(folder), {"a": "CHF"})


@pytest.mark.parametrize("place", [".", "link", "dangling"])
def test_a_run_can_go_into_the_working_folder_or_through_a_link(tiny, tmp_path, monkeypatch, place):
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("empty")
    (tmp_path / "dangling").symlink_to("later")
    monkeypatch.chdir(tmp_path / "empty" if place == "." else tmp_path)
    assert train_run(tiny, quick_settings("frequency"), Path(place)).labels.codes == list(tiny.labels)
    assert Path(place).stat().st_mode & 0o077 == 0


def test_whatever_is_damaged_in_the_cache_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ICDBOOK_CACHE", str(tmp_path))

    def results():
        corpus = load_corpus("simulated:admissions=30,rare_codes=5,words=0")
        run = cached_run(corpus, quick_settings("caml"))
        return run.scores("dev").tolist(), exports(run, corpus), jackknife(run, corpus, "dev")

    before = results()
    (key,) = (folder.name for folder in tmp_path.glob("runs/[!.]*"))
    for path in tmp_path.glob("*/[!.]*/[!.]*"):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (tmp_path / f"checkpoints/{key}.safetensors").write_bytes(b"cut")
    assert results() == before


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


@pytest.mark.parametrize("model", NEURAL)
def test_bfloat16_trains_and_scores_close_to_float32(tiny, model):
    if not has_bfloat16(CPU):
        pytest.skip("this processor has no native bfloat16")
    exact, rounded = (
        cached_run(tiny, quick_settings(model, precision=precision)) for precision in ("float32", "bfloat16")
    )
    assert rounded.history[-1].loss == pytest.approx(exact.history[-1].loss, rel=0.02)
    assert (
        0 < np.abs(exact.coder.scores(texts_of(tiny, "dev"), "bfloat16") - exact.scores("dev")).mean() < 0.03
    )


@pytest.mark.parametrize("model", NEURAL)
def test_the_default_recipe_learns_on_texts_of_ten_words(tiny, model):
    cut = (replace(note, text=" ".join(note.text.split()[-10:]), evidence=()) for note in tiny.documents)
    corpus = replace(tiny, documents=tuple(cut))
    first, *_, last = cached_run(corpus, settings_for(model, corpus, {"epochs": 3})).history
    assert last.loss < first.loss
