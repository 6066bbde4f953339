"""The tables of Zhang et al., with the figures that they published for MIMIC-III."""

from dataclasses import replace
from typing import Any

from lib.study.table import Row, Table, against


# DiscNet's own F1 scores come from its two-level threshold, and its baselines' from 0.5.
def _discnet_scores(figures: str, threshold: str = "_at_two_levels") -> dict[str, float]:
    bands = (f"macro_f1_harmonic_{band}{threshold}" for band in ("head", "body", "tail"))
    f1 = (f"macro_f1_harmonic_all{threshold}", f"micro_f1{threshold}")
    return dict(
        zip(
            ("macro_auc", "micro_auc", *f1, "precision_at_8", "precision_at_15", *bands),
            map(float, figures.split()),
            strict=False,
        )
    )


def _baseline(label: str, model: str, limit: int, figures: str) -> Row:
    return Row(
        f"{label}, {limit:,}",
        model,
        {"max_tokens": limit},
        _discnet_scores(figures, "_at_half"),
        f"DiscNet+RE, {limit:,}",
    )


_RELEASED_EQUATIONS: dict[str, Any] = {"equations": "released", "section_dropout": 0.6}
_WITH_BIAS = {"bias": "zero"}
_RELEASED_TRAINING = {"batch_size": 5, "schedule": "steps"}
_RELEASED: dict[str, Any] = (
    _RELEASED_EQUATIONS
    | _WITH_BIAS
    | _RELEASED_TRAINING
    | {"other_headings": "untyped", "truncation": "rarest", "shuffle": 0.8}
)
_SMALL_AS_USUAL = {"bias": "prior", "batch_size": 16, "schedule": "constant"}


def _as_released(row: Row, label: str) -> Row:
    return replace(
        row, label=label, changes={**_RELEASED, **row.changes}, small={**row.small, **_SMALL_AS_USUAL}
    )


def _both_variants(limit: int, figures: str) -> list[Row]:
    described = Row(f"DiscNet+RE, {limit:,}", "discnet-re", {"max_tokens": limit}, _discnet_scores(figures))
    return [
        described,
        replace(_as_released(described, f"DiscNet+RE as released, {limit:,}"), versus=described.label),
    ]


def _ablation(label: str, model: str, figures: str, versus: str, **changes: object) -> Row:
    """The paper ablates at 2,500 tokens. The small recipe keeps the usual limit, and so shares the book's runs."""
    return Row(
        label, model, {"max_tokens": 2500, **changes}, _discnet_scores(figures), versus, {"max_tokens": 4000}
    )


_RULES = {"": "", " at 0.5": "_at_half", " at two levels": "_at_two_levels"}
_F1_BY_RULE = {
    f"{name}{rule}": metric + suffix
    for rule, suffix in _RULES.items()
    for name, metric in {"Macro-F1": "macro_f1_harmonic_all", "Micro-F1": "micro_f1"}.items()
}
_DISCNET_COLUMNS = {
    "Macro-AUC": "macro_auc",
    "Micro-AUC": "micro_auc",
    **_F1_BY_RULE,
    "P@8": "precision_at_8",
    "P@15": "precision_at_15",
    "MAP": "map",
}
_BAND_COLUMNS = {
    f"{band.title()}{rule}": f"macro_f1_harmonic_{band}{_RULES[rule]}"
    for rule in ("", " at two levels")
    for band in ("head", "body", "tail")
}
_SELF_TAUGHT, _FULL = "DiscNet+RE, self-taught", "DiscNet+RE, tau 1000"
_BIGRU, _DISCOURSE, _DISCNET = (
    _ablation("BiGRU", "bigru", ".904 .986 .097 .562 .734 .581 .369 .164 .052", ""),
    _ablation(
        "BiGRU+discourse", "bigru", ".919 .988 .115 .583 .752 .601 .408 .211 .063", "BiGRU", section_types=100
    ),
    _ablation("Only DiscNet", "discnet", ".919 .988 .119 .583 .757 .605 .419 .216 .064", "BiGRU+discourse"),
)
_RECONCILED = [
    _ablation(
        "Only RE, self-taught",
        "bigru",
        ".942 .990 .126 .567 .750 .595 .400 .214 .086",
        "BiGRU",
        label_vectors="reconciled",
    ),
    _ablation(
        _SELF_TAUGHT,
        "discnet-re",
        ".943 .990 .134 .575 .756 .603 .420 .235 .097",
        "Only DiscNet",
        gate_penalty=0,
    ),
    _ablation(
        "DiscNet+RE, constant gates",
        "discnet-re",
        ".938 .990 .129 .574 .757 .603 .419 .225 .082",
        _SELF_TAUGHT,
        gate="open",
        gate_penalty=0,
    ),
    _ablation(
        "DiscNet+RE, tau 100",
        "discnet-re",
        ".947 .991 .132 .578 .756 .606 .420 .241 .106",
        _SELF_TAUGHT,
        tau=100,
    ),
    _ablation(_FULL, "discnet-re", ".945 .991 .137 .579 .760 .608 .425 .240 .106", _SELF_TAUGHT),
    _ablation(
        "DiscNet+RE, tau 5000",
        "discnet-re",
        ".946 .991 .132 .579 .756 .604 .419 .229 .100",
        _SELF_TAUGHT,
        tau=5000,
    ),
    _ablation("DiscNet + mean title vector (our control)", "discnet", "", _FULL, label_vectors="mean"),
]
_DISCNET_3 = [_BIGRU, _DISCOURSE, _DISCNET, *_RECONCILED]
_NO_DROPOUT = _ablation(
    "BiGRU+discourse, no section dropout", "bigru", "", _DISCOURSE.label, section_types=100, section_dropout=0
)
_HALF_COLUMNS = {
    column: (_DISCNET_COLUMNS | _BAND_COLUMNS)[column]
    for column in ("MAP", "Micro-F1", "Macro-F1", "Head", "Body", "Tail")
}

# The largest λ of the table `reward` that leaves the gates room to differ. The paper's is 0.0001.
CHOSEN_REWARD = 1e-5
_RE = "BiGRU + RE"


def _with_titles(label: str, versus: str, **changes: object) -> Row:
    return Row(label, "bigru", {"lemmas": False, "label_vectors": "reconciled", **changes}, versus=versus)


# These rows need no sections, so they suit any corpus.
_TITLES = [
    Row("BiGRU", "bigru", {"lemmas": False}),
    _with_titles(_RE, "BiGRU"),
    _with_titles(f"{_RE}, gates held open", _RE, gate="open"),
    *(
        _with_titles(f"{_RE}, reward at tau {tau}", _RE, gate_penalty=CHOSEN_REWARD, tau=tau)
        for tau in (1000, 100, 5000)
    ),
    Row("BiGRU + mean title vector", "bigru", {"lemmas": False, "label_vectors": "mean"}, versus=_RE),
    Row("BiGRU, reading lemmas", "bigru", {"lemmas": True}, versus="BiGRU"),
]
_REWARDS = [
    _with_titles(f"Lambda {strength:.5f}", "", gate_penalty=strength, epochs=3) for strength in (1e-4, 1e-5)
]

DISCNET_TABLES = {
    "titles": Table("Titles, their gate and its reward", _HALF_COLUMNS, _TITLES),
    "reward": Table("The strength of the reward, after three epochs", {"MAP": "map"}, _REWARDS, split="dev"),
    "discnet-2": Table(
        "DiscNet's Table 2: the benchmark, at two length limits",
        _DISCNET_COLUMNS,
        [
            _baseline("CAML", "caml", 2500, ".895 .986 .088 .539 .709 .561"),
            _baseline("DR-CAML", "dr-caml", 2500, ".897 .985 .086 .529 .690 .548"),
            _baseline("MultiResCNN", "multirescnn", 2500, ".910 .986 .085 .552 .734 .584"),
            _baseline("HyperCore-style", "hypercore", 2500, ".930 .989 .090 .551 .722 .579"),
            *_both_variants(2500, ".945 .991 .137 .579 .760 .608"),
            _baseline("MSATT-KG-style", "msatt-kg", 4000, ".910 .992 .090 .553 .728 .581"),
            _baseline("LAAT", "laat", 4000, ".919 .988 .099 .575 .738 .591"),
            _baseline("JointLAAT", "jointlaat", 4000, ".921 .988 .107 .575 .735 .590"),
            _baseline("ISD-style", "isd", 4000, ".938 .990 .119 .559 .745"),
            *_both_variants(4000, ".956 .993 .140 .588 .765 .614"),
        ],
    ),
    "discnet-3": Table(
        "DiscNet's Table 3 and Figure 4: ablations", _DISCNET_COLUMNS | _BAND_COLUMNS, _DISCNET_3
    ),
    "sections": Table(
        "The section rows of DiscNet's Table 3", _HALF_COLUMNS, [_BIGRU, _DISCOURSE, _NO_DROPOUT, _DISCNET]
    ),
    "reconciled": Table(
        "The Reconciled Embedding rows of DiscNet's Table 3",
        _HALF_COLUMNS,
        [_BIGRU, replace(_DISCNET, versus=_BIGRU.label), *_RECONCILED],
    ),
    "discnet-3-released": Table(
        "DiscNet's Table 3 and Figure 4, with the model as released",
        _DISCNET_COLUMNS | _BAND_COLUMNS,
        [_as_released(row, row.label) for row in _DISCNET_3],
    ),
    "discnet-released": Table(
        "DiscNet as described and as released, one difference at a time",
        _F1_BY_RULE | {"P@8": "precision_at_8", "MAP": "map"},
        against(
            "As described",
            [
                Row("As described", "discnet-re"),
                Row("Other headings untyped", "discnet-re", {"other_headings": "untyped"}),
                Row(
                    "Released equations",
                    "discnet-re",
                    _RELEASED_EQUATIONS | _WITH_BIAS,
                    small=_SMALL_AS_USUAL,
                ),
                Row("Shuffling", "discnet-re", {"shuffle": 0.8}),
                _as_released(Row("", "discnet-re", {"max_tokens": 4500}), "As released"),
            ],
        ),
        paired=[(f"{name} at two levels", f"{name} at 0.5") for name in ("Macro-F1", "Micro-F1")],
    ),
}
