"""The stored study: which tables run on which corpus, with how many seeds, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lib.study.plan import Study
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
    "cantemist": "cantemist",
    "simulated": "simulated:words=0",
    "simulated-ward": "simulated:admissions=20000,words=0,rare_codes=300",
}


@dataclass(frozen=True)
class Part:
    """Some tables' rows on one corpus: all of them, unless `models` names some."""

    folder: str
    tables: Sequence[str]
    seeds: int
    models: Sequence[str] = ()
    overrides: Mapping[str, object] = field(default_factory=lambda: FAST)

    def study(self, source: Source) -> Study:
        return Study(source, self.seeds, self.overrides, self.models)


PARTS = (
    Part("codiesp-d", ["trials"], 1),
    Part("codiesp-d", ["benchmark"], 5, PAPERS),
    Part("codiesp-d", ["benchmark"], 3, ["caml"]),
    Part("codiesp-d", ["reconciled", "falis-4", "falis-levels"], 5),
    Part("codiesp-d", ["falis-2", "falis-3"], 5, ["ontological"]),
    Part("cantemist", ["benchmark"], 5, PAPERS),
    Part("cantemist", ["benchmark"], 3, ["caml", "frequency", "tfidf"]),
    Part("cantemist", ["sections"], 5),
    Part("codiesp-d", ["benchmark"], 3, BASELINES),
    Part("simulated", ["controls"], 3),
    Part("simulated-ward", ["clusters"], 1, overrides={**FAST, "epochs": 3, "vector_epochs": 5}),
)


def tasks(sources: Mapping[str, Source]) -> dict[Task, str]:
    """Every distinct run with a name for it: seed by seed, and within a seed in the order of the parts."""
    found: dict[Task, str] = {}
    for part in PARTS:
        for task, name in part.study(sources[part.folder]).tasks(part.tables).items():
            found.setdefault(task, f"{part.folder}, {name}")
    return dict(sorted(found.items(), key=lambda item: item[0].settings.seed))
