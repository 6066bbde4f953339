"""The tables of Falis et al., with the figures that they published for MIMIC-III."""

from dataclasses import replace

from lib.recipes import SMALL
from lib.study.table import Row, Table, against

# Falis states no threshold; the high macro recall fits 0.5 with class weights.
_FALIS_MACRO, _OURS = "macro_f1_harmonic_shared_at_half", "Ontological Attention"
_FALIS_COLUMNS = {
    "Macro-F1 at 0.5": _FALIS_MACRO,
    "Micro-F1 at 0.5": "micro_f1_at_half",
    "P@8": "precision_at_8",
    "Macro-F1": "macro_f1_harmonic_shared",
    "Micro-F1": "micro_f1",
    "MAP": "map",
}
_FALIS_SIZES = {
    "Macro-F1 at 0.5": _FALIS_MACRO,
    "Macro-F1": "macro_f1_harmonic_shared",
    "MAP": "map",
    "Heads": "heads",
    "Parameters": "parameters",
}


def _falis_benchmark(title: str, average: str, figures: tuple[str, str, str], variant: str = "") -> Table:
    scope = "_shared" if average == "macro" else ""
    columns = {
        f"{average.title()} {name} at 0.5": f"{average}_{name}{scope}_at_half"
        for name in ("recall", "precision")
    }
    columns |= _FALIS_COLUMNS
    changes = {"stop_on": f"{average}_f1"} | ({"class_weight_power": 0} if average == "micro" else {})
    models = {"CAML": "caml", "MVC-RLDA-style": "mvc-rlda", _OURS: "ontological"}
    rows = [
        Row(
            label,
            model,
            changes,
            dict(zip(columns.values(), map(float, printed.split()), strict=False)),
            variant=variant,
        )
        for (label, model), printed in zip(models.items(), figures, strict=True)
    ]
    return Table(title, columns, against(_OURS, rows))


def _ontological(label: str, figure: float | None = None, **changes: object) -> Row:
    return Row(label, "ontological", changes, {_FALIS_MACRO: figure} if figure else {})


# The small recipe's shortcut adds the word vectors to the states, so narrower states would cut those too.
_NARROW = replace(
    _ontological("70 filters in 256", 0.236, width=70), small={"width": SMALL["width"], "filters": 18}
)

FALIS_TABLES = {
    "falis-2": _falis_benchmark(
        "Falis's Table 2: stopped on macro-F1",
        "macro",
        (".218 .195 .206 .499 .651", ".261 .186 .218 .498 .662", ".341 .192 .245 .497 .681"),
    ),
    "falis-3": _falis_benchmark(
        "Falis's Table 3: stopped on micro-F1, with no class weights",
        "micro",
        (".469 .593 .172 .523 .685", ".516 .560 .173 .537 .695", ".514 .617 .206 .560 .727"),
    ),
    "falis-4": Table(
        "Falis's Table 4: ablations",
        _FALIS_SIZES,
        against(
            _OURS,
            [
                _ontological(_OURS, 0.245),
                _ontological("No deep supervision", 0.243, ancestor_weight=0),
                _ontological("No ontology, one head", 0.234, levels=1),
                _ontological("No ontology, two heads", 0.242, levels=1, heads=2),
                _ontological("Random ontology", 0.231, random_ontology=True),
                _ontological("No class weights", 0.232, class_weight_power=0),
                _NARROW,
                _ontological("With label regularisation", pull_strength=5e-4),
            ],
        ),
    ),
    "filters": Table(
        "The filters row of Falis's Table 4",
        _FALIS_SIZES,
        against(_OURS, [_ontological(_OURS, 0.245), _NARROW]),
    ),
    "falis-levels": Table(
        "Falis's Figure 3: levels of the ontology",
        _FALIS_SIZES,
        against(
            "Levels: 3",
            [
                _ontological(f"Levels: {levels}", {1: 0.234, 3: 0.245}.get(levels), levels=levels)
                for levels in (1, 2, 3, 4)
            ],
        ),
    ),
    "falis-5": _falis_benchmark(
        "Falis's Table 5: codes mapped back to FY2008",
        "macro",
        (".226 .200 .212 .500 .651", ".272 .187 .222 .497 .662", ".347 .199 .252 .507 .686"),
        variant="fy2008",
    ),
}
