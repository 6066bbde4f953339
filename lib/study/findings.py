"""The stored study for someone who only opens the repository: `python -m lib.study.findings`."""

import re

import pandas as pd
from matplotlib.figure import Figure

from lib import plots
from lib.models.discnet import MIMIC_NOTES
from lib.recipes import MODELS
from lib.sources import stored_result
from lib.study import records
from lib.study.intervals import as_text
from lib.study.programme import CORPUS_NAMES, PARTS
from lib.study.questions import ON_CASES
from lib.study.scorecard import answer, controls, gains_by_size, scorecard
from lib.study.stored import stored_rows, stored_table

BY_SIZE = ("titles", "ancestors")
MAIN_TABLES = {
    "medline": ("titles", "falis-4"),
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
    if pd.isna(row["Ours"]):
        return f"This is **not run yet**. It will be decided on {row['Corpus']}."
    sentences = [
        f"The verdict is **{row['Verdict']}**.",
        f"On {row['Corpus']} the gain is {as_text(row[['Ours', 'Low', 'High']])},",
        f"where the paper has {row['Published']:+.3f}.",
    ]
    if row["Verdict"] == "too small to see":
        sentences.append(f"We would probably have seen a gain of {row['Smallest visible gain']:.3f} or more.")
    if row["Runs"] < row["Planned runs"]:
        sentences.append(
            f"This rests on {row['Runs']} of the {row['Planned runs']} planned runs of each model."
        )
    return " ".join(sentences)


def first_look(key: str) -> str:
    claim = ON_CASES[key]
    gain = as_text(answer(claim, level=0.95).gain)
    return f"A first look, on {CORPUS_NAMES[claim.folder]}, gave a gain of {gain}, with a 95% interval."


def listed_answers(*keys: str) -> str:
    """Some questions as a Markdown list, each linked to its place in the scorecard."""
    return "\n".join(
        f"- [{row['Question']}](19_scorecard.ipynb#{key}) {in_words(row)}"
        + f" {first_look(str(key))}" * bool(pd.isna(row["Ours"]))
        for key, row in scorecard(*keys).iterrows()
    )


def progress(card: pd.DataFrame) -> str:
    answered = card["Ours"].notna().sum()
    waiting = " The runs of the others are planned, but not yet made." * int(answered < len(card))
    return f"The stored runs answer {answered} of the {len(card)} questions.{waiting}"


def ideas_figure(card: pd.DataFrame) -> Figure:
    return plots.effects(card.dropna(subset="Ours"))


def sizes_figure(card: pd.DataFrame) -> Figure:
    return plots.gains_by_size({key: gains_by_size(key) for key in BY_SIZE}, card, MIMIC_NOTES)


def benchmark_figure(folder: str) -> Figure:
    models = {model.label: name for name, model in MODELS.items()}
    return plots.model_bars(stored_table(folder, "benchmark").scores, "MAP", models)


def summary(card: pd.DataFrame) -> str:
    """The findings, for the first page of the book and the README. A test holds these words to the verdicts."""
    return "SUMMARY\n"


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
        f"{progress(card)} A gain is in macro-F1, and its interval is corrected for the number of questions.",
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
        "ideas": ideas_figure(card),
        "sizes": sizes_figure(card),
        "benchmark": benchmark_figure("codiesp-d"),
    }
    for name, figure in figures.items():
        figure.savefig(stored_result(f"{name}.png"), dpi=200)


if __name__ == "__main__":
    write_findings()
