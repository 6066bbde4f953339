"""Each model's scores are pinned to its version number.

If a change is meant to alter them, raise the `version` in the model's file and record the new scores with
`python -m tests.released.test_fixed_outputs`. Recording never overwrites a version.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from data_prep.corpora import load_corpus
from lib.recipes import MODELS, TRIALS, settings_for
from lib.runs import cached_run
from tests.support import toy_encoder

HERE = Path(__file__).parent
PINNED = HERE / "fixed_outputs.json"
NARROW = {"width": 8, "vector_width": 8, "vector_epochs": 1, "epochs": 1, "max_tokens": 120}
VARIANTS = [(model, recipe, {}) for model in MODELS for recipe in ("paper", "small")]
VARIANTS += [
    ("discnet-re", "small", {"equations": "released", "shuffle": 0.8}),
    ("discnet-re", "small", {"leak": 0.5}),
    ("discnet", "small", {"label_vectors": "mean"}),
    ("plm-icd", "small", {"titles": True, "levels": 3, "frozen": False}),
    ("ontological", "small", {"sampled_labels": 60}),
    ("ontological", "small", {"heads": 2, "random_ontology": True}),
]
PINS = 12


def name_of(model, recipe, changes):
    return " ".join([model, f"v{MODELS[model].version}", recipe, *changes])


def trained(model, recipe, changes):
    # A recipe's trial and leak are choices of settings, and no change in the model.
    usual = TRIALS["usual"] | {"leak": 0} if recipe == "small" else {}
    usual |= {"pretrained": str(toy_encoder())} if model == "plm-icd" else {}
    settings = settings_for(model, recipe, where_possible=NARROW | usual | changes)
    return cached_run(load_corpus(HERE / "format-1/documents.parquet"), settings)


def record(run):
    """The loss, and the logits of some pairs of note and code: the highest ones, and some drawn at random."""
    scores = run.scores("dev")
    drawn = np.random.default_rng(0).integers(scores.size, size=PINS // 2)
    pairs = zip(
        *np.unravel_index([*np.argsort(-scores, axis=None)[: PINS // 2], *drawn], scores.shape), strict=True
    )
    logits = [
        (int(note), run.labels.codes[code], round(float(scores[note, code]), 5)) for note, code in pairs
    ]
    return {"losses": [epoch.loss for epoch in run.history], "logits": logits}


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: name_of(*variant))
def test_scores_change_only_with_the_version(variant):
    run, pinned = trained(*variant), json.loads(PINNED.read_text())[name_of(*variant)]
    found = [run.scores("dev")[note, run.labels.column[code]] for note, code, _ in pinned["logits"]]
    expected = [logit for *_, logit in pinned["logits"]]
    # Loose enough for another processor's rounding, which the evidence coder's thousands of steps magnify.
    share = 0.05 if variant[0] == "evidence" else 0.005
    assert found == pytest.approx(expected, abs=share * np.ptp(expected))
    assert [epoch.loss for epoch in run.history] == pytest.approx(pinned["losses"], rel=3e-3)


if __name__ == "__main__":
    old = json.loads(PINNED.read_text()) if PINNED.exists() else {}
    pins = {
        name_of(*variant): old.get(name_of(*variant)) or record(trained(*variant)) for variant in VARIANTS
    }
    PINNED.write_text(
        "{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(pins[name])}" for name in pins) + "\n}\n"
    )
