import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from data_prep.codes.revisions import fy2008_codes, map_back
from data_prep.errors import UserError
from data_prep.prepared import write_prepared
from data_prep.simulator.catalogue import SPLIT_FROM
from data_prep.simulator.dials import Dials
from data_prep.simulator.files import simulated_folder
from lib import runs
from lib.nn.inputs import LabelSpace
from lib.recipes import MODELS, settings_for
from lib.study import command, tasks
from lib.study.plan import Study, finished
from lib.study.published import beside_published
from lib.study.tables import TABLES
from lib.study.tasks import Source
from lib.training.batches import collate
from tests.support import COMMAND, CPU, icdbook, toy_network, toy_notes, wait_for

NARROW = {"width": 8, "vector_width": 8, "vector_epochs": 1, "epochs": 1, "max_tokens": 40}
# Our own checks, and the two halves of a table that is rehearsed whole.
NOT_REHEARSED = (
    *("controls", "discnet-controls", "sampling", "gradients", "trials", "reward", "evidence-parts"),
    *("sections", "reconciled"),
)
SLOW_ENOUGH = [
    "--set=epochs=12",
    "--set=patience=99",
    "--set=sampled_labels=40",
    "--set=vector_epochs=1",
    "--set=max_tokens=120",
]


def report(study, names, out, jobs=1):
    told = []
    command.train_and_report(study, names, out, jobs, None, told.append)
    return told


@pytest.mark.parametrize("name", [name for name in TABLES if name not in NOT_REHEARSED])
def test_every_papers_table_rehearses_on_simulated_mimic_files(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "fy2008_codes", lambda: set(SPLIT_FROM.values()))
    folder = simulated_folder(Dials(admissions=30, rare_codes=10, words=0))
    study = Study(Source("mimic3", str(folder), "patient"), 1, NARROW)
    report(study, [name], tmp_path / "out")
    table = pd.read_csv(tmp_path / f"out/{name}.csv", index_col="Model")
    assert list(table.index) == [row.label for row in TABLES[name].rows]
    assert table[list(TABLES[name].columns)].notna().all(axis=None)
    assert table.filter(like="published").count().sum() == sum(
        len(row.published) for row in TABLES[name].rows
    )
    latex = (tmp_path / f"out/{name}.tex").read_text()
    assert latex.isascii() and "paper recipe" in latex and "They DIFFER" in latex
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("recipe", ["paper", "small", "bare"])
def test_no_two_rows_of_a_table_are_the_same_run(recipe):
    for table in TABLES.values():
        assert len({(row.settings(recipe, {}), row.variant) for row in table.rows}) == len(table.rows)
        assert {row.versus for row in table.rows} <= {"", *(row.label for row in table.rows)}


def test_controls_turn_the_dials_and_give_intervals(tiny, tmp_path):
    study = Study(Source(tiny.name), 2, NARROW, ["ontological"])
    report(study, ["controls"], tmp_path)
    table, differences = (pd.read_csv(tmp_path / f"controls{suffix}.csv") for suffix in ("", "-differences"))
    assert not any("published" in column for column in table) and list(table["Seeds"]) == [2] * 4
    maps = [run.metrics["test"]["map"] for run in study.runs(study.rows("controls")[0])]
    assert table.loc[0, ["MAP", "MAP sd"]].tolist() == pytest.approx([np.mean(maps), np.std(maps, ddof=1)])
    first = differences.iloc[0]
    assert first["Low"] < first["Difference"] == pytest.approx(table["MAP"][1] - table["MAP"][0], abs=1e-5)
    assert len({task.source.load().fingerprint for task in study.tasks(["controls"])}) == 2


def test_the_thresholds_share_of_a_gain_is_paired_within_each_run(tiny, tmp_path):
    report(Study(Source(tiny.name), 2, NARROW), ["discnet-released"], tmp_path)
    row = pd.read_csv(tmp_path / "discnet-released.csv", index_col="Model").loc["As released"]
    differences = pd.read_csv(
        tmp_path / "discnet-released-differences.csv", index_col=["Model", "Less", "Metric"]
    )
    gain = differences.loc["As released", "its own Macro-F1 at 0.5", "Macro-F1 at two levels"]
    assert (
        gain["Low"]
        < gain["Difference"]
        == pytest.approx(row["Macro-F1 at two levels"] - row["Macro-F1 at 0.5"], abs=1e-5)
    )
    assert len(list(tmp_path.glob("runs/*.json"))) == 10


def test_a_failed_run_is_reported_without_private_text_and_stops_no_other(tiny, tmp_path, monkeypatch):
    private = Source(str(write_prepared(tiny, tmp_path / "notes")))
    study, write = Study(private, 1, NARROW | {"width": 6}), runs._write_run

    def fail_at_two_levels(corpus, settings, *rest):
        if settings.levels == 2:
            raise RuntimeError("SECRET")
        write(corpus, settings, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(runs, "_write_run", fail_at_two_levels)
        with pytest.raises(UserError, match="Levels: 2, seed 0: RuntimeError") as error:
            report(study, ["falis-levels"], tmp_path)
    assert "SECRET" not in str(error.value)
    assert list(pd.read_csv(tmp_path / "falis-levels.csv")["Seeds"]) == [1, 0, 1, 1]
    assert report(study, ["falis-levels"], tmp_path)[:2] == [
        "Runs: 4, of which 3 are finished.",
        "[1/1] falis-levels: Levels: 2, seed 0",
    ]


def test_dry_run_trains_nothing_and_verify_notices_a_changed_run(tiny, tmp_path, capsys):
    study = Study(Source(tiny.name), 1, NARROW | {"width": 5}, ["caml"])
    planned = study.tasks(["falis-2"])
    command.dry_run(planned)
    assert "hours" in capsys.readouterr().out and not any(map(finished, planned))
    report(study, ["falis-2"], tmp_path)
    command.verify(planned)
    assert "repeats (moved 0," in capsys.readouterr().out
    (run,) = map(finished, planned)
    run.record["metrics"]["dev"]["map"] += 0.001
    run.record["versions"]["icdbook"] = "0.0.1"
    (run.folder / "run.json").write_text(json.dumps(run.record))
    with pytest.raises(UserError, match="did not repeat: 1"):
        command.verify(planned)
    (run.folder / "run.json").write_text(json.dumps(run.record | {"arithmetic": "another"}))
    command.verify(planned)
    assert (
        "repeats (moved 0.001, allowed 0.02, as it had another processor or order of sums)"
        in capsys.readouterr().out
    )


def test_dry_run_does_not_time_a_network_in_place_of_another_model(tiny, capsys):
    unfinished = Study(Source(tiny.name), 1, {"max_tokens": 77}, ["tfidf", "evidence"])
    command.dry_run(unfinished.tasks(["benchmark", "evidence"]))
    *runs, total = capsys.readouterr().out.splitlines()
    assert runs and all("not projected" in line for line in runs) and "0.00 hours" in total


def test_a_run_stands_beside_the_figure_for_its_own_settings():
    class Stored:
        def __init__(self, model, **changes):
            self.model_name, self.settings = model, settings_for(model, "paper", changes)
            self.metrics = {
                "test": pd.Series(
                    0.5, [metric for table in TABLES.values() for metric in table.columns.values()]
                ).to_dict()
            }

    stored = {
        "long": Stored("discnet-re"),
        "short": Stored("discnet-re", max_tokens=2500),
        "other": Stored("caml", width=7),
        "falis": Stored("ontological", seed=3),
    }
    figures = beside_published(stored).set_index(["Model", "Metric"])["Published"].to_dict()
    assert figures["long", "macro_f1_harmonic_all_at_two_levels"] == 0.140
    assert figures["short", "macro_f1_harmonic_all_at_two_levels"] == 0.137
    assert figures["falis", "macro_f1_harmonic_shared_at_half"] == 0.245
    assert {name for name, _ in figures} == {"long", "short", "falis"}


@pytest.mark.parametrize(("model", "millions"), [("caml", 6.1), ("multirescnn", 11.9), ("laat", 21.9)])
def test_parameter_counts_are_the_published_ones(model, millions):
    labels = LabelSpace(10, [np.ones(8_922)], [], np.ones((8_922, 1), int))
    network = MODELS[model](settings_for(model, "paper"), labels, torch.zeros(51_900, 100), 0)
    assert sum(parameter.numel() for parameter in network.parameters()) / 1e6 == pytest.approx(
        millions, abs=0.06
    )


def test_codes_map_back_as_the_government_tables_say(outside_data):
    table = pd.read_csv(outside_data / "icd9cm/new_since_fy2008.csv", dtype=str, keep_default_na=False)
    edition = fy2008_codes()
    assert len(edition) == 13_677 + 3_768
    mapping = map_back([*table.code, "428.0", "585", "36.01"], edition)
    assert [mapping.get(code) or "" for code in table.code] == list(table.split_from_fy2008)
    assert "428.0" not in mapping and "585" not in mapping and mapping["36.01"] is None
    assert map_back(SPLIT_FROM, edition) == SPLIT_FROM


def study_arguments(corpus, out, seeds=1):
    return [
        "study",
        corpus.name,
        "--table=falis-2",
        "--model=ontological",
        f"--seeds={seeds}",
        f"--out={out}",
        *SLOW_ENOUGH,
    ]


def environment(cache):
    return os.environ | {"ICDBOOK_CACHE": str(cache), "OMP_NUM_THREADS": "1"}


def weights(cache):
    return {path.parent.name: path.read_bytes() for path in cache.glob("runs/[!.]*/weights.safetensors")}


@pytest.fixture(scope="module")
def undisturbed(tiny, tmp_path_factory):
    """Three seeds, trained by two studies at once that share a cache, one of them with two jobs."""
    cache = tmp_path_factory.mktemp("undisturbed")
    studies = [
        subprocess.Popen(
            [*COMMAND, *study_arguments(tiny, cache / str(jobs), 3), f"--jobs={jobs}"], env=environment(cache)
        )
        for jobs in (1, 2)
    ]
    assert [study.wait() for study in studies] == [0, 0] and len(weights(cache)) == 3
    assert (cache / "1/falis-2.csv").read_text() == (cache / "2/falis-2.csv").read_text()
    return weights(cache)


@pytest.mark.slow
def test_a_killed_study_resumes_from_its_last_epoch_to_the_same_result(tiny, undisturbed, tmp_path):
    from safetensors import safe_open

    process = subprocess.Popen(
        [*COMMAND, *study_arguments(tiny, tmp_path / "out")], env=environment(tmp_path)
    )
    (checkpoint,) = wait_for(lambda: list(tmp_path.glob("checkpoints/*.safetensors")))
    process.kill()
    process.wait()
    with safe_open(checkpoint, "np") as file:
        before = json.loads(file.metadata()["history"])
    assert 1 <= len(before) < 12 and not weights(tmp_path)
    assert icdbook(*study_arguments(tiny, tmp_path / "out"), env=environment(tmp_path)).returncode == 0
    ((key, resumed),) = weights(tmp_path).items()
    assert resumed == undisturbed[key]
    # The first epochs' very timings are kept, so they were not trained again.
    assert list(map(list, runs.Run(tmp_path / "runs" / key).history[: len(before)])) == before
    assert not checkpoint.exists() and not list(tmp_path.glob("runs/.draft*"))


@pytest.mark.slow
def test_a_cluster_finishes_though_a_worker_is_killed(tiny, undisturbed, tmp_path):
    pytest.importorskip("distributed", reason="the cluster extra is not installed")
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen(
                list(map(str, arguments)), env=environment(tmp_path), start_new_session=True
            )
            stack.callback(
                lambda: (process.poll() is None and os.killpg(process.pid, signal.SIGKILL), process.wait())
            )
            return process

        dask, about = (sys.executable, "-m", "dask"), tmp_path / "scheduler.json"
        local = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        start(*dask, "scheduler", *local, "--port=0", f"--scheduler-file={about}")
        address = json.loads(wait_for(lambda: about.exists() and about.read_text()))["address"]
        workers = [start(*dask, "worker", address, *local, "--nthreads=1", "--no-nanny") for _ in range(2)]
        study = start(*COMMAND, *study_arguments(tiny, tmp_path / "out", 3), f"--scheduler={address}")
        wait_for(lambda: len(list(tmp_path.glob("checkpoints/*.safetensors"))) == 2)
        workers[0].kill()
        assert study.wait(180) == 0
    assert weights(tmp_path) == undisturbed


def test_verify_asks_for_every_digit_only_at_the_same_precision(tiny, capsys, monkeypatch):
    monkeypatch.setattr("lib.study.checks.has_bfloat16", lambda device: False)
    ((task, name),) = Study(Source(tiny.name), 1, NARROW, ["caml"]).tasks(["falis-2"]).items()
    record = runs.cached_run(tiny, task.settings).record
    record["settings"]["precision"] = "bfloat16"
    record["metrics"]["dev"]["map"] += 0.001
    command.verify({}, [(replace(task, settings=replace(task.settings, precision="bfloat16")), name, record)])
    assert "repeats (moved 0.001, allowed 0.02, as it had another precision)" in capsys.readouterr().out


def test_fewer_filters_leave_the_word_vectors_whole():
    network = toy_network("ontological", "small", filters=2)
    notes = collate(toy_notes(), CPU)
    added = network.read(notes) - network.embedding(notes)
    assert added[..., :2].abs().sum() > 0 and added.shape[-1] == 6 and not added[..., 2:].any()
