"""Figures of the stored study."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from lib.plots.style import GREY, WIDTH, canvas, key_below, log_scale
from lib.recipes import colour_of

PUBLISHED: dict[str, Any] = {
    "marker": "|",
    "markersize": 13,
    "markeredgewidth": 2,
    "color": "black",
    "linestyle": "",
}


def _colour_of_paper(paper: str) -> str:
    return colour_of("discnet-re" if paper == "DiscNet" else "ontological")


def _draw_gain(axes: Axes, row: pd.Series, place: float) -> None:
    """Our gain as a dot on its interval, and a tick at the paper's."""
    axes.plot(row["Published"], place, **PUBLISHED)
    ends = row[["Low", "Ours", "High"]]
    axes.plot(
        ends, [place] * 3, color=_colour_of_paper(row["Paper"]), marker="o", markevery=[1], linewidth=2.5
    )


def _key_of_gains(figure: Figure) -> None:
    ours = Line2D([], [], color=GREY, marker="o", linewidth=2.5, label="Ours, with its interval")
    theirs = Line2D([], [], label="The paper's, on MIMIC-III", **PUBLISHED)
    figure.legend(handles=[ours, theirs], loc="outside lower center", ncols=2)


def effects(card: pd.DataFrame) -> Figure:
    """Rows of the scorecard, each under its question and verdict."""
    figure, axes = canvas("Gain in macro-F1 (right of zero is better)", "", 1.1 + 0.58 * len(card))
    axes.axvline(0, color=GREY, linewidth=0.8)
    across: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "size": 9, "backgroundcolor": "white"}
    for place, (_, row) in enumerate(card.iterrows()):
        _draw_gain(axes, row, place)
        axes.text(0, place - 0.45, row["Question"], va="center", **across)
        axes.text(
            1,
            place,
            row["Verdict"].capitalize().replace(" than", "\nthan"),
            va="center",
            weight="bold",
            **across,
        )
    axes.set(yticks=[], ylim=(len(card) - 0.6, -0.8))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.spines["left"].set_visible(False)
    _key_of_gains(figure)
    return figure


def question(row: pd.Series, scores: Mapping[str, Sequence[float]]) -> Figure:
    """One row of the scorecard: above, a dot for each run of each model, and below, the gain."""
    figure = Figure((WIDTH, 2.0 + 0.3 * len(scores)), layout="constrained")
    above, below = figure.subplots(2, height_ratios=[len(scores), 1])
    for place, runs in enumerate(scores.values()):
        colour = GREY if place else _colour_of_paper(row["Paper"])
        above.plot(runs, [place] * len(runs), "o", color=colour, alpha=0.7)
    above.set_yticks(range(len(scores)), [textwrap.fill(name, 20) for name in scores])
    above.set(xlabel="Macro-F1 of each run", ylim=(len(scores) - 0.5, -0.5))
    below.axvline(0, color=GREY, linewidth=0.8)
    _draw_gain(below, row, 0)
    below.set_yticks([0], ["The gain"])
    for axes in (above, below):
        axes.xaxis.set_major_locator(MaxNLocator(4))
    _key_of_gains(figure)
    return figure


def gains_by_size(gains: Mapping[str, pd.DataFrame], card: pd.DataFrame, published_notes: int) -> Figure:
    """A panel for each question of the card: its gain and interval against the number of training notes."""
    figure = Figure((WIDTH, 0.6 + 1.9 * len(gains)), layout="constrained")
    panels = figure.subplots(len(gains), sharex=True, squeeze=False)[:, 0]
    for axes, (key, by_size) in zip(panels, gains.items(), strict=True):
        row, margin = card.loc[key], by_size["high"] - by_size["difference"]
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.errorbar(
            by_size.index, by_size["difference"], margin, marker="o", color=_colour_of_paper(row["Paper"])
        )
        axes.plot(published_notes, row["Published"], **PUBLISHED | {"marker": "_"})
        axes.set(title=row["Question"], ylabel="Gain in macro-F1")
        log_scale(axes, "x")
        axes.set_xticks([*by_size.index, published_notes])
        axes.minorticks_off()
    panels[-1].set_xlabel("Training documents")
    _key_of_gains(figure)
    return figure


def differences(rows: pd.DataFrame, metric: str, colours: Sequence[str]) -> Figure:
    """Each row's difference from the first, with its interval."""
    figure, axes = canvas(
        f"{metric}, less that of the first row,\nwith its 95% interval", "", 1.1 + 0.4 * len(rows)
    )
    axes.axvline(0, color=GREY, linewidth=0.8)
    for place, (low, difference, high) in enumerate(rows[["low", "difference", "high"]].to_numpy()):
        axes.plot([low, difference, high], [place] * 3, color=colours[place], marker="o", markevery=[1])
    axes.set_yticks(range(len(rows)), [f"{name}\n({mean:.3f})" for name, mean in rows["mean"].items()])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return figure


def model_bars(scores: pd.DataFrame, column: str, models: Mapping[str, str]) -> Figure:
    """A table's means with their standard deviations, best first. `models` gives each row's model."""
    scores = scores.sort_values(column)
    figure, axes = canvas(f"Test {column}", "", 0.8 + 0.24 * len(scores))
    colours = [colour_of(models[label]) for label in scores.index]
    axes.barh(scores.index, scores[column], xerr=scores[f"{column} sd"].fillna(0), color=colours)
    return figure


def reliability(calibrations: Mapping[str, Mapping[str, Any]]) -> Figure:
    """For each model by name, how often its codes are gold against the score that it gave them."""
    figure, axes = canvas("Score", "Share that is gold", 3.6)
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="Perfect")
    for model, bins in calibrations.items():
        axes.plot(bins["score"], bins["gold"], marker="o", markersize=4, color=colour_of(model), label=model)
    key_below(figure, 3)
    return figure
