"""Figures of the stored study."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lib.plots.style import GREY, canvas
from lib.recipes import colour_of

# Shape and fill carry the verdict, because colours belong to models.
MARKS: dict[str, dict[str, Any]] = {
    "supported": {"marker": "o"},
    "inconclusive": {"marker": "o", "markerfacecolor": "white"},
    "contradicted": {"marker": "X", "markersize": 8},
}
PUBLISHED: dict[str, Any] = {
    "marker": "|",
    "markersize": 13,
    "markeredgewidth": 2,
    "color": GREY,
    "linestyle": "",
}


def effects(card: pd.DataFrame, x_label: str) -> Figure:
    """Rows of the scorecard, named by the index: our difference and its interval, and a tick at the paper's."""
    figure, axes = canvas(x_label, "", (7.2, 1.1 + 0.27 * len(card)))
    axes.axvline(0, color=GREY, linewidth=0.8)
    for place, (_, row) in enumerate(card.iterrows()):
        colour = colour_of("discnet-re" if row["Paper"] == "DiscNet" else "ontological")
        axes.plot(row["Published"], place, **PUBLISHED)
        axes.plot([row["Low"], row["High"]], [place, place], color=colour)
        axes.plot(row["Ours"], place, color=colour, **MARKS[row["Verdict"]])
    axes.set_yticks(range(len(card)), card.index)
    axes.set_ylim(len(card) - 0.4, -0.6)
    key = [Line2D([], [], color="black", label=name.capitalize(), **mark) for name, mark in MARKS.items()]
    key.append(Line2D([], [], label="Published, on MIMIC-III", **PUBLISHED))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    return figure


def differences(rows: pd.DataFrame, metric: str, colours: Sequence[str]) -> Figure:
    """Each row's difference from the first, with its interval."""
    figure, axes = canvas(
        f"{metric}, less that of the first row, with its 95% interval", "", (6.4, 1 + 0.3 * len(rows))
    )
    axes.axvline(0, color=GREY, linewidth=0.8)
    for place, (low, difference, high) in enumerate(rows[["low", "difference", "high"]].to_numpy()):
        axes.plot([low, difference, high], [place] * 3, color=colours[place], marker="o", markevery=[1])
    axes.set_yticks(range(len(rows)), [f"{name} ({mean:.3f})" for name, mean in rows["mean"].items()])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return figure


def model_bars(scores: pd.DataFrame, column: str, models: Mapping[str, str]) -> Figure:
    """A table's means with their standard deviations, best first. `models` gives each row's model."""
    scores = scores.sort_values(column)
    figure, axes = canvas(f"Test {column}", "", (6.4, 0.8 + 0.24 * len(scores)))
    colours = [colour_of(models[label]) for label in scores.index]
    axes.barh(scores.index, scores[column], xerr=scores[f"{column} sd"].fillna(0), color=colours)
    return figure


def reliability(calibrations: Mapping[str, Mapping[str, Any]]) -> Figure:
    """For each model by name, how often its codes are gold against the score that it gave them."""
    figure, axes = canvas("Score", "Share that is gold", (5.2, 3.4))
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="Perfect")
    for model, bins in calibrations.items():
        axes.plot(bins["score"], bins["gold"], marker="o", markersize=4, color=colour_of(model), label=model)
    figure.legend(loc="outside right center")
    return figure
