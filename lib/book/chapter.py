"""What every notebook starts with: its corpus, its runs, and the ways to show things."""

import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from lib import plots, privacy
from lib.book import exercises, html, parameters, shading
from lib.book.captions import how_trained
from lib.metrics.report import SUMMARY
from lib.recipes import ModelChoice, settings_for
from lib.runs import Run, cached_run, finished_run
from lib.study.programme import CORPUS_NAMES
from lib.study.published import beside_published
from lib.study.tasks import Source

if TYPE_CHECKING:
    from lib.study.results import Results

MOST_SEEDS = 20
# DiscNet's paper calls the frequent codes the head, and in the book that word belongs to attention.
PLAIN_COLUMNS = {"Head": "Frequent", "Body": "Middling", "Tail": "Rare"}
NO_SPANS = np.empty((0, 2), int)
# Simulated notes only show how a method works, so at size quick a chapter does not wait for the last digit.
QUICK = {"epochs": 8}
PRACTICE, PRACTICE_CHANGES = "simulated:admissions=300,words=0", {**QUICK, "batch_size": 8}


def _unless_changed(usual: Mapping[str, object], changes: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in usual.items() if name not in changes}


def _folded(summary: str, code: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n```python\n{code}```\n\n</details>"


class Chapter:
    """Opens a corpus for one notebook. The arguments are the notebook's parameters.

    Anything that comes from the notes themselves (text, ids, headings, vocabulary) must be shown
    inside `with chapter.quoting():`.
    """

    def __init__(
        self,
        corpus: str = "simulated",
        data: str | None = None,
        split: str | None = None,
        system: str | None = None,
        language: str | None = None,
        size: str = "quick",
        show_text: bool = False,
        text_column: str | None = None,
        codes_column: str | None = None,
        titles: str | None = None,
        columns: str | None = None,
    ) -> None:
        if shell := get_ipython():
            parameters.check_names(shell.user_ns["In"])
        check_choice(size, parameters.SIZES, "size")
        # As text, "false" would count as true.
        check_choice(str(show_text).lower(), ("true", "false"), "value of show_text")
        self.origin = Source(
            str(corpus), data, split, system, language, text_column, codes_column, titles, columns
        )
        with privacy.errors_withheld(allowed=False):
            self.corpus = self.origin.load()
        self.size = size
        self._quick = QUICK if (size, self.corpus.kind) == ("quick", "simulated") else {}
        self._may_show = privacy.may_show(self.corpus, str(show_text).lower() == "true")
        if not self._may_show:
            privacy.withhold_notebook_errors()
        plots.use_book_style()
        self.notes = self.corpus.called
        self._credited = self.corpus.kind == "simulated"

    def settings(self, model: ModelChoice, **changes: object) -> Any:
        """A model's settings on this corpus. Chapters compare models, so all read the same tokens."""
        return settings_for(
            model, self.corpus, changes, _unless_changed(self._quick, changes), same_tokens=True
        )

    def code(self, code: object) -> str | None:
        """A notebook's parameter `code`, in its normal form."""
        return None if code is None else parameters.checked_code(code, self.corpus)

    @cached_property
    def practice_corpus(self) -> Corpus:
        return Source(PRACTICE).load()

    def practice(self, model: ModelChoice, **changes: object) -> Run:
        """For exercises: a model trained in seconds on 300 simulated notes, whatever this book's corpus is."""
        corpus, usual = self.practice_corpus, _unless_changed(PRACTICE_CHANGES, changes)
        with exercises.mistakes_located():
            return cached_run(corpus, settings_for(model, corpus, changes, usual, same_tokens=True))

    def practice_results(self, runs: Mapping[str, Run]) -> None:
        """The learning curves of some practice runs, with each one's dev MAP."""
        scored = {f"{name}: {run.metrics['dev']['map']:.3f}": run for name, run in runs.items()}
        self.learning_curves(scored, "The key gives each model's best score.")

    def check(self, answer: object, expected: str | Callable[[Any], object], hint: str) -> None:
        """Tell a student whether an answer is right. `expected` is a test of it, or `exercises.seal(answer)`."""
        display(HTML(exercises.judged(answer, expected, hint)))

    def run(self, model: ModelChoice, **changes: object) -> Run:
        """One of our models by name, or your own class, trained on this corpus.

        It comes from the cache if any chapter has trained it before.
        """
        return cached_run(self.corpus, self.settings(model, **changes))

    @contextmanager
    def quoting(self) -> Iterator[None]:
        """A block whose output is dropped if the notes are private."""
        credited = self._credited
        with privacy.output_withheld(self._may_show):
            yield
        if not self._may_show:  # The notices were dropped too, and are still to be shown.
            self._credited = credited

    def say(self, markdown: str) -> None:
        """Prose with computed numbers. It is Markdown, so never put a note's words in it."""
        display(Markdown(markdown))

    def source(self, *parts: Any, folded: bool = False) -> None:
        """The real source of functions or classes. Folded, it is shown on a click."""
        code = "\n\n".join(textwrap.dedent(inspect.getsource(part)) for part in parts)
        self.say(_folded("Show the source", code) if folded else f"```python\n{code}```")

    def file(self, model: type) -> None:
        """The whole file that a model is written in, shown on a click."""
        name = model.__module__.replace(".", "/") + ".py"
        self.say(_folded(f"Show the whole of {name}", inspect.getsource(sys.modules[model.__module__])))

    def _show(self, result: str, source: Corpus | str) -> None:
        """The first live result on a page also gives its corpus's credit and notices."""
        display(HTML(result))
        if source is self.corpus and not self._credited:
            about = " ".join([f"About {self.notes}: {self.corpus.credit.rstrip('.')}.", *self.corpus.notices])
            display(HTML(f'<p class="corpus-credit"><small>{html.escape(about)}</small></p>'))
            self._credited = True

    def table(self, frame: pd.DataFrame, caption: str, source: Corpus | str = "") -> None:
        """Show a table. For its sign, `source` is the corpus of a live result, or the name of a stored one's data."""
        self._show(html.table(frame, caption, source), source)

    def figure(self, drawn: Figure, caption: str, alt: str, source: Corpus | str = "") -> None:
        """Show a figure, with `alt` text for people who can't see it, and a `source` as for a table."""
        self._show(html.figure(drawn, caption, alt, source), source)

    def note(self, text: str, caption: str, spans: np.ndarray = NO_SPANS, **weights: np.ndarray) -> None:
        """A note, or its shaded parts if token weights are given. Several sets get a switch, under their names."""
        if self.corpus.kind != "simulated":
            caption += f" Source: {self.corpus.credit}."
        shown = shading.shaded_note(text, spans, weights) if weights else shading.plain_note(text)
        display(HTML(html.captioned(shown, caption, self.corpus)))

    def exports(self, run: Run) -> dict[str, Any]:
        """What the analysis figures need from a run."""
        from lib.analysis.exports import exports

        return exports(run, self.corpus)

    def seeds(self, model: ModelChoice, train: bool = True, **changes: object) -> list[Run]:
        """The live run, unless `train` is off; and at size `full`, every seed that a study has finished."""
        live = [self.run(model, **changes)] if train else []
        others = range(len(live), MOST_SEEDS) if self.size == "full" else ()
        return live + list(
            filter(
                None,
                (finished_run(self.corpus, self.settings(model, seed=seed, **changes)) for seed in others),
            )
        )

    def results(self, runs: Mapping[str, Run], split: str = "dev") -> None:
        """The runs' scores and, on MIMIC-III, their test scores beside the published ones."""
        rows = {
            name: {label: run.metrics[split][key] for label, key in SUMMARY.items()}
            for name, run in runs.items()
        }
        self.table(
            pd.DataFrame(rows).T.rename_axis("Model"),
            f"Scores on the {split} split. Higher is better, and 1 is perfect. {how_trained(runs.values())} "
            "The threshold is tuned on dev, and macro-F1 is harmonic, over the codes present in the split.",
            self._corpus_of(runs),
        )
        for name, run in runs.items():
            if run.warning:
                self.say(f"**{name}:** {run.warning}")
        cut = max(sum(run.record["truncated"].values()) for run in runs.values())
        if cut:
            self.say(
                f"Up to {cut:,} of {len(self.corpus.documents):,} notes were cut at a model's length limit."
            )
        if self.corpus.name == "mimic3" and len(comparison := beside_published(runs)):
            self.table(
                comparison, "Test split, beside the papers' figures, each under the paper's own convention."
            )
        elif self.corpus.kind == "mimic":
            self.say(
                "Neither paper reports these models in this setting, so no published figure stands beside them."
            )

    def _corpus_of(self, runs: Mapping[str, Run]) -> Corpus | str:
        """For a result's sign. Runs from elsewhere get none, as it could be wrong."""
        keys = {run.record["corpus"]["key"] for run in runs.values()}
        if keys == {self.corpus.key}:
            return self.corpus
        return self.practice_corpus if keys == {self.practice_corpus.key} else ""

    def learning_curves(self, runs: Mapping[str, Run], remark: str = "") -> None:
        self.figure(
            plots.learning_curves(runs),
            "The dev score after each epoch. Look at which line ends highest, and whether it is still rising. "
            f"{remark} {how_trained(runs.values())}",
            f"Dev score by epoch for {', '.join(runs)}. A model with no epochs is a level line.",
            self._corpus_of(runs),
        )

    def claims(self, *keys: str) -> None:
        """The stored study's answers to some of its questions, such as `titles`, with links to the scorecard."""
        from lib.study.findings import listed_answers

        self.say(listed_answers(*keys))

    def study_table(self, *names: str) -> None:
        """At size `full`, tables of `icdbook study` on this corpus, from its finished runs. Nothing is trained."""
        from lib.study.plan import Study, why_not
        from lib.study.results import results

        names = tuple(name for name in names if not why_not(name, self.corpus)) or names
        if reason := why_not(names[0], self.corpus):
            return self.say(reason)
        if self.size != "full":
            tables = " ".join(f"--table {name}" for name in names)
            return self.say(
                f"For this on {self.notes}, run `icdbook study CORPUS {tables}` and build with `--size full`."
            )
        for name in names:
            command = f"`icdbook study CORPUS --table {name}`"
            try:
                table = results(Study(self.origin, MOST_SEEDS), name)
            except UserError:  # One table needs a download, and the rest of the book should not.
                self.say(f"*This table could not be made. {command} says why.*")
                continue
            if table.scores["Seeds"].any():
                self._results(table, self.corpus)
            else:
                self.say(f"*No run of this table is finished on this corpus. {command} trains them.*")

    def stored_table(self, folder: str, name: str, columns: Sequence[str] = ()) -> None:
        """A table of the stored study, or some of its columns, whatever this book's corpus is."""
        from lib.study.stored import stored_table

        self._results(stored_table(folder, name), CORPUS_NAMES[folder], columns)

    def _results(self, table: "Results", source: Corpus | str, columns: Sequence[str] = ()) -> None:
        scores = table.layout().rename(columns=PLAIN_COLUMNS)
        self.table(scores[["Seeds", *columns]] if columns else scores, table.caption, source)
        if len(table.differences):
            self.table(
                table.main_differences(),
                "Paired differences, with 95% intervals over notes and seeds. An interval that includes zero leaves "
                "open which of the two is better.",
                source,
            )
