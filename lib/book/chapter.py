"""What every notebook starts with: its corpus, its runs, and the ways to show things."""

import inspect
import textwrap
from collections.abc import Mapping
from contextlib import AbstractContextManager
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
from lib.book import html, parameters
from lib.metrics.report import SUMMARY
from lib.recipes import ModelChoice, recipe_name, settings_for
from lib.study.published import beside_published
from lib.study.tasks import Source

if TYPE_CHECKING:
    from lib.runs import Run
    from lib.study.results import Results

MOST_SEEDS = 20
NO_SPANS = np.empty((0, 2), int)
# Simulated notes only show how a method works, so at size quick a chapter does not wait for the last digit.
QUICK = {"epochs": 8}
PRACTICE, PRACTICE_CHANGES = "simulated:admissions=300,words=0", {**QUICK, "batch_size": 8}


def _unless_changed(usual: Mapping[str, object], changes: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in usual.items() if name not in changes}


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
        self.size, self.recipe = size, recipe_name(self.corpus)
        self._quick = QUICK if (size, self.corpus.kind) == ("quick", "simulated") else {}
        self._may_show = privacy.may_show(self.corpus, str(show_text).lower() == "true")
        if not self._may_show:
            privacy.withhold_notebook_errors()
        plots.use_book_style()
        self.notes = self.corpus.called
        unless = "" if self.corpus.kind == "simulated" else ", unless they are called simulated"
        about = " ".join(
            [
                f"Live results in this copy are from {self.notes}{unless}.",
                self.corpus.credit.rstrip(".") + ".",
                *self.corpus.notices,
            ]
        )
        display(HTML(f'<p class="corpus-banner">{html.escape(about)}</p>'))

    def settings(self, model: ModelChoice, **changes: object) -> Any:
        return settings_for(model, self.corpus, changes, _unless_changed(self._quick, changes))

    def code(self, code: object) -> str | None:
        """A notebook's parameter `code`, in its normal form."""
        return None if code is None else parameters.checked_code(code, self.corpus)

    @cached_property
    def practice_corpus(self) -> Corpus:
        return Source(PRACTICE).load()

    def practice(self, model: ModelChoice, **changes: object) -> "Run":
        """For exercises: a model trained in seconds on 300 simulated notes, whatever this book's corpus is."""
        from lib.runs import cached_run

        return cached_run(
            self.practice_corpus,
            settings_for(model, self.practice_corpus, changes, _unless_changed(PRACTICE_CHANGES, changes)),
        )

    def run(self, model: ModelChoice, **changes: object) -> "Run":
        """One of our models by name, or your own class, trained on this corpus.

        It comes from the cache if any chapter has trained it before.
        """
        from lib.runs import cached_run

        return cached_run(self.corpus, self.settings(model, **changes))

    def quoting(self) -> AbstractContextManager[None]:
        """A block whose output is dropped if the notes are private."""
        return privacy.output_withheld(self._may_show)

    def say(self, markdown: str) -> None:
        """Prose with computed numbers. It is Markdown, so never put a note's words in it."""
        display(Markdown(markdown))

    def source(self, *parts: Any, folded: bool = False) -> None:
        """The real source of functions or classes. Folded, it is shown on a click."""
        code = "\n\n".join(textwrap.dedent(inspect.getsource(part)) for part in parts)
        block = f"```python\n{code}```"
        self.say(f"<details><summary>Show the source</summary>\n\n{block}\n\n</details>" if folded else block)

    def table(self, frame: pd.DataFrame, caption: str) -> None:
        """Show a table. A caption that starts with "Stored" marks it as such."""
        display(HTML(html.table(frame, caption)))

    def figure(self, drawn: Figure, caption: str, alt: str) -> None:
        """Show a figure, with `alt` text for readers who can't see it."""
        display(HTML(html.figure(drawn, caption, alt)))

    def note(self, text: str, caption: str, spans: np.ndarray = NO_SPANS, **weights: np.ndarray) -> None:
        """A note, or its shaded parts if token weights are given. Several sets get a switch, under their names."""
        caption += " Simulated." if self.corpus.kind == "simulated" else f" Source: {self.corpus.credit}."
        views = {
            name: html.highlighted(text, spans, view_weights, excerpt=True)
            for name, view_weights in weights.items()
        }
        if len(views) > 1:
            display(HTML(html.switchable(views, caption)))
        else:
            display(
                HTML(
                    html.captioned(
                        "".join(views.values()) or html.highlighted(text, spans, np.empty(0)), caption
                    )
                )
            )

    def exports(self, run: "Run") -> dict[str, Any]:
        """What the analysis figures need from a run."""
        from lib.analysis.exports import exports

        return exports(run, self.corpus)

    def seeds(self, model: ModelChoice, train: bool = True, **changes: object) -> list["Run"]:
        """The live run, unless `train` is off; and at size `full`, every seed that a study has finished."""
        from lib.runs import finished_run

        live = [self.run(model, **changes)] if train else []
        others = range(len(live), MOST_SEEDS) if self.size == "full" else ()
        return live + list(
            filter(
                None,
                (finished_run(self.corpus, self.settings(model, seed=seed, **changes)) for seed in others),
            )
        )

    def results(self, runs: Mapping[str, "Run"], split: str = "dev") -> None:
        """The runs' scores and, on MIMIC-III, their test scores beside the published ones."""
        rows = {
            name: {label: run.metrics[split][key] for label, key in SUMMARY.items()}
            for name, run in runs.items()
        }
        recipes = " and ".join(dict.fromkeys(run.record["settings"]["recipe"] for run in runs.values()))
        shortened = self._quick and any(run.history for run in runs.values())
        self.table(
            pd.DataFrame(rows).T.rename_axis("Model"),
            f"Live runs on {self.notes}: {split} split, {recipes} recipe, one seed, threshold tuned on dev. "
            + (f"At most {QUICK['epochs']} epochs. " if shortened else "")
            + "Macro-F1 is harmonic, over the codes present in the split.",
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

    def learning_curves(self, runs: Mapping[str, "Run"]) -> None:
        self.figure(
            plots.learning_curves(runs),
            f"Live runs on {self.notes}, one seed: the dev score after each epoch. Each run keeps its best epoch.",
            alt=f"Dev score by epoch for {', '.join(runs)}. A model with no epochs is a level line.",
        )

    def claims(self, *keys: str) -> None:
        """Rows of the scorecard, whatever this book's corpus is."""
        from lib.study.scorecard import for_reading, scorecard

        self.table(
            for_reading(scorecard(*keys)), "Stored study on real cases, beside the published differences."
        )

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
                self._results(table, "")
            else:
                self.say(f"*No run of this table is finished on this corpus. {command} trains them.*")

    def stored_table(self, folder: str, name: str) -> None:
        """A table of the stored study, whatever this book's corpus is."""
        from lib.study.stored import stored_table

        self._results(stored_table(folder, name), "Stored study. ")

    def _results(self, table: "Results", prefix: str) -> None:
        self.table(table.layout(), table.caption)
        if len(table.differences):
            self.table(
                table.main_differences(),
                f"{prefix}Paired differences, with 95% intervals over notes and seeds.",
            )
