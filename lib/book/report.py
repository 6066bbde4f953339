"""One web page about a run: how good it is, and where it goes wrong."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from data_prep.splits import patient_groups
from lib import plots
from lib.analysis.by_code import Answers, BadNote
from lib.book import html
from lib.metrics.report import SUMMARY
from lib.privacy import may_show
from lib.recipes import label_of, settings_for
from lib.runs import Run, cached_run
from lib.study.intervals import as_text, interval_over_notes
from lib.study.summaries import jackknife

CONFUSIONS, WORST_NOTES, LONGEST_QUOTED = 20, 10, 20_000


def _section(heading: str, about: str, body: str = "") -> str:
    return f"<h2>{html.escape(heading)}</h2><p>{html.escape(about)}</p>{body}"


def _scores(runs: Mapping[str, Run], corpus: Corpus, split: str) -> str:
    table = pd.DataFrame(
        {
            name: {label: run.metrics[split][key] for label, key in SUMMARY.items()}
            for name, run in runs.items()
        }
    ).T
    if len(set(patient_groups([document.patient_id for document in corpus.split(split)]))) > 1:
        own, *baselines = (np.array(jackknife(run, corpus, split)["map"]) for run in runs.values())
        table["This run's lead in MAP"] = [
            "",
            *(as_text(interval_over_notes(own - other)) for other in baselines),
        ]
    return _section(
        "Scores",
        "A model is only worth using if it beats two simple ones. Frequency gives every note the commonest codes, and "
        "TF-IDF counts words. MAP says how near the top of its ranking a model puts each note's gold codes, which are "
        "those that the coders gave. P@8 is the share of its best eight that are gold. F1 balances the precision and "
        "the recall of the codes that it assigns. For all of them, 1 is best.",
        html.table(
            table.rename_axis("Model"),
            f"On the {split} split, with thresholds tuned on dev. Micro-F1 counts every pair of note and code. "
            "Macro-F1 is harmonic, over the codes present in the split. A lead has its 95% interval over notes; "
            "if that includes zero, these notes can't tell the two apart.",
        ),
    )


def _learning(runs: Mapping[str, Run], run: Run) -> str:
    if not run.history:
        return _section("Learning curve", "This model is not trained in epochs, so it has no learning curve.")
    plots.use_book_style()
    return _section(
        "Learning curve",
        "An epoch is one pass over the training notes. If the line still rises at its end, more epochs would help.",
        html.figure(
            plots.learning_curves(runs),
            "The dev score after each epoch. The run keeps its best epoch.",
            alt="The run's dev score by epoch, with the baselines as level lines.",
        ),
    )


def _confusions(answers: Answers) -> str:
    table = answers.confusions(CONFUSIONS)
    if table.empty:
        return _section("Commonest confusions", "No note has both a missed code and a wrongly assigned one.")
    return _section(
        "Commonest confusions",
        "Each row counts the notes in which the model missed one code and wrongly assigned another. If the two are "
        "near each other in the tree, it probably took one for the other. Unrelated codes can also meet by chance.",
        html.table(table, f"The {len(table)} commonest pairs."),
    )


def _quoted(note: BadNote, answers: Answers) -> str:
    lists = "".join(
        f"<p><b>{name}:</b> {html.escape('; '.join(map(answers.named, codes)) or 'none')}</p>"
        for name, codes in {"Missed": note.missed, "Wrongly assigned": note.wrong}.items()
    )
    text = note.document.text[:LONGEST_QUOTED] + " […]" * (len(note.document.text) > LONGEST_QUOTED)
    summary = html.escape(f"Note {note.place:,}: {note.document.doc_id}")
    return f"<details><summary>{summary}</summary>{lists}<pre>{html.escape(text)}</pre></details>"


def _worst_notes(answers: Answers, split: str, quoting: bool) -> str:
    notes = answers.worst_notes(WORST_NOTES)
    table = pd.DataFrame(
        [
            (note.place, note.average_precision, len(note.document.codes), len(note.missed), len(note.wrong))
            for note in notes
        ],
        columns=["Note", "Average precision", "Gold codes", "Missed", "Wrongly assigned"],
    )
    withheld = (
        "<p>These notes are private or under copyright. Add --show-text to see their ids, codes and text.</p>"
    )
    return _section(
        "Worst notes",
        "In these notes the gold codes were ranked lowest. Reading them shows whether the fault is the model's, or "
        "whether the coders knew something that the note does not say.",
        html.table(table, f"A note's number is its place in the {split} split.")
        + ("".join(_quoted(note, answers) for note in notes) if quoting else withheld),
    )


def _by_code(answers: Answers, split: str) -> str:
    table = answers.by_code()
    return _section(
        "Each code",
        "Precision is the share of a code's assignments that were right, and recall is the share of its gold notes "
        "that were found. With only a few notes, both are mostly luck.",
        html.table(
            table,
            f"All {len(table):,} codes that are gold or assigned in the {split} split, commonest first.",
        ),
    )


def report_page(run: Run, corpus: Corpus, split: str = "dev", show_text: bool = False) -> str:
    """A page with no script and no outside file. It trains the two baselines, unless they are in the cache.

    Args:
        split: Use `dev` for as long as you are still changing the model.
        show_text: Quote the worst notes even if they are private.
    """
    check_choice(split, ("dev", "test"), "split")
    if run.record["corpus"]["fingerprint"] != corpus.fingerprint:
        raise UserError(
            f"The run was trained on {run.record['corpus']['name']}, whose notes, codes or split are not those of "
            "this corpus. Give the corpus and the options that it was trained with."
        )
    model = label_of(run.model_name)
    runs = {f"{model} (this run)": run}
    runs |= {
        label_of(name): cached_run(corpus, settings_for(name, corpus)) for name in ("frequency", "tfidf")
    }
    answers = Answers(run, corpus, split)
    about = (
        f"It learned from {run.labels.documents:,} notes, under the {run.record['settings']['recipe']} recipe. "
        f"All that follows is measured on the {len(answers.documents):,} notes of the {split} split. "
        + (
            "The model and its threshold were chosen on them, so expect a little less on new notes. "
            * (split == "dev")
        )
        + f"{corpus.credit.rstrip('.')}. {run.warning}"
    )
    body = [
        f"<p>{html.escape(about)}</p>",
        _scores(runs, corpus, split),
        _learning(runs, run),
        _confusions(answers),
        _worst_notes(answers, split, may_show(corpus, show_text)),
        _by_code(answers, split),
    ]
    return html.page(f"{model} on {corpus.called}", "".join(body))
