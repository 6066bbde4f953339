"""One run to train, described so that any process or machine can do it."""

import os
import threading
import time
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from data_prep.codes.revisions import fy2008_codes, map_back
from data_prep.corpora import load_corpus
from data_prep.corpus import Corpus
from data_prep.errors import UserError
from lib.privacy import safe_message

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
    titles: str | None = None
    columns: str | None = None
    needs_codes: bool = True
    variant: str = ""
    # Each new source reads its files again: a kernel or a worker can outlive an edit to them.
    stamp: int = field(default_factory=time.time_ns)

    def options(self) -> dict[str, Any]:
        """What a user can say of the corpus, beside its name."""
        ours = ("corpus", "needs_codes", "variant", "stamp")
        return {name: value for name, value in vars(self).items() if name not in ours}

    def load(self) -> Corpus:
        return _load(self)


@lru_cache(maxsize=2)
def _load(source: Source) -> Corpus:
    if source.variant == "fy2008":
        corpus = replace(source, variant="").load()
        return corpus.recoded(
            map_back({code for document in corpus.documents for code in document.codes}, fy2008_codes())
        )
    name = source.corpus
    if source.variant:
        name += ("," if ":" in name else ":") + source.variant
    return load_corpus(name, **source.options(), needs_codes=source.needs_codes)


@dataclass(frozen=True)
class Task:
    """`model` is the name of one of ours, or `FILE.py:CLASS`."""

    source: Source
    settings: Any
    model: str = field(compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has to read a user's file before it can know the settings' class."""
        return _task_of, (self.source, self.settings.as_dict(), self.model)


def _task_of(source: Source, values: dict[str, Any], model: str) -> Task:
    from lib.recipes import current_name, model_class

    if "@" in values["model"] and current_name(model_class(model)) != values["model"]:
        raise UserError(f"{model} was edited while the study ran. Start the study again.")
    return Task(source, model_class(model).Settings.parse(values), model)


def train(task: Task, environment: dict[str, str]) -> str:
    """Train into the cache. Returns why that failed, or nothing if it did not."""
    with _ONE_AT_A_TIME:
        os.environ.update(environment)
        private = True
        try:
            from lib.runs import cached_run

            private = task.source.load().private
            cached_run(task.source.load(), task.settings)
        except Exception as error:
            return safe_message(error, withhold=private)
    return ""
