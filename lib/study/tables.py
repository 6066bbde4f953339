"""Every table by name: the papers' own, and our checks."""

from collections.abc import Mapping
from typing import Any, get_args

from lib.coders.evidence.settings import Omission
from lib.recipes import MODELS, TRIALS
from lib.study.discnet_tables import DISCNET_TABLES
from lib.study.falis_tables import FALIS_TABLES
from lib.study.table import Row, Table, against
from lib.study.trials import TRIALS_TABLE

# A table trains without downloading a model, so `plm-icd` gets a row only when it is asked for.
_NOT_BASELINES = ("bigru", "discnet", "discnet-re", "plm-icd", "evidence")
BENCHMARKED = [*(name for name in MODELS if name not in _NOT_BASELINES), "discnet-re"]


def _control(
    name: str, model: str, without: Mapping[str, Any], added: Mapping[str, Any], dials: tuple[str, str]
) -> list[Row]:
    return [
        row
        for dial in dials
        for row in (
            Row(f"No {name}, {dial}", model, without, variant=dial),
            Row(f"With {name}, {dial}", model, added, versus=f"No {name}, {dial}", variant=dial),
        )
    ]


def _sampling(model: str) -> list[Row]:
    variants: dict[str, dict[str, Any]] = {
        "all labels": {"sampled_labels": 0},
        "768 sampled": {"sampled_labels": 768},
        "768 sampled, bfloat16": {"sampled_labels": 768, "precision": "bfloat16"},
        "1,024 sampled": {"sampled_labels": 1024},
    }
    rows = [
        Row(f"{model}, {name}", model, {"recipe": "small", **TRIALS["usual"], "leak": 0, **changes})
        for name, changes in variants.items()
    ]
    return against(rows[0].label, rows)


def _gradients(model: str) -> list[Row]:
    """Every code is scored, as in the benchmark. So the 64 are a smaller share than under the default recipe."""
    exact = Row(f"{model}, exact", model, {"sampled_labels": 0, "sampled_gradients": 0})
    drawn = Row(
        f"{model}, 64 drawn", model, {"sampled_labels": 0, "sampled_gradients": 64}, versus=exact.label
    )
    return [exact, drawn]


TABLES = {
    **DISCNET_TABLES,
    **FALIS_TABLES,
    "benchmark": Table(
        "Every model",
        {
            "MAP": "map",
            "P@8": "precision_at_8",
            "Micro-F1": "micro_f1",
            "Macro-F1": "macro_f1_harmonic_all",
            "Macro-AUC": "macro_auc",
        },
        against("DiscNet+RE", [Row(MODELS[model].label, model) for model in BENCHMARKED]),
    ),
    "trials": TRIALS_TABLE,
    "evidence": Table(
        "The evidence coder",
        {"MAP": "map", "Micro-F1": "micro_f1"},
        against(
            "Train",
            [
                Row("Train", "evidence"),
                Row("Train and dev", "evidence", {"learn_from_dev": True}),
                Row("Train, no spans", "evidence", {"leave_out": "spans"}),
            ],
        ),
    ),
    "evidence-parts": Table(
        "The evidence coder without one part at a time",
        {"MAP": "map", "Micro-F1": "micro_f1"},
        against("nothing", [Row(part, "evidence", {"leave_out": part}) for part in get_args(Omission)]),
        split="dev",
    ),
    "clusters": Table(
        "The two models of Falis's Figure 4",
        {"MAP": "map"},
        [Row("One head", "ontological", {"levels": 1}), Row("Ontological Attention", "ontological")],
    ),
    "controls": Table(
        "Controls on the simulator: each mechanism with its dial up and at zero",
        {"MAP": "map", "Micro-F1": "micro_f1", "Macro-F1": "macro_f1_harmonic_present"},
        [
            *_control("sections in a BiGRU", "bigru", {}, {"section_types": 100}, ("history=1", "history=0")),
            # A BiGRU can read a heading and remember it. A convolution can't, so it shows what the types add.
            *_control("sections in CAML", "caml", {}, {"section_types": 100}, ("history=1", "history=0")),
            *_control(
                "titles",
                "bigru",
                {},
                {"label_vectors": "reconciled"},
                ("rare_codes=250", "rare_codes=0,abbreviations=1"),
            ),
            # A code with no sibling has its parent's head to itself, and a second head helps on its own.
            # So the model without ancestors keeps the heads, and has them dealt out at random.
            *_control(
                "ancestors", "ontological", {"random_ontology": True}, {}, ("siblings=1", "siblings=0")
            ),
        ],
    ),
    "discnet-controls": Table(
        "Controls on the simulator for DiscNet's gate and sentence level",
        {"MAP": "map", "Micro-F1": "micro_f1", "Macro-F1": "macro_f1_harmonic_present"},
        [
            # A gate can only gain where some titles mislead, as they do when clinicians write in shorthand.
            *_control(
                "learned gate",
                "bigru",
                {"label_vectors": "reconciled", "gate": "open"},
                {"label_vectors": "reconciled"},
                ("abbreviations=1", "abbreviations=0"),
            ),
            # Whether an illness is past or present is said by its whole sentence.
            *_control("sentences", "bigru", {}, {"sentence_level": True}, ("history=1", "history=0")),
        ],
    ),
    "sampling": Table(
        "Sampled labels and bfloat16 against exact training",
        {"MAP": "map", "Seconds an epoch": "epoch_seconds", "Seconds to equal MAP": "seconds_to_equal"},
        [row for model in ("caml", "discnet-re", "ontological") for row in _sampling(model)],
        split="dev",
    ),
    "gradients": Table(
        "Sampled gradients against exact ones",
        {"MAP": "map", "Seconds an epoch": "epoch_seconds"},
        [row for model in ("caml", "discnet-re", "ontological") for row in _gradients(model)],
        split="dev",
    ),
}
