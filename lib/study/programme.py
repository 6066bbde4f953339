"""The stored study: which tables run on which corpus, with how many seeds, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lib.settings import Settings
from lib.study.table import Row
from lib.study.tables import TABLES
from lib.study.tasks import Source, Task

# A third faster, and within the seeds' spread of float32: see the table `sampling`.
FAST = {"precision": "bfloat16"}
PAPERS = ("discnet-re", "ontological")
BASELINES = (
    *("frequency", "tfidf", "dr-caml", "mvc-lda", "mvc-rlda", "multirescnn"),
    *("laat", "jointlaat", "hypercore", "msatt-kg", "isd"),
)
# The folders of `book/results`, and their corpora.
CORPORA = {
    "codiesp-d": "codiesp-d",
    "codiesp-p": "codiesp-p",
    "cantemist": "cantemist",
    "simulated": "simulated:words=0",
    "simulated-ward": "simulated:admissions=20000,words=0,rare_codes=300",
}


@dataclass(frozen=True)
class Part:
    """Some tables' rows on one corpus: all of them, unless `models` names some or `without` labels some."""

    folder: str
    tables: Sequence[str]
    seeds: int
    models: Sequence[str] = ()
    overrides: Mapping[str, object] = field(default_factory=lambda: FAST)
    without: Sequence[str] = ()

    def has(self, table: str, row: Row) -> bool:
        return (
            table in self.tables
            and row.label not in self.without
            and (not self.models or row.model in self.models)
        )

    def settings(self, row: Row, seed: int) -> Settings:
        return row.settings("small", {**self.overrides, "seed": seed})

    def task(self, source: Source, row: Row, seed: int) -> Task:
        return Task(replace(source, variant=row.variant), self.settings(row, seed), row.model)


PARTS = (
    Part("codiesp-d", ["trials"], 1),
    Part("codiesp-d", ["benchmark"], 5, PAPERS),
    Part("codiesp-d", ["benchmark"], 3, ["caml"]),
    Part("codiesp-d", ["reconciled", "falis-4", "falis-levels"], 5, without=["70 filters in 256"]),
    Part("codiesp-d", ["filters"], 5, overrides={}),
    Part("codiesp-d", ["falis-2", "falis-3"], 5, ["ontological"]),
    Part("cantemist", ["benchmark"], 5, PAPERS),
    Part("cantemist", ["benchmark"], 3, ["caml", "frequency", "tfidf"]),
    Part("cantemist", ["sections"], 5),
    Part("codiesp-d", ["benchmark"], 3, BASELINES),
    Part("simulated", ["controls"], 8),
    Part("simulated-ward", ["clusters"], 1, overrides={**FAST, "epochs": 3, "vector_epochs": 5}),
    *(Part(folder, ["evidence"], 1, overrides={}) for folder in ("codiesp-d", "codiesp-p", "cantemist")),
    Part("codiesp-d", ["evidence-parts"], 1, overrides={}),
)

# The rows that also store their exports, and those whose first seed is measured as if in use.
EXPORTED = {
    *(
        f"reconciled/DiscNet+RE, {variant}"
        for variant in ("self-taught", "constant gates", "tau 100", "tau 5000")
    ),
    *(f"benchmark/{label}" for label in ("CAML", "DiscNet+RE", "Ontological Attention")),
    *("falis-4/No ontology, one head", "clusters/One head", "clusters/Ontological Attention"),
}
IN_USE = {"benchmark/DiscNet+RE", *(f"evidence/{row.label}" for row in TABLES["evidence"].rows)}
