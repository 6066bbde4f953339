"""Where an encoder comes from, how its pieces map back to a note, and the cache of its states."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.storage import cache_folder
from lib import recipes
from lib.coders.pretrained import hub
from lib.coders.pretrained.encoder import Encoder
from lib.coders.pretrained.pieces import NO_WORD
from lib.coders.pretrained.states import PAGE, Store
from lib.predict import predict
from lib.recipes import settings_for
from lib.runs import Run, cached_run, train_run
from lib.study.checks import epoch_seconds
from lib.study.plan import Study
from lib.study.tasks import Source
from tests.support import icdbook, quick_settings, save_toy_encoder, toy_encoder

COMMIT = "ab" * 20


@pytest.fixture(scope="module")
def coder(tiny):
    return cached_run(tiny, quick_settings("plm-icd")).coder


@given(
    st.lists(st.sampled_from(["heart", "FAILURE", "[SEP]", "é", "😀", "\n", " ", ",", "38.5"])).map("".join)
)
def test_each_piece_belongs_to_the_word_that_holds_its_characters(coder, text):
    (note,) = coder.encode([text])
    tokeniser = coder.encoder.tokeniser
    for piece, word in zip(tokeniser.convert_ids_to_tokens(note.pieces), note.word_of_piece, strict=True):
        assert (piece in ("[CLS]", "[SEP]")) == (word == NO_WORD)
        if word != NO_WORD and piece != "[UNK]":
            assert piece[-1] in text[slice(*note.spans[word])].lower().replace("é", "e")
    assert note.by_word(np.ones(len(note.pieces))).sum() == (note.word_of_piece != NO_WORD).sum()


def test_evidence_is_whole_words_of_the_note_as_it_was_given(tiny):
    text = "Cafe\u0301 visit.\r\nHeart failure 😀 worsened"
    (found,) = predict(cached_run(tiny, quick_settings("plm-icd")), {"a": text})
    spans = [span for code in found["codes"] for span in code["evidence"]]
    assert spans and {span["start"] for span in spans} <= {0, 6, 11, 14, 20, 28, 30}
    assert {span["end"] for span in spans} <= {5, 11, 12, 19, 27, 29, 38}


def test_a_long_note_loses_the_words_past_its_last_piece(coder):
    (note,) = coder.encode(["failure " * 100])  # Two pieces each, and 150 are read.
    assert note.truncated and len(note.words) == 75


def test_the_default_is_frozen_on_a_cpu_and_fine_tuned_on_a_gpu(tiny, monkeypatch):
    assert settings_for("plm-icd", tiny).frozen and settings_for("plm-icd", "paper").frozen
    for idle in ("encoder_rate", "vector_width"):
        with pytest.raises(UserError, match=f"{idle} would change nothing"):
            settings_for("plm-icd", tiny, {idle: 1})
    monkeypatch.setattr(recipes, "best_device", lambda: torch.device("cuda"))
    assert not settings_for("plm-icd", tiny).frozen


def test_runs_share_frozen_states_in_private_and_predicting_leaves_none(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("ICDBOOK_CACHE", str(tmp_path))
    run = cached_run(tiny, quick_settings("plm-icd"))
    file = cache_folder("states") / "states.sqlite"
    stored = file.read_bytes()
    predict(run, {"a": "A patient who was never seen before."})
    assert file.read_bytes() == stored and file.stat().st_mode & 0o077 == 0
    monkeypatch.setattr(Encoder, "forward", None)
    assert cached_run(tiny, quick_settings("plm-icd", seed=1)).history


def test_a_cache_with_no_room_changes_no_score(tiny, tmp_path, monkeypatch):
    usual = cached_run(tiny, quick_settings("plm-icd"))
    monkeypatch.setenv("ICDBOOK_CACHE", str(tmp_path))
    monkeypatch.setenv("ICDBOOK_STATES_GB", "0.0001")
    np.testing.assert_allclose(cached_run(tiny, usual.settings).scores("dev"), usual.scores("dev"), atol=1e-3)
    assert (cache_folder("states") / "states.sqlite").stat().st_size <= 100_000


def test_a_full_store_drops_earlier_runs_states_but_not_this_runs(tmp_path):
    def fill(store, name):
        keys = [f"{name}{number}".encode() for number in range(30)]
        for key in keys:
            store.put({key: bytes(PAGE)})
        return [store.get(key) is not None for key in keys]

    file = tmp_path / "store"
    for name in "ab":
        kept = fill(Store(20 * PAGE, file), name)
        assert kept[0] and not kept[-1] and file.stat().st_size <= 20 * PAGE
    in_memory = fill(Store(20 * PAGE), "c")
    assert in_memory[-1] and not in_memory[0]
    file.write_bytes(b"damaged" * 1000)
    with pytest.raises(UserError, match="safe to remove"):
        Store(20 * PAGE, file)


def test_a_run_knows_when_its_folder_has_other_weights_or_is_gone(tiny, tmp_path):
    folder = save_toy_encoder(tmp_path / "encoder")
    settings = quick_settings("plm-icd", pretrained=str(folder))
    first = cached_run(tiny, settings)
    save_toy_encoder(folder, seed=1)
    assert cached_run(tiny, settings).settings.revision != first.settings.revision
    with pytest.raises(UserError, match=f"can't be had at revision {first.settings.revision}"):
        predict(Run(first.folder), {"a": "heart"})
    shutil.rmtree(folder)
    with pytest.raises(UserError, match="no such folder"):
        predict(Run(first.folder), {"a": "heart"})


def with_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: with_config(folder, num_hidden_layers=2), "weights of .* are missing"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "is not an encoder"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no vocabulary|is not an encoder"),
    ],
)
def test_an_encoder_that_would_give_noise_is_refused(tmp_path, spoil, message):
    spoil(save_toy_encoder(tmp_path))
    with pytest.raises(UserError, match=message):
        Encoder(hub.find_encoder(str(tmp_path)), 32)


def test_too_long_a_segment_and_a_missing_library_are_named(monkeypatch):
    with pytest.raises(UserError, match="can't read 500 pieces"):
        Encoder(hub.find_encoder(str(toy_encoder())), 500)
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install .*\[pretrained\]"):
        hub.find_encoder(hub.ENGLISH)


def test_a_repositorys_code_is_never_run(tmp_path):
    folder = save_toy_encoder(tmp_path / "encoder")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(UserError, match="without running its code"):
        Encoder(hub.find_encoder(str(folder)), 32)
    assert not (tmp_path / "ran").exists()


def test_a_study_adds_a_row_for_it_and_projects_its_time(tiny):
    study = Study(Source(tiny.name), 1, {"pretrained": str(toy_encoder()), "max_tokens": 50}, ["plm-icd"])
    (task,) = study.tasks(study.table_names([]))
    assert task.settings.model == "plm-icd" and epoch_seconds(task) > 0


@pytest.mark.slow
def test_only_an_encoder_that_is_not_here_is_asked_for(tiny, tmp_path):
    asked = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    repository = tmp_path / "hub/models--someone--toy"
    save_toy_encoder(repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        env |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        changes = ("--set=pretrained=someone/toy", "--set=epochs=1", "--set=max_tokens=50")
        assert (
            icdbook("train", "plm-icd", tiny.name, "--out", tmp_path / "run", *changes, env=env).returncode
            == 0
        )
        assert Run(tmp_path / "run").settings.revision == COMMIT and not asked
        shutil.rmtree(repository)
        result = icdbook("predict", tmp_path / "run", "-", input="Heart failure", env=env)
        server.shutdown()
    assert f"someone/toy at revision {COMMIT} can't be had" in result.stderr
    assert asked and not any("Heart" in path for path in asked)


@pytest.mark.slow
def test_the_default_encoder_finds_a_code_by_its_title(tmp_path):
    try:
        hub.find_encoder(hub.ENGLISH)
    except UserError as error:
        pytest.skip(str(error))
    corpus = load_corpus("simulated:admissions=60,rare_codes=20,words=0")
    run = train_run(corpus, settings_for("plm-icd", corpus, {"epochs": 3}), tmp_path / "run")
    text = "She was admitted with congestive heart failure."
    (code,) = [code for code in predict(run, {"a": text}, top=3)[0]["codes"] if code["code"] == "428.0"]
    assert text[code["evidence"][0]["start"] : code["evidence"][0]["end"]] in "congestive heart failure"
    assert len(run.settings.revision) == 40
