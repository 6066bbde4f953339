import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from data_prep.corpora import load_corpus
from data_prep.errors import UserError
from lib.metrics.thresholds import tune_threshold
from lib.runs import cached_run, train_run
from lib.study.compare import compare
from lib.study.stored import stored_table
from tests.support import icdbook, quick_settings


@pytest.fixture(scope="module")
def runs(tiny):
    return [cached_run(tiny, quick_settings(model)) for model in ("frequency", "tfidf")]


def table_of(run, corpus, splits=("dev", "test")):
    rows = [
        (document.doc_id, code, float(score))
        for split in splits
        for document, scores in zip(corpus.split(split), run.scores(split), strict=True)
        for code, score in zip(run.labels.codes, scores, strict=True)
    ]
    return pd.DataFrame(rows, columns=["doc_id", "code", "score"])


@pytest.mark.parametrize(
    "metric", ["map", "micro_f1", "precision_at_8", "macro_f1_harmonic_present", "micro_auc"]
)
def test_a_runs_scores_from_outside_compare_as_the_run_does(tiny, runs, tmp_path, metric):
    logits = table_of(runs[1], tiny)
    exported = logits.assign(
        score=expit(logits["score"]), code=logits["code"].str.replace(".", "").str.lower()
    )
    exported.sample(frac=1, random_state=0).to_csv(tmp_path / "scores.csv", sep=";", index=False)
    rows = compare(tiny, [*runs, logits, tmp_path / "scores.csv"], metric).rows.to_numpy()
    np.testing.assert_allclose(rows[2:], rows[[1, 1]], atol=1e-6)
    _, mean, difference, low, high = rows[1]
    assert mean == runs[1].metrics["test"][metric]
    assert low < difference == pytest.approx(mean - runs[0].metrics["test"][metric]) and difference < high


def test_stored_models_give_the_stored_studys_own_interval(outside_data):
    found = compare(load_corpus("codiesp-d"), ["stored:caml", "stored:discnet-re"]).rows.iloc[1]
    differences = stored_table("codiesp-d", "benchmark").differences.set_index(["Model", "Less", "Metric"])
    expected = differences.loc["CAML", "DiscNet+RE", "MAP"]
    assert [found["seeds"], found["low"], found["high"]] == pytest.approx(
        [5, -expected["High"], -expected["Low"]]
    )


def test_the_command_takes_a_folder_of_seeds_and_writes_json_latex_and_a_figure(tiny, runs, tmp_path):
    seeds = [
        train_run(tiny, quick_settings("caml", seed=seed), tmp_path / f"=caml/{seed}") for seed in (0, 1)
    ]
    result = icdbook("compare", tiny.name, runs[0].folder, "=caml", "--json", "--out=out", cwd=tmp_path)
    found = json.loads(result.stdout)
    assert found["metric"] == "map" and list(found["rows"][1]) == [
        "name",
        "mean",
        "difference",
        "low",
        "high",
    ]
    assert found["rows"][1]["mean"] == pytest.approx(np.mean([run.metrics["test"]["map"] for run in seeds]))
    assert "\\toprule" in (tmp_path / "out/comparison.tex").read_text()
    assert "\n'=caml," in (tmp_path / "out/comparison.csv").read_text()
    assert (tmp_path / "out/comparison.png").read_bytes().startswith(b"\x89PNG")


def test_what_can_not_be_compared_fairly_is_refused(tiny, runs, tmp_path):
    other = cached_run(
        load_corpus("simulated:admissions=30,rare_codes=5,words=0"), quick_settings("frequency")
    )
    refused = {
        "not those of this corpus": other,
        "differ in more than their seed": runs,
        "the same seed": [runs[1], runs[1]],
        "has no dev note": table_of(runs[1], tiny, ["test"]),
        "has no test note": table_of(runs[1], tiny, ["dev"]),
        "is not a run": tmp_path,
        "stored study has no": "stored:caml",
    }
    for message, candidate in refused.items():
        with pytest.raises(UserError, match=message):
            compare(tiny, [runs[0], candidate], "micro_f1")


def test_notes_with_no_score_count_against_the_tool_and_are_told(tiny, runs):
    table = table_of(runs[1], tiny)
    found = compare(tiny, [runs[1], table[table["doc_id"] != tiny.split("test")[0].doc_id]])
    assert found.rows["difference"].iloc[1] < 0 and "no score for 1 of the notes" in found.caption


def test_a_threshold_is_tuned_on_scores_that_lack_the_unseen_codes(tiny, runs):
    run = runs[1]
    gold = run.labels.gold(tiny.split("dev"))
    assert (
        tune_threshold(run.scores("dev"), gold.present)
        == tune_threshold(run.scores("dev"), gold)
        == run.threshold
    )
