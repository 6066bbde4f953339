"""A user's model works wherever ours do, and its runs never mix with ours."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from data_prep.errors import UserError
from lib import plots
from lib.analysis.exports import compute_exports
from lib.book.chapter import Chapter
from lib.models.base import Model
from lib.models.caml import Caml
from lib.models.discnet import DiscNetRe
from lib.nn import attention
from lib.predict import predict
from lib.recipes import MODELS, colour_of, settings_for
from lib.runs import Run, cached_run
from tests.support import ROOT, icdbook, quick_settings

SCALED = """
from lib.models.caml import Caml

SCALE = {scale}


class Scaled(Caml):
    def pool(self, queries, states, lengths):
        return super().pool(SCALE * queries, states, lengths)
"""


class BagOfWords(Model):
    def build(self):
        self.output = nn.Linear(self.settings.vector_width, len(self.labels))

    def forward(self, notes, codes):
        return self.output(self.embedding(notes).amax(dim=1))[:, codes.places]


def scaled_in(folder, scale, more=""):
    (folder / "mine.py").write_text(SCALED.format(scale=scale) + more)
    return f"{folder}/mine.py:Scaled"


def scaled_in_a_cell(scale):
    exec(SCALED.format(scale=scale), cell := {"__name__": "__main__"})
    return cell["Scaled"]


@pytest.mark.parametrize("in_a_file", [True, False])
def test_an_edit_retrains_and_the_same_code_does_not(tiny, tmp_path, in_a_file):
    def run(scale):
        return cached_run(
            tiny, quick_settings(scaled_in(tmp_path, scale) if in_a_file else scaled_in_a_cell(scale))
        )

    stock, first, edited, again = cached_run(tiny, quick_settings("caml")), run(1), run(9), run(1)
    assert first.folder == again.folder and len({stock.folder, first.folder, edited.folder}) == 3
    assert np.array_equal(first.scores("dev"), stock.scores("dev"))
    assert not np.allclose(edited.scores("dev"), stock.scores("dev"))


def test_a_patched_formula_is_what_trains_and_never_becomes_the_stock_run(tiny, monkeypatch):
    settings, softmax = quick_settings("caml", seed=41), attention.attention_weights
    with monkeypatch.context() as patch:
        patch.setattr(attention, "attention_weights", lambda *arguments: softmax(*arguments).square())
        patched = cached_run(tiny, settings)
        queries, states = torch.randn(3, 2).double().requires_grad_(), torch.randn(1, 4, 2).double()
        assert torch.autograd.gradcheck(lambda given: attention.attend(given, states, np.array([4])), queries)
    stock = cached_run(tiny, settings)
    assert stock.model_name == "caml" and patched.model_name.startswith("caml@")
    assert not np.allclose(patched.scores("dev"), stock.scores("dev"))
    with pytest.raises(UserError, match="code of caml has changed"):
        predict(Run(patched.folder), {"a": "CHF"})


def test_an_edited_file_of_ours_gives_its_own_runs(tiny, tmp_path):
    shutil.copytree(ROOT / "lib", tmp_path / "lib")
    file = tmp_path / "lib/nn/attention.py"
    file.write_text(file.read_text().replace("scores.softmax(dim=-1)", "(9 * scores).softmax(dim=-1)"))
    stock = cached_run(tiny, quick_settings("caml"))
    script = (
        "from data_prep.corpora import load_corpus; from lib.runs import Run, cached_run;"
        f"print(cached_run(load_corpus('{tiny.name}'), Run('{stock.folder}').settings).folder)"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    edited = Run(result.stdout.strip())
    assert edited.model_name.startswith("caml@") and not np.allclose(
        edited.scores("dev"), stock.scores("dev")
    )


def test_opening_a_run_executes_nothing_until_the_user_names_the_file(tiny, tmp_path):
    model = scaled_in(tmp_path, 2, f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    run = cached_run(tiny, quick_settings(model))
    (tmp_path / "ran").unlink()
    assert not any(
        b"SCALE" in file.read_bytes() or b"mine.py" in file.read_bytes() for file in run.folder.iterdir()
    )
    result = icdbook("predict", run.folder, "-", input="CHF", cwd=tmp_path)
    assert "add --model FILE.py:Scaled" in result.stderr and not (tmp_path / "ran").exists()


def test_a_run_opens_after_a_harmless_edit_but_not_after_one_that_changes_its_scores(tiny, tmp_path):
    run, notes = cached_run(tiny, quick_settings(scaled_in(tmp_path, 2))), {"a": tiny.documents[0].text}
    before = predict(run, notes)
    assert predict(Run(run.folder, scaled_in(tmp_path, 2, "# A comment.\n")), notes) == before
    with pytest.raises(UserError, match="code of Scaled has changed"):
        predict(Run(run.folder, scaled_in(tmp_path, 9)), notes)


def test_a_model_from_nothing_is_explained_and_plotted(tiny):
    chapter = Chapter(tiny.name)
    run = chapter.run(BagOfWords, epochs=2, vector_epochs=1)
    assert run.history[1].loss < run.history[0].loss
    spans, weights = run.coder.explain(tiny.documents[0].text, ["428.0", "401.9"])
    assert weights.shape == (1, 2, len(spans)) and weights.min() >= 0 < weights.max()
    assert compute_exports(run, tiny)["clustering"] is None
    assert plots.learning_curves({"Mine": run}).axes[0].lines[0].get_color() == colour_of(run.model_name)


def test_a_subclass_keeps_its_papers_settings_and_analyses(tiny):
    class SquaredGates(DiscNetRe):
        class Reconciled(DiscNetRe.Reconciled):
            def gates(self, described, own):
                return super().gates(described, own).square()

    stock, own = (cached_run(tiny, quick_settings(model)) for model in ("discnet-re", SquaredGates))
    assert own.settings.renamed("discnet-re") == stock.settings
    assert np.mean(compute_exports(own, tiny)["gate_norms"]) < np.mean(
        compute_exports(stock, tiny)["gate_norms"]
    )
    assert colour_of(own.model_name) != colour_of("discnet-re")


def test_learning_curves_take_every_model(tiny):
    runs = {model: cached_run(tiny, quick_settings(model)) for model in MODELS}
    assert len({line.get_color() for line in plots.learning_curves(runs).axes[0].lines}) == len(MODELS)


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("x = 1\ny = z\n", "Mine", "mine.py, line 2: NameError"),
        ("class Mine: ...", "Mine", "must be a subclass"),
        ("class Mine: ...", "mine", "Did you mean 'Mine'"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, source, name, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UserError, match=message):
        settings_for(f"{tmp_path}/mine.py:{name}", "small")


def test_a_model_that_ignores_the_sample_of_codes_is_told_what_to_do(tiny):
    class AllCodes(Caml):
        def forward(self, notes, codes):
            return super().forward(notes, self.all_codes)

    with pytest.raises(UserError, match=r"codes\.of"):
        cached_run(tiny, quick_settings(AllCodes, sampled_labels=4, batch_size=2))


@pytest.mark.slow
def test_a_study_trains_it_in_other_processes_beside_ours(tiny, tmp_path):
    options = ["--seeds=2", "--jobs=2", "--set=epochs=1", "--set=max_tokens=50", f"--out={tmp_path}/out"]
    result = icdbook("study", tiny.name, "--model=caml", f"--model={scaled_in(tmp_path, 3)}", *options)
    assert result.returncode == 0, result.stderr
    differences = pd.read_csv(tmp_path / "out/benchmark-differences.csv")
    assert set(zip(differences["Model"], differences["Less"], strict=True)) == {("Scaled", "CAML")}


@pytest.mark.slow
def test_the_page_on_adding_a_model_runs_as_it_is_written(tmp_path):
    page = (ROOT / "book/reference/own-model.md").read_text(encoding="utf-8")
    (model, cell), commands = (re.findall(rf"```{kind}\n(.*?)```", page, re.S) for kind in ("python", "bash"))
    (tmp_path / "my_model.py").write_text(model)
    (tmp_path / "cell.py").write_text(cell)
    script = "\n".join([*commands, "python cell.py"])
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "SigmoidCaml" in result.stdout and len(model.splitlines()) <= 30
    means = pd.read_csv(tmp_path / "comparison/comparison.csv", index_col="name")["mean"]
    assert means["mine"] > Run(tmp_path / "mine").record["frequency_map"] + 0.1 and means["discnet"] > 0
