"""The stored study for someone who only opens the repository: `python -m lib.study.findings`."""

import pandas as pd
from matplotlib.figure import Figure

from lib import plots
from lib.recipes import MODELS
from lib.sources import stored_result
from lib.study import records
from lib.study.programme import PARTS
from lib.study.scorecard import PAPERS, VERDICTS, controls, for_reading, scorecard, untested
from lib.study.stored import stored_table

# The papers' ideas, each by the claim that tests it on macro-F1.
IDEAS = {
    "D13": "Reading the codes' titles",
    "D18": "A learned gate on the titles",
    "D19": "Favouring titles for rare codes",
    "D8": "Knowing a word's section",
    "D12": "Also reading by sentence",
    "F7": "Three attention heads for a code, not one",
    "F8": "The ICD tree against one more head",
    "F9": "The ICD tree against a random one",
}
MAIN_TABLES = {
    "codiesp-d": ("benchmark", "reconciled", "falis-4", "filters", "falis-levels"),
    "cantemist": ("benchmark", "sections"),
}
IDEAS_ALT = (
    "Eight ideas of the two papers, each with our gain in macro-F1, its 95% interval and the published gain."
)


def ideas_figure(card: pd.DataFrame) -> Figure:
    return plots.effects(
        card.loc[list(IDEAS)].rename(index=IDEAS), "Gain in test macro-F1, with its 95% interval"
    )


def benchmark_figure(folder: str) -> Figure:
    models = {model.label: name for name, model in MODELS.items()}
    return plots.model_bars(stored_table(folder, "benchmark").scores, "MAP", models)


def tally(card: pd.DataFrame) -> str:
    counts = {name: int((card["Verdict"] == name).sum()) for name in VERDICTS}
    return (
        f"Of {len(card)} claims, {counts['supported']} are supported, {counts['contradicted']} are contradicted and "
        f"{counts['inconclusive']} stay open. We leave {counts['not judged']} unjudged, as we could not check its "
        f"models against their paper. The other {counts['needs MIMIC']} are about MIMIC-III itself, whose notes we do "
        "not have."
    )


def summary(card: pd.DataFrame) -> str:
    """A few lines for the first page of the book and of the repository."""
    verdicts = card["Verdict"].loc[list(IDEAS)].rename(index=IDEAS)
    groups = {"supported": "Helped", "inconclusive": "No clear gain", "contradicted": "Made things worse"}
    lines = [
        f"- **{heading}:** {'; '.join(name[0].lower() + name[1:] for name in names)}."
        for verdict, heading in groups.items()
        if (names := list(verdicts.index[verdicts == verdict]))
    ]
    pairs = [
        (records.in_use_of(folder)["official"]["map"][0], record[0])
        for folder, record in records.RECORDS.items()
    ]
    scores, best = ("{:.2f}, {:.2f} and {:.2f}".format(*scores) for scores in zip(*pairs, strict=True))
    without = [
        records.in_use_of(folder, "evidence/Train, no spans")["official"]["map"][0]
        for folder in records.RECORDS
    ]
    unmarked = "{:.2f}, {:.2f} and {:.2f}".format(*without)
    below = records.standing().query("`Ours is` == 'below'")
    behind = "".join(f" Its {row.Measure} on {row.Corpus} is below the record." for row in below.itertuples())
    return "\n".join(
        [
            *lines,
            f"- **In all:** {tally(card)}",
            "- **What to use:** the book's own `evidence` coder, which trains on a laptop. On three open tasks it "
            f"ranks codes with a MAP of {scores}, where the best published that we could confirm are {best}."
            + behind
            + f" These need the coders' marked evidence; without it, and without dev, they are {unmarked}."
            + " Barros et al. claim higher records on CodiEsp.",
            "",
        ]
    )


def _markdown(table: pd.DataFrame) -> str:
    return table.to_markdown(index=bool(table.index.name), floatfmt=".3f", disable_numparse=True)


def readme(card: pd.DataFrame) -> str:
    parts = [
        "# The stored study",
        "`make study` writes this page from the run summaries in the folders beside it. The rule for a verdict, and "
        "what these corpora can't show, are in [the scorecard chapter](../../notebooks/19_scorecard.py). The data are "
        "[CodiEsp and Cantemist](../reference/bibliography.md); none of their text or gold codes is here.",
        f"![{IDEAS_ALT}](ideas.png)",
        summary(card).strip(),
    ]
    for paper in PAPERS.values():
        own = card[card["Paper"] == paper]
        parts += [f"## The claims of {paper}", _markdown(for_reading(own)), untested(own)]
    parts += ["## Tables", "![Test MAP of every model on CodiEsp-D, as bars.](benchmark.png)"]
    for folder, names in MAIN_TABLES.items():
        for table in (stored_table(folder, name) for name in names):
            parts += [table.caption, _markdown(table.layout())]
    parts += [
        "## Controls on simulated notes",
        "Each mechanism's gain in test MAP, with its 95% interval. It checks our code, and nothing more.",
        _markdown(controls()),
        "## The evidence coder",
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
        for file_name, text in stored_table(folder, name).csv_files().items():
            stored_result(f"{folder}/{file_name}").write_text(text, encoding="utf-8")
    plots.use_book_style()
    for name, figure in {"ideas": ideas_figure(card), "benchmark": benchmark_figure("codiesp-d")}.items():
        figure.savefig(stored_result(f"{name}.png"), dpi=160)


if __name__ == "__main__":
    write_findings()
