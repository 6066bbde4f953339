"""The stored study is whole and current, and holds nothing that may not be published."""

import gzip
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from data_prep.storage import read_json
from lib.bench import outside
from lib.coders.pretrained.hub import default_encoder
from lib.recipes import MODELS, SMALL
from lib.sources import stored_result
from lib.study import complete, findings, pretrained, trials
from lib.study.plan import finished
from lib.study.programme import FIRST_SEEDS, STORED, TRAINING_NOTES, Part
from lib.study.questions import ON_CASES
from lib.study.scorecard import answer, controls, gains_by_size, scorecard
from lib.study.stored import corpus_keys, read_summary, stored_rows, stored_runs, stored_table
from lib.study.tables import TABLES
from lib.study.tasks import Source, train
from tests.support import ROOT


@pytest.fixture(scope="module")
def wanted():
    return complete.wanted()


def test_no_run_is_stale_and_every_stored_row_has_its_first_seeds(wanted):
    stored = set(stored_result("").glob("*/runs/*"))
    assert stored <= set(wanted), "delete the stale runs"
    for part in STORED:
        for name, row in part.rows():
            due = FIRST_SEEDS if part.folder == "medline" and part.seeds > FIRST_SEEDS else part.seeds
            assert len(stored_runs(part.folder, f"{name}/{row.label}")) >= due, "run `make study`"
    for path in stored:
        settings = wanted[path].task.settings
        assert settings.parse(read_summary(path).record["settings"]) == settings
    assert sum(path.stat().st_size for path in stored_result("").rglob("*")) < 25e6


@pytest.mark.slow
def test_the_runs_were_made_on_the_corpora_as_they_read_today(outside_data):
    assert complete.current_corpus_keys() == corpus_keys(), "run `make study`"


def test_each_recipe_is_its_best_dev_trial_and_the_losers_have_no_test_score():
    chosen = {model: MODELS[model].trial for model in trials.NETWORKS}
    assert trials.winners(stored_table("codiesp-d", "trials").scores) == chosen
    for label, (run,) in stored_rows("codiesp-d", "trials").items():
        model, trial = label.split(": ")
        assert ("test" in run.metrics) == (trial == chosen[model])


def test_a_difference_is_between_the_scores_of_its_own_split():
    for name in ("evidence", "evidence-parts"):  # They share a run, and report it on different splits.
        table = stored_table("codiesp-d", name)
        for row in table.differences.itertuples():
            first, second = table.scores[row.Metric][[row.Model, row.Less]]
            assert row.Difference == pytest.approx(first - second, abs=1e-6)


def test_the_generated_pages_are_current():
    card = scorecard()
    assert card[["Ours", "Low", "High"]].notna().all(axis=None)
    for name, text in findings.texts(card).items():
        assert stored_result(name).read_text(encoding="utf-8") == text, "run `make study`"
    assert findings.summary(card) in (ROOT / "README.md").read_text(encoding="utf-8")


def test_a_changed_recipe_is_named_as_the_cause_of_a_missing_run(monkeypatch):
    monkeypatch.setitem(SMALL, "width", 63)
    with pytest.raises(UserError, match=r"no run of .* changed a recipe"):
        scorecard("ancestors")


def test_the_verdicts_come_from_float32_runs_that_no_cap_stopped():
    for folder in TRAINING_NOTES:
        for runs in (*stored_rows(folder, "titles").values(), *stored_rows(folder, "falis-4").values()):
            for settings, history in ((run.record["settings"], run.record["history"]) for run in runs):
                assert settings["precision"] == "float32" and len(history) < settings["epochs"]
                assert not (settings["shortcut"] or settings["identity_start"])


def test_the_stored_audit_is_current(outside_data):
    assert stored_result("codiesp-d/smoking.csv").read_text() == complete.smoking_table(), "run `make study`"


def test_the_verdicts_that_the_chapters_put_into_words():
    """If one of these changes, so must the first page's summary and the findings of the chapters that link to it."""
    card = scorecard()
    assert {verdict: " ".join(rows.index) for verdict, rows in card.groupby("Verdict")} == {
        "confirmed": "titles ancestors class-weights discnet",
        "too small to see": "gate reward sentences two-heads real-tree supervision ontological-attention",
        "smaller than published": "sections",
    }
    ideas = card.drop(["discnet", "ontological-attention"])
    assert ideas["Ours"].idxmax() == "titles" and card["Low"]["titles"] > card["Published"]["titles"]
    assert all(gains_by_size(key)["difference"].is_monotonic_increasing for key in findings.BY_SIZE)
    checks = controls()
    assert list(checks.index[checks["Control"] == "passed"]) == ["Sections in CAML", "Titles", "Ancestors"]
    assert list(checks["Seeds"]) == [8] * 6 and checks["Dial up"]["Sentences"].count("-") == 3


def test_the_gains_on_clinical_cases_that_the_chapters_put_into_words():
    def clear_gains(**changes):
        claims = {key: claim for key, claim in ON_CASES.items() if claim.folder == "codiesp-d-folds"}
        return {key for key, claim in claims.items() if answer(replace(claim, **changes), 0.95).gain.low > 0}

    assert clear_gains() == {"titles", "ancestors", "two-heads", "class-weights"}
    assert clear_gains(measure="map") == {
        "ancestors",
        "two-heads",
        "real-tree",
        "supervision",
        "class-weights",
    }


def test_omikuji_was_scored_on_the_studys_corpus_and_lies_where_the_benchmark_chapter_says():
    assert read_json(stored_result(outside.FILE))["corpus"]["key"] == corpus_keys()["medline"][""]
    gaps = outside.against_omikuji("TF-IDF", "CAML", "Ontological Attention", "DiscNet+RE")["MAP"].iloc[1:]
    assert [re.findall("[+-]", gap) for gap in gaps] == [["+"] * 3, ["-"] * 3, ["-"] * 3, ["+"] * 3]


def test_no_sentence_of_a_note_is_stored(wanted, outside_data):
    texts = [document.text for name in ("codiesp-d", "cantemist") for document in load_corpus(name).documents]
    strings = {
        string
        for path in filter(Path.exists, wanted)
        for string in re.findall(r'"([^"]{30,})"', gzip.decompress(path.read_bytes()).decode())
    }
    whole = "\n".join(texts).lower()
    assert strings and not [
        string for string in strings if " " in string and json.loads(f'"{string}"').lower() in whole
    ]


@pytest.fixture
def parts(tiny, tmp_path, monkeypatch):
    """A stored study of four quick runs, in a scratch folder."""
    parts = [Part("tiny", ["benchmark"], 2, ["frequency", "tfidf"], {})]
    for module in ("lib.study.complete", "lib.study.stored"):
        monkeypatch.setattr(f"{module}.PARTS", parts)
        monkeypatch.setattr(f"{module}.CORPORA", {"tiny": tiny.name})
        monkeypatch.setattr(f"{module}.stored_result", tmp_path.joinpath)
    return parts


def test_storing_trains_only_what_is_missing(tiny, parts):
    told = []
    for _ in range(2):
        complete.store(1, told.append)
        assert len(told) == 4
    row = TABLES["benchmark"].rows[1]
    run = finished(parts[0].task(Source(tiny.name), row, 0))
    assert stored_table("tiny", "benchmark").scores["MAP"][row.label] == pytest.approx(
        run.metrics["test"]["map"]
    )
    seeds = [record["settings"]["seed"] for *_, record in complete.stored_for(tiny.name, ["benchmark"])]
    assert seeds == [0, 0, 1, 1]


def test_a_failed_run_fails_the_stored_study_and_the_others_are_kept(parts, tmp_path, monkeypatch):
    def fail_tfidf(task, environment):
        return "No memory." if task.settings.model == "tfidf" else train(task, environment)

    monkeypatch.setattr("lib.study.executors.train", fail_tfidf)
    with pytest.raises(UserError, match="seed 1: No memory"):
        complete.store(1, print)
    assert [path.name.partition("-")[0] for path in tmp_path.glob("tiny/runs/*")] == ["frequency"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({trial.corpus for trial in pretrained.TRIALS}))
def test_the_runs_of_the_chapter_on_encoders_have_todays_settings_and_data(outside_data, name):
    corpus = load_corpus(name)
    for trial in (trial for trial in pretrained.TRIALS if trial.corpus == name):
        for seed, record in enumerate(trial.records()):
            today = trial.settings(corpus, seed)
            if trial.model == "plm-icd":
                encoder = today.pretrained or default_encoder(corpus.language)
                today = today.changed({"pretrained": encoder, "revision": record["settings"]["revision"]})
            assert today == today.parse(record["settings"]), "run `python -m lib.study.pretrained`"
            assert (record["corpus_key"], record["model_version"]) == (
                corpus.key,
                MODELS[trial.model].version,
            )
