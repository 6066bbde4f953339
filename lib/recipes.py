"""The models by name, and the two recipes that they are trained under."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from data_prep.corpus import Corpus
from data_prep.errors import check_choice
from lib.settings import Settings


@dataclass(frozen=True)
class Model:
    """A model's settings, each part listing only what differs from the defaults.

    Attributes:
        version: Raised whenever the same settings and data would give other scores.
        paper: The published settings.
        small: What this model needs under the small recipe, beyond the help that all models get.
    """

    version: int
    paper: Mapping[str, Any] = field(default_factory=dict)
    small: Mapping[str, Any] = field(default_factory=dict)


LABEL_REGULARISATION: dict[str, Any] = {"pull": "queries", "pull_strength": 5e-4}
_BIGRU = {
    "tokens": "spacy",
    "lemmas": True,
    "max_tokens": 4000,
    "encoder": "gru",
    "state_dropout": 0.2,
    "label_vectors": "tied",
    "output_projection": True,
    "bias": "none",
    "batch_size": 12,
    "patience": 5,
    "stop_on": "precision_at_8_and_15",
}
_DISCNET = _BIGRU | {"section_types": 100, "sentence_level": True}
# At the small recipe's rates the output's ReLU can die in every unit, before attention has found any word.
_LEAKY = {"leak": 0.5}
_CAML = {"width": 50, "embedding_dropout": 0.2, "learning_rate": 1e-4, "stop_on": "precision_at_8"}
_ONTOLOGICAL = {
    "max_tokens": 4500,
    "embedding_dropout": 0.2,
    "kernels": (6, 8, 10, 12),
    "width": 256,
    "levels": 3,
    "ancestor_weight": 0.1,
    "class_weight_power": 0.25,
    "stop_on": "macro_f1",
}

_MVC = {
    "max_tokens": 10_000,
    "embedding_dropout": 0.2,
    "kernels": (6, 8, 10, 12),
    "width": 70,
    "length_term": True,
    "learning_rate": 1e-3,
    "batch_size": 4,
    "stop_on": "micro_f1",
}
_MULTIRESCNN = _CAML | {"encoder": "residual", "kernels": (3, 5, 9, 15, 19, 25), "state_dropout": 0.2}
_LAAT = {
    "max_tokens": 4000,
    "freeze_vectors": True,
    "embedding_dropout": 0.3,
    "encoder": "lstm",
    "width": 512,
    "attention_width": 512,
    "learning_rate": 1e-3,
    "schedule": "plateau",
    "batch_size": 8,
    "epochs": 50,
    "patience": 6,
    "stop_on": "micro_f1",
}
_SMALL_LAAT = {"width": 32, "attention_width": 64}
_HYPERCORE = _CAML | {"output": "hyperbolic", "width": 200, "embedding_dropout": 0.4}
_MSATT = {
    "max_tokens": 4000,
    "embedding_dropout": 0.2,
    "encoder": "dense",
    "kernels": (1, 3, 3, 3, 3, 3),
    "label_vectors": "tree",
    "learning_rate": 1e-3,
    "stop_on": "precision_at_8",
}
_ISD = {
    "max_tokens": 4000,
    "embedding_dropout": 0.1,
    "encoder": "concatenated",
    "kernels": (5, 7, 9, 11),
    "width": 64,
    "state_dropout": 0.1,
    "label_vectors": "tied",
    "output": "shared",
    "learning_rate": 3e-4,
    "schedule": "warm_up",
    "clip_norm": 10,
    "batch_size": 32,
    "stop_on": "precision_at_8",
}

MODELS = {
    "frequency": Model(1),
    "tfidf": Model(1, {"max_tokens": 4500}),
    "caml": Model(1, _CAML),
    "dr-caml": Model(1, _CAML | {"pull": "weights", "pull_strength": 0.01}),
    "mvc-lda": Model(1, _MVC),
    "mvc-rlda": Model(1, _MVC | {"width": 90, **LABEL_REGULARISATION}),
    "multirescnn": Model(1, _MULTIRESCNN, {"width": 11}),
    "laat": Model(1, _LAAT, _SMALL_LAAT),
    "jointlaat": Model(1, _LAAT | {"output": "joint", "levels": 2}, _SMALL_LAAT),
    "hypercore": Model(1, _HYPERCORE),
    "msatt-kg": Model(1, _MSATT),
    "isd": Model(1, _ISD, {"width": 16}),
    "bigru": Model(1, _BIGRU, _LEAKY),
    "discnet": Model(1, _DISCNET, _LEAKY),
    "discnet-re": Model(1, _DISCNET | {"label_vectors": "reconciled", "gate_penalty": 1e-4}, _LEAKY),
    "ontological": Model(1, _ONTOLOGICAL),
    "evidence": Model(1, {"max_tokens": 10_000}),
}

# The same help for every model. None of it is a part that one paper contributes.
SMALL = {
    "min_documents": 1,
    "vector_epochs": 20,
    "centre_vectors": True,
    "freeze_vectors": False,
    "vector_norm": 5.0,
    "vector_width": 64,
    "width": 64,
    "shortcut": True,
    "identity_start": True,
    "bias": "prior",
    "scale_to_corpus": True,
    "schedule": "constant",
    "sampled_labels": 768,
    "batch_size": 16,
    "epochs": 15,
    "patience": 3,
    "stop_on": "map",
}
_USUAL = {"learning_rate": 1e-2, "shared_rate": 0.1, "embedding_dropout": 0.2}
# Every network tries these four on CodiEsp-D's dev split: see `lib.study.trials`.
TRIALS = {
    "usual": _USUAL,
    "faster tables": _USUAL | {"learning_rate": 2e-2, "shared_rate": 0.05},
    "faster layers": _USUAL | {"shared_rate": 0.3},
    "more dropout": _USUAL | {"embedding_dropout": 0.4},
}
WINNING_TRIAL = {
    "caml": "faster tables",
    "dr-caml": "usual",
    "mvc-lda": "more dropout",
    "mvc-rlda": "more dropout",
    "multirescnn": "usual",
    "laat": "more dropout",
    "jointlaat": "more dropout",
    "hypercore": "more dropout",
    "msatt-kg": "more dropout",
    "isd": "faster layers",
    "bigru": "faster layers",
    "discnet": "faster layers",
    "discnet-re": "faster layers",
    "ontological": "usual",
}


def settings_for(model: str, recipe: str, changes: Mapping[str, object] | None = None) -> Settings:
    """A model's settings under a recipe. `changes` may name another recipe."""
    check_choice(model, MODELS, "model")
    changes = {"recipe": recipe, **(changes or {})}
    trial = TRIALS[WINNING_TRIAL.get(model, "usual")]
    small = {**SMALL, **MODELS[model].small, **trial} if changes["recipe"] == "small" else {}
    return Settings(model=model).changed({**MODELS[model].paper, **small, **changes})


def default_recipe(corpus: Corpus) -> str:
    return "paper" if corpus.kind == "mimic" else "small"
