"""A setting either changes the model or is refused, so that no ablation is a silent no-op."""

from dataclasses import replace

import pytest

from data_prep.errors import UserError
from lib.recipes import MODELS, SMALL, TRIALS, settings_for
from lib.study.plan import Study
from lib.study.tasks import Source


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("caml", {"widht": 3}, "Did you mean 'width'"),
        ("caml", {"epochs": "2.5"}, "valid integer"),
        ("caml", {"learning_rate": "nan"}, "finite number"),
        ("caml", {"batch_size": 0}, "greater than or equal to 1"),
        ("caml", {"kernels": "3,0"}, "kernels can't be"),
        ("caml", {"shortcut": "maybe"}, "valid boolean"),
        ("caml", {"stop_on": "macrof1"}, "Did you mean 'macro_f1'"),
        ("caml", {"model": "laat"}, "not a setting"),
        ("tfidf", {"encoder": "lstm"}, "setting of tfidf.*lemmas"),
        ("hypercore", {"label_vectors": "reconciled"}, "setting of hypercore.*kernels"),
        ("discnet", {"tokens": "plain", "lemmas": False}, "sentence_level=true needs tokens=spacy"),
        ("discnet", {"gate": "open"}, "would change nothing here. It needs label_vectors=reconciled"),
        ("ontological", {"levels": 1, "random_ontology": True}, "It needs levels above 1"),
    ],
)
def test_a_wrong_setting_is_named(model, changes, message):
    with pytest.raises(UserError, match=message):
        settings_for(model, "small", changes)


def test_typed_text_is_the_same_as_the_value():
    typed = {"kernels": "6, 8", "shortcut": "False", "epochs": "3", "learning_rate": "1e-2"}
    values = {"kernels": [6, 8], "shortcut": False, "epochs": 3, "learning_rate": 0.01}
    assert settings_for("caml", "paper", typed) == settings_for("caml", "paper", values)


def test_a_study_sets_each_setting_on_the_models_that_have_it(tiny):
    study = Study(Source(tiny.name), 1, {"tau": "7", "epochs": "2"})
    settings = {task.settings.model: task.settings for task in study.tasks(study.table_names(["benchmark"]))}
    assert (settings["discnet-re"].tau, settings["caml"].epochs) == (7, 2)
    assert settings["tfidf"] == settings_for("tfidf", tiny, same_tokens=True)
    with pytest.raises(UserError, match="setting of these models: 'tau'"):
        Study(Source(tiny.name), 1, {"tau": "7"}, ["caml"]).table_names(["benchmark"])


def test_the_small_recipe_slips_no_papers_part_into_another_model():
    shared_help = {"recipe", *SMALL, *TRIALS["usual"], "attention_width", "leak", "scale_to_corpus"}
    for model in MODELS:
        paper, small = (settings_for(model, recipe).as_dict() for recipe in ("paper", "small"))
        for_an_encoder = {"tokens", "max_tokens", "segment", "markers", "state_norm", "neighbours"}
        allowed = shared_help | for_an_encoder if model == "plm-icd" else shared_help
        assert {name for name in paper if paper[name] != small[name]} <= allowed
        assert not paper.get("sampled_labels")
    assert not shared_help & {"section_types", "sentence_level", "label_vectors", "levels", "kernels"}


def test_the_default_recipe_follows_the_number_of_training_notes(tiny):
    def default(notes, **changes):
        return settings_for("caml", replace(tiny, documents=(tiny.split("train")[0],) * notes), changes)

    small = settings_for("caml", "small")
    assert default(50).learning_rate == default(500).learning_rate == small.learning_rate
    assert default(50_000).learning_rate == pytest.approx(small.learning_rate / 10)
    assert default(50_000, recipe="small") == small
    assert settings_for("caml", replace(tiny, kind="mimic")) == settings_for("caml", "paper")
    with pytest.raises(UserError, match="Give the corpus"):
        settings_for("caml", "sized")


def test_models_that_are_compared_read_the_same_tokens_but_keep_their_own_elsewhere(tiny):
    def tokens(model, recipe, **options):
        settings = settings_for(model, recipe, **options)
        return settings.tokens, settings.lemmas, settings.max_tokens

    models = ("tfidf", "caml", "ontological", "discnet-re")
    assert (
        len(
            {tokens(model, tiny, same_tokens=True) for model in models}
            | {tokens(model, "bare") for model in models}
        )
        == 1
    )
    assert (
        tokens("discnet-re", tiny) == tokens("discnet-re", "paper", same_tokens=True) != tokens("caml", tiny)
    )
