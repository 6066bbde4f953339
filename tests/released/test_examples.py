"""The names and settings that the docs of release 0.2.0 showed still work, where they showed them."""

from pkgutil import resolve_name

import pytest

from lib.predict import predict
from lib.recipes import settings_for
from lib.runs import Run, cached_run

NAMES = """
    data_prep.corpora.load_corpus data_prep.corpus.Corpus.recoded data_prep.codes.system.CodeSystem
    data_prep.text.preprocessor.TextSettings lib.settings.Settings lib.models.settings.ModelSettings
    lib.runs.train_run lib.coders.base.Coder.explain_all lib.metrics.report.full_report
    lib.metrics.thresholds.tune_threshold lib.metrics.official.official_scores lib.study.intervals.paired_interval
    lib.book.chapter.Chapter.stored_table lib.study.scorecard.scorecard lib.study.stored.stored_runs
    lib.study.verdicts.Claim
"""
AS_RELEASED = (
    "equations=released bias=zero section_dropout=0.6 other_headings=untyped shuffle=0.8 truncation=rarest "
    "max_tokens=4500 batch_size=5 schedule=steps"
)


@pytest.mark.parametrize("name", NAMES.split())
def test_a_name_is_where_it_was(name):
    assert callable(resolve_name(name))


@pytest.mark.parametrize(
    ("model", "typed"),
    [
        ("caml", "kernels=6,8 recipe=paper"),
        ("bigru", "seed=1 section_types=100"),
        ("discnet-re", "max_tokens=2500"),
        ("discnet-re", "leak=0 learning_rate=0.01 shared_rate=0.1 embedding_dropout=0.2"),
        ("discnet-re", AS_RELEASED),
    ],
)
def test_the_settings_that_were_shown_are_taken(tiny, model, typed):
    changes = dict(change.split("=") for change in typed.split())
    assert settings_for(model, tiny, changes) != settings_for(model, tiny)


def test_training_and_predicting_from_python(tiny):
    run = cached_run(tiny, settings_for("discnet-re", "small", {"seed": 1, "epochs": 1}))
    (prediction,) = predict(Run(str(run.folder)), {"new": "Discharge Diagnosis:\nNSTEMI"}, top=3)
    assert run.metrics["dev"]["map"] > 0 and len(prediction["codes"]) == 3
