"""Runs of format 1, in which every model had the same 56 settings and every network the same parts."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from lib.coders.evidence.features import names_as_array
from lib.formats.mixed import mixed_model
from lib.models.base import Model
from lib.recipes import MODELS
from lib.settings import Card, Settings

# The settings that said which parts a network had. Today a model's class says that.
USUAL_PARTS = {
    "encoder": "convolution",
    "sentence_level": False,
    "label_vectors": "separate",
    "attention_width": 0,
    "output": "attention",
    "equations": "described",
    "length_term": False,
    "output_projection": False,
    "heads": 1,
    "levels": 1,
}
_DISCNET = {"encoder": "gru", "output_projection": True}
OWN_PARTS: dict[str, dict[str, object]] = {
    "mvc-lda": {"length_term": True},
    "mvc-rlda": {"length_term": True},
    "multirescnn": {"encoder": "residual"},
    "laat": {"encoder": "lstm"},
    "jointlaat": {"encoder": "lstm", "output": "joint", "levels": 2},
    "hypercore": {"output": "hyperbolic"},
    "msatt-kg": {"encoder": "dense", "label_vectors": "tree"},
    "isd": {"encoder": "concatenated", "label_vectors": "tied", "output": "shared"},
    **dict.fromkeys(("bigru", "discnet", "discnet-re"), _DISCNET),
}
# A weight is offered under each name that a model may have for it today, and the model takes those that it needs.
RENAMED = [
    (r"^codes\.", ""),
    (r"^codes\.queries", "vectors"),
    (r"^codes\.", "tree."),
    (r"^codes\.(describe\.encoder)?", lambda old: "reconciled.title_gru" if old[1] else "reconciled."),
    (r"^biases\.0", "bias"),
    (r"^biases\.1", "parent_bias"),
    (r"^ancestor_queries\.0", "parent_queries"),
    (r"^ancestor_weights\.1_1", "parent_weights"),
    (r"^keys\.0", "to_key"),
    (r"^keys\.1", "to_parent_key"),
    (r"^pull\.own_table", "title_table"),
    (r"^encoder\.words", "encoder"),
    (r"^encoder\.recurrent", "encoder"),
    (r"^encoder\.sentences", "sentence_gru"),
    (r"^encoder\.sentence_projection", "sentence_projection"),
]

# The evidence coder's features, in the order of their columns.
_FOUND = ("same stem", "near", "in passage", "in note")
_ENTRY = (
    "prior, marked, borrowed, times marked, times for others, times found, share right, share marked, length"
)
_CODE = "code's prior, code's notes, code's odds of use, family's notes, code's length"
_HIT = [
    *("naive odds", "whole gain"),
    *(f"{what} {where}" for what in ("share", "loss", "worst gap") for where in _FOUND),
    *(
        "gain near",
        "best gain near",
        "share of same words",
        "share in order",
        "steps back",
        "anchor's repeats",
    ),
    *("words", "gaps", "pauses", "anchor's tag", "mean tag", "highest tag", "lowest tag", "tags between"),
    *(
        "tags beside",
        "tag before",
        "tag after",
        "unexplained before",
        "unexplained after",
        "most unexplained",
    ),
    *("mention beyond", "capitals", "place in note"),
    *_ENTRY.split(","),
    *_CODE.split(",")[1:],
]
_HERE = ("overlapping", "same words", "longer", "shorter", "overlapping sibling", "overlapping cousin")
_STANDING = [
    *(f"lead over {rival}" for rival in _HERE),
    "rivals' chances",
    "share of chances",
    "chance by share",
]
_RIVALS = [*_HERE, "sibling elsewhere", "cousin elsewhere", "itself elsewhere", *_STANDING]
_CODES = ["best logit", "expected hits", "any hit", "rank", *_HIT, "first logit", "context"]
_CODES += [*_RIVALS, *(f"most {name}" for name in _STANDING)]


def _has_own_parts(old: Mapping[str, Any]) -> bool:
    """Whether today's class of this name can be the network that the old settings describe."""
    name = old["model"]
    names, parts = MODELS[name].Settings.names(), USUAL_PARTS | OWN_PARTS.get(name, {})
    if any(old[part] != usual for part, usual in parts.items() if part not in names):
        return False
    pull = {"dr-caml": "weights", "mvc-rlda": "queries"}.get(name)
    if "label_vectors" in names and old["label_vectors"] in ("separate", "tree"):
        return False
    return pull in (None, old["pull"]) and ("attention_width" not in names or old["attention_width"] > 0)


def model_and_settings(old: Mapping[str, Any]) -> tuple[type[Card], Settings]:
    """Settings that the model never used are dropped."""
    model = MODELS[old["model"]]
    if issubclass(model, Model) and not _has_own_parts(old):
        return mixed_model(old)
    kept = {name: old[name] for name in ("model", *model.Settings.names()) if name in old}
    if "pull_strength" in kept and old["pull"] != "queries" and old["model"] == "ontological":
        kept["pull_strength"] = 0
    if kept.get("leave_out") in (
        "translations",
        "siblings",
    ):  # The stored lexicon has or lacks them, as it was.
        kept["leave_out"] = "nothing"
    return model, model.Settings.parse(kept)


def weights_of(old: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    weights = {name: array[:, :, 0] if array.ndim == 4 else array for name, array in old.items()}
    for name, array in list(weights.items()):
        for pattern, replacement in RENAMED:
            weights.setdefault(re.sub(pattern, replacement, name), array)  # type: ignore[call-overload]
    if "tagger" in old:
        weights["breadth"] = np.array([400, 12, 250, 3])
        names = {
            "hits": _HIT,
            "codes": _CODES,
            "lexicon.records": _ENTRY.split(","),
            "records": _CODE.split(","),
        }
        for part, features in names.items():
            # Without rivals, the last columns were left out.
            width = len(old.get(f"{part}.centre", features))
            weights[f"{part}.names"] = names_as_array([" ".join(name.split()) for name in features[:width]])
    return weights
