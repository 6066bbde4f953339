"""Each model's behaviour is pinned to its version number.

If a change is meant to alter scores, raise the model's version in `lib/recipes.py` and record the new outputs
with `python -m tests.released.test_fixed_outputs`. Recording refuses to overwrite a version.
"""

import json
from pathlib import Path

import pytest

from data_prep.corpora import load_corpus
from lib.recipes import MODELS, TRIALS, settings_for
from lib.runs import cached_run

HERE = Path(__file__).parent
PINNED = HERE / "fixed_outputs.json"
NARROW = {"width": 8, "vector_width": 8, "vector_epochs": 1, "epochs": 1, "max_tokens": 120}
VARIANTS = [(model, recipe, {}) for model in MODELS for recipe in ("paper", "small")]
VARIANTS += [
    ("discnet-re", "small", {"equations": "released", "shuffle": 0.8}),
    ("discnet-re", "small", {"leak": 0.5}),
    ("ontological", "small", {"sampled_labels": 60}),
]


def name_of(model, recipe, changes):
    return " ".join([model, f"v{MODELS[model].version}", recipe, *changes])


def outputs(model, recipe, changes):
    # A recipe's trial and leak are choices of settings, and no change in the model.
    usual = TRIALS["usual"] | {"leak": 0} if recipe == "small" else {}
    settings = settings_for(model, recipe, NARROW | usual | changes)
    run = cached_run(load_corpus(HERE / "format-1/documents.parquet"), settings)
    scores = run.scores("dev")
    return [
        float(each)
        for each in (*(epoch.loss for epoch in run.history), scores.std(), scores.std(axis=0).mean())
    ]


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda each: name_of(*each))
def test_behaviour_changes_only_with_the_version(variant):
    # Loose enough for another processor's rounding.
    assert outputs(*variant) == pytest.approx(
        json.loads(PINNED.read_text())[name_of(*variant)], rel=3e-3, abs=1e-5
    )


if __name__ == "__main__":
    old = json.loads(PINNED.read_text()) if PINNED.exists() else {}
    lines = (
        f" {json.dumps(name_of(*each))}: {old.get(name_of(*each)) or outputs(*each)}" for each in VARIANTS
    )
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
