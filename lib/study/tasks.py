"""One run to train, described so that any process or machine can do it."""

import os
import pickle
import sys
import threading
import time
from dataclasses import dataclass, field, replace
from functools import lru_cache

from data_prep.codes.revisions import fy2008_codes, map_back
from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus
from lib.privacy import safe_message
from lib.settings import Settings

# torch's random numbers belong to the process, so two runs in one process would disturb each other.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Source:
    """The arguments of `load_corpus`, and a table row's variant of that corpus."""

    corpus: str
    data: str | None = None
    split: str | None = None
    system: str | None = None
    language: str | None = None
    text_column: str | None = None
    codes_column: str | None = None
    variant: str = ""
    # Each new source reads its files again: a kernel or a worker can outlive an edit to them.
    stamp: int = field(default_factory=time.time_ns)

    def load(self) -> Corpus:
        return _load(self)


@lru_cache(maxsize=2)
def _load(source: Source) -> Corpus:
    if source.variant == "fy2008":
        corpus = replace(source, variant="").load()
        return corpus.recoded(
            map_back({code for each in corpus.documents for code in each.codes}, fy2008_codes())
        )
    name = source.corpus
    if source.variant:
        name += ("," if ":" in name else ":") + source.variant
    return load_corpus(
        name,
        source.data,
        source.split,
        source.system,
        source.language,
        source.text_column,
        source.codes_column,
    )


@dataclass(frozen=True)
class Task:
    source: Source
    settings: Settings


def train(task: Task, environment: dict[str, str]) -> str:
    """Train into the cache. Returns why that failed, or nothing if it did not."""
    with _ONE_AT_A_TIME:
        os.environ.update(environment)
        try:
            from lib.runs import cached_run

            cached_run(task.source.load(), task.settings)
        except Exception as error:
            return safe_message(error)
    return ""


if __name__ == "__main__":
    print(train(pickle.load(sys.stdin.buffer), {}), end="")
