"""The stored study for someone who only opens the repository: `python -m lib.study.findings`."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lib import plots
from lib.models.discnet import MIMIC_NOTES
from lib.recipes import MODELS
from lib.sources import stored_result
from lib.study import records
from lib.study.intervals import as_text
from lib.study.programme import CORPUS_NAMES, PARTS
from lib.study.questions import ON_CASES, QUESTIONS
from lib.study.scorecard import answer, controls, gains_by_size, scorecard, scores_by_run
from lib.study.stored import stored_rows, stored_table
from lib.study.verdicts import Claim

BY_SIZE = ("titles", "ancestors")
MAIN_TABLES = {
    "medline": ("titles", "falis-4", "benchmark"),
    "cantemist-folds": ("sections",),
    "codiesp-d-folds": ("titles", "falis-4"),
    "codiesp-d": ("benchmark", "reconciled", "falis-4", "filters", "falis-levels"),
    "cantemist": ("benchmark", "sections"),
}
IDEAS_ALT = (
    "The study's questions, each with our gain in macro-F1, its interval, the paper's gain and the verdict."
)
IDEAS_CAPTION = (
    "What each idea adds. Look at whether a line is clear of zero, and whether it reaches the paper's tick. The blue "
    "ideas are DiscNet's, and the orange ones Ontological Attention's."
)
SIZES_ALT = "The gains from titles and from ancestors' heads, at three sizes of the training set."


def in_words(row: pd.Series) -> str:
    """A row of the scorecard as sentences."""
    sentences = [
        f"The verdict is **{row['Verdict']}**.",
        f"On {row['Corpus']} the gain is {as_text(row[['Ours', 'Low', 'High']])},",
        f"where the paper has {row['Published']:+.3f}.",
    ]
    if row["Verdict"] == "too small to see":
        sentences.append(
            f"To show up reliably here, a gain must be {row['Smallest visible gain']:.3f} or more."
        )
    return " ".join(sentences)


def runs_so_far(card: pd.DataFrame) -> str:
    """A sentence if some of the card's verdicts rest on fewer runs than were planned, and otherwise nothing."""
    short = card[card["Runs"] < card["Planned runs"]]
    if short.empty:
        return ""
    fewest = short.loc[short["Runs"].idxmin()]
    return (
        f"Some models have only {fewest['Runs']} of the {fewest['Planned runs']} training runs that we planned, "
        "and the rest can change their verdicts."
    )


def _gain_by(claim: Claim, measure: str) -> str:
    return as_text(answer(replace(claim, measure=measure), level=0.95).gain)


def further_gains(key: str) -> str:
    """The same comparison by a steadier score, and on clinical cases."""
    claim = ON_CASES[key]
    where = "On" if claim.folder.endswith("-folds") else "In a first look on"
    return (
        f"In MAP the gain is {_gain_by(QUESTIONS[key], 'map')}. {where} {CORPUS_NAMES[claim.folder]}, it is "
        f"{_gain_by(claim, claim.measure)} in macro-F1 and {_gain_by(claim, 'map')} in MAP."
    )


def listed_answers(*keys: str) -> str:
    """Some questions as a Markdown list, each linked to its place in the scorecard."""
    card = scorecard(*keys)
    lines = [
        f"- [{row['Question']}](19_scorecard.ipynb#{key}) {in_words(row)}" for key, row in card.iterrows()
    ]
    return "\n".join([*lines, "", runs_so_far(card)]).rstrip()


def sizes_figure(card: pd.DataFrame) -> Figure:
    return plots.gains_by_size({key: gains_by_size(key) for key in BY_SIZE}, card, MIMIC_NOTES)


def benchmark_figure(folder: str) -> Figure:
    models = {model.label: name for name, model in MODELS.items()}
    return plots.model_bars(stored_table(folder, "benchmark").scores, "MAP", models)


def summary(card: pd.DataFrame) -> str:
    """The findings, for the first page of the book and the README. A test holds these words to the verdicts."""
    with_titles, without = (np.mean(runs) for runs in scores_by_run(QUESTIONS["titles"]).values())
    marked, unmarked = (
        records.in_use_of("codiesp-d", f"evidence/{row}")["official"]["map"][0]
        for row in (records.BEST, "Train, no spans")
    )
    paragraphs = [
        "Our main test is on MEDLINE, over ten thousand summaries of medical articles whose subject codes are much "
        "like ICD's. The score, *macro-F1*, is high if a model gives the right codes and few others. It runs from 0 "
        "to 1, and gives a rare code as much say as a common one.",
        "**Letting a model read the codes' titles is the most useful idea.** It raises the score from "
        f"{without:.2f} to {with_titles:.2f}, though by much less on a thousand real Spanish cases. The paper adds a "
        "learned *gate*, which decides how much of its title each code uses, and a *reward* in training that makes "
        "rare codes use more. We could not measure a benefit from either.",
        "**Searching a note several times helps, but our main test can't credit the tree of codes.** Ontological "
        "Attention searches a note three times for each code: once for the code itself, and once for each of two "
        "*ancestors*, the families that it belongs to. Each search is called a *head*. Three heads beat one. "
        "But when we dealt the codes into families at random, the model did about as well as with the real tree. "
        "On the Spanish cases, which are a side test, the real tree did put the right codes a little nearer the top.",
        "**Making a missed rare code cost more in training also helps.** Training the model to name a code's "
        "ancestors too made no difference that we could measure in macro-F1.",
        "**Telling a model which section of a note it is reading helped less than was published, if at all.** We "
        "tested that on real Spanish cancer cases, with a network that can probably follow the headings by itself. "
        "Nor could we measure a gain from reading them sentence by sentence.",
        "**The whole of DiscNet, with titles, beats five earlier networks**, which are called its *baselines*. "
        "The whole of Ontological Attention scored well above its own baseline, but its runs differed too much "
        "for a verdict. Of all these networks, only DiscNet ranked codes as well as a model that just counts words.",
        "More runs are planned for most of the verdicts above, so those can still change.",
        "**To code your own notes, use our `evidence` model**, which looks up the codes' titles in a note and learns "
        "which matches to believe. A contest on real Spanish cases used another score, *MAP*, for putting the right "
        f"codes first. Our model gets {marked:.3f} out of 1, and the best published score that we could confirm is "
        f"{records.RECORDS['codiesp-d'][0]:.3f}. (Barros et al., 2022, claim to beat that, in a paper of which we "
        "saw only the abstract.) Our score and that record both need training notes in which the words "
        "behind each code are marked. "
        f"With codes alone, and fewer notes, ours gets {unmarked:.3f}.",
    ]
    return "\n\n".join(paragraphs) + "\n"


def _markdown(table: pd.DataFrame) -> str:
    return table.to_markdown(index=bool(table.index.name), floatfmt=".3f", disable_numparse=True)


def readme(card: pd.DataFrame) -> str:
    parts = [
        "# The stored study",
        "`make study` writes this page from the runs in the folders beside it. The rule for a verdict, and "
        "what these corpora can't show, are in [the scorecard chapter](../../notebooks/19_scorecard.py). The data are "
        "[MEDLINE, CodiEsp and Cantemist](../reference/bibliography.md), and none of their text or gold codes is here.",
        f"![{IDEAS_ALT}](ideas.png)",
        "## The questions",
        f"A gain is in macro-F1, and its interval is corrected for there being {len(card)} questions.",
        re.sub(r"\[(.*?)\]\(.*?\)", r"**\1**", listed_answers()),
        f"![{SIZES_ALT}](sizes.png)",
        "## Tables",
        "![Test MAP of every model on CodiEsp-D, as bars.](benchmark.png)",
    ]
    for folder, names in MAIN_TABLES.items():
        for table in (stored_table(folder, name) for name in names):
            parts += [table.caption, _markdown(table.layout())]
    parts += [
        "## Controls on simulated notes",
        "Each mechanism's gain in test MAP, with its 95% interval. It checks our code, and nothing more.",
        _markdown(controls()),
        "## The evidence model",
        "Official test scores, with 95% intervals over notes. [Its chapter](../../notebooks/17_evidence_coder.py) "
        "says what each system learned from.",
        _markdown(records.official_table()),
    ]
    return "\n\n".join(parts) + "\n"


def texts(card: pd.DataFrame) -> dict[str, str]:
    """The generated text files, by name."""
    return {
        "README.md": readme(card),
        "summary.md": summary(card),
        "scorecard.csv": card.to_csv(float_format="%.5f"),
    }


def write_findings() -> None:
    card = scorecard()
    for name, text in texts(card).items():
        stored_result(name).write_text(text, encoding="utf-8")
    for folder, name in dict.fromkeys((part.folder, name) for part in PARTS for name in part.tables):
        files = stored_table(folder, name).csv_files() if stored_rows(folder, name) else {}
        for file_name, text in files.items():
            stored_result(f"{folder}/{file_name}").write_text(text, encoding="utf-8")
    plots.use_book_style()
    figures = {
        "ideas": plots.effects(card),
        "sizes": sizes_figure(card),
        "benchmark": benchmark_figure("codiesp-d"),
    }
    for name, figure in figures.items():
        figure.savefig(stored_result(f"{name}.png"), dpi=200)


if __name__ == "__main__":
    write_findings()
