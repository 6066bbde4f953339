"""The stored study: which tables run on which corpus, with how many seeds, and in what order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from data_prep.splits import FOLDS
from lib.settings import Settings
from lib.study.discnet_tables import CHOSEN_REWARD
from lib.study.table import Row
from lib.study.tables import TABLES
from lib.study.tasks import Source, Task

# The folders of `book/results`, and their corpora.
CORPORA = {
    "medline": "medline",
    "medline-2500": "medline:train=2500",
    "medline-500": "medline:train=500",
    "cantemist-folds": "cantemist",
    "codiesp-d-folds": "codiesp-d",
    "codiesp-d": "codiesp-d",
    "codiesp-p": "codiesp-p",
    "cantemist": "cantemist",
    "simulated": "simulated:words=0",
}
TRAINING_NOTES = {"medline-500": 500, "medline-2500": 2500, "medline": 10_818}
CORPUS_NAMES = {
    "medline": "MEDLINE",
    "medline-2500": "MEDLINE, 2,500 training abstracts",
    "medline-500": "MEDLINE, 500 training abstracts",
    "cantemist-folds": "Cantemist in ten folds",
    "codiesp-d-folds": "CodiEsp-D in ten folds",
    "codiesp-d": "CodiEsp-D",
    "codiesp-p": "CodiEsp-P",
    "cantemist": "Cantemist",
    "simulated": "simulated notes",
}
FIRST_SEEDS = 3  # Every part gets these before any part gets more.


@dataclass(frozen=True)
class Part:
    """Some tables' rows on one corpus: all of them, unless `models` or `labels` names some.

    Attributes:
        recipe: A recipe's name, or the number of training notes for the sized recipe.
    """

    folder: str
    tables: Sequence[str]
    seeds: int
    models: Sequence[str] = ()
    overrides: Mapping[str, object] = field(default_factory=dict)
    labels: Sequence[str] = ()
    recipe: str | int = "small"

    @property
    def by_folds(self) -> bool:
        """Each seed then has a fold of its own."""
        return self.folder.endswith("-folds")

    def has(self, table: str, row: Row) -> bool:
        return (
            table in self.tables
            and row.label in (self.labels or [row.label])
            and row.model in (self.models or [row.model])
        )

    def rows(self) -> Iterator[tuple[str, Row]]:
        return ((name, row) for name in self.tables for row in TABLES[name].rows if self.has(name, row))

    def settings(self, row: Row, seed: int) -> Settings:
        return row.settings(self.recipe, {**self.overrides, "seed": seed})

    def variant(self, row: Row, seed: int) -> str:
        return f"fold={seed}" if self.by_folds else row.variant

    def task(self, source: Source, row: Row, seed: int) -> Task:
        return Task(replace(source, variant=self.variant(row, seed)), self.settings(row, seed), row.model)


# A smaller corpus has shorter epochs, so a model gets more of them in which to improve.
PATIENCE = {"medline": 2, "medline-2500": 3, "medline-500": 8}
ASKED = (
    *("BiGRU", "BiGRU + RE", "BiGRU + RE, gates held open", "BiGRU + RE, reward at tau 1000"),
    *("Ontological Attention", "No ontology, one head", "No ontology, two heads", "Random ontology"),
    *("No deep supervision", "No class weights"),
)
FURTHER = ("BiGRU + RE, reward at tau 100", "BiGRU + RE, reward at tau 5000", "BiGRU, reading lemmas")
BY_SIZE = ("BiGRU", "BiGRU + RE", "Ontological Attention", "No ontology, one head")
BY_STRUCTURE = ("BiGRU", "BiGRU+discourse", "Only DiscNet")
PAPERS = ("discnet-re", "ontological")
CHECKED = ("caml", "dr-caml", "multirescnn", "laat", "jointlaat")
UNCHECKED = ("mvc-lda", "mvc-rlda", "hypercore", "msatt-kg", "isd")
COUNTING = ("frequency", "tfidf")
ON_MEDLINE = {"patience": PATIENCE["medline"], "gate_penalty": CHOSEN_REWARD}


def _on_medline(folder: str, tables: Sequence[str], seeds: int, labels: Sequence[str] = ()) -> Part:
    return Part(folder, tables, seeds, (), {"patience": PATIENCE[folder]}, labels, "bare")


def _in_bfloat16(folder: str, tables: Sequence[str], seeds: int, models: Sequence[str] = ()) -> Part:
    return Part(folder, tables, seeds, models, {"precision": "bfloat16"})


# A row of these has at least one stored run, and a missing one is an error.
STORED = (
    _on_medline("medline", ["reward"], 1),
    _on_medline("medline", ["titles", "falis-4"], 6, ASKED),
    _on_medline("medline", ["titles"], 3, FURTHER),
    *(_on_medline(folder, ["titles", "falis-4"], 3, BY_SIZE) for folder in ("medline-500", "medline-2500")),
    Part("medline", ["benchmark"], 1, COUNTING, {"patience": PATIENCE["medline"]}, recipe="bare"),
    Part("medline", ["benchmark"], 3, (*PAPERS, *CHECKED), ON_MEDLINE, recipe="bare"),
    Part("cantemist-folds", ["sections"], FOLDS, labels=BY_STRUCTURE, recipe=1040),
    Part("codiesp-d-folds", ["titles", "falis-4"], FOLDS, labels=ASKED, recipe=800),
    # The published splits of the clinical corpora. Here each model has its own paper's tokens, and 15 epochs at most.
    _in_bfloat16("codiesp-d", ["trials"], 1),
    _in_bfloat16("codiesp-d", ["benchmark"], 5, PAPERS),
    _in_bfloat16("codiesp-d", ["benchmark"], 3, (*COUNTING, *CHECKED, *UNCHECKED)),
    _in_bfloat16("codiesp-d", ["reconciled", "falis-levels"], 5),
    replace(_in_bfloat16("codiesp-d", ["falis-4"], 5), labels=[*BY_SIZE, "With label regularisation"]),
    Part("codiesp-d", ["filters"], 5),
    Part("codiesp-d", ["falis-2", "falis-3"], 3, recipe=500),
    _in_bfloat16("cantemist", ["benchmark"], 5, PAPERS),
    _in_bfloat16("cantemist", ["benchmark"], 3, ["caml", *COUNTING]),
    _in_bfloat16("cantemist", ["sections"], 5),
    Part("codiesp-d", ["discnet-released"], 3, recipe=500),
    _in_bfloat16("simulated", ["controls"], 8),
    Part("simulated", ["discnet-controls"], 8, recipe=700),
    *(Part(folder, ["evidence"], 1) for folder in ("codiesp-d", "codiesp-p", "cantemist")),
    Part("codiesp-d", ["evidence-parts"], 1),
)
# These are planned or only partly run, and the book says so where one of them is needed.
TO_RUN = (
    _on_medline("medline", ["titles"], 3, ["BiGRU + mean title vector"]),
    Part("codiesp-d-folds", ["benchmark"], FOLDS, (*PAPERS, *CHECKED, *COUNTING), recipe=800),
)
PARTS = (*STORED, *TO_RUN)

# The rows that also store their exports, and those whose first seed is measured as if in use.
EXPORTED = {
    *(
        f"titles/BiGRU + RE{variant}"
        for variant in ("", *(f", reward at tau {tau}" for tau in (100, 1000, 5000)))
    ),
    *(f"reward/{row.label}" for row in TABLES["reward"].rows),
    *(f"benchmark/{label}" for label in ("CAML", "DiscNet+RE", "Ontological Attention")),
    *("falis-4/No ontology, one head", "falis-4/Ontological Attention"),
}
IN_USE = {"benchmark/DiscNet+RE", *(f"evidence/{row.label}" for row in TABLES["evidence"].rows)}
