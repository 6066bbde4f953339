"""Figures of what trained models have learned."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from lib.plots.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    WIDTH,
    canvas,
    distinct_looks,
    key_below,
    log_scale,
)
from lib.recipes import MODELS, colour_of

FAMILY_COLOURS = (BLUE, RED, GREEN, PINK, ORANGE)


def gate_curves(curves: Mapping[str, pd.DataFrame], width: int) -> Figure:
    """For each variant, the gates' mean length by training notes (rows) and seed (columns). A band spans the seeds."""
    figure, axes = canvas("Training notes with the code", "Length of the gate", 3.8)
    landmarks = {"shut": 0, "untrained": width**0.5 / 2, "fully open": width**0.5}
    axes.set_yticks(list(landmarks.values()), [f"{name}: {length:.3g}" for name, length in landmarks.items()])
    axes.grid(axis="y", linestyle=":", color=GREY)
    for (name, seeds), look in zip(curves.items(), distinct_looks([BLUE] * len(curves)), strict=True):
        axes.plot(seeds.mean(axis=1), label=name, **look)
        axes.fill_between(
            seeds.index, seeds.min(axis=1), seeds.max(axis=1), color=look["color"], alpha=0.2, lw=0
        )
    axes.set_ylim(0, 1.05 * width**0.5)
    log_scale(axes, "x")
    key_below(figure)
    return figure


def _name_families(axes: Axes, centres: Mapping[str, np.ndarray], colours: Mapping[str, str]) -> None:
    """Each name stands at the map's nearer side, at a height of its own, with a line to its family."""
    middle = np.mean(axes.get_xlim())
    for place, name in enumerate(sorted(centres, key=lambda name: centres[name][1])):
        on_right = centres[name][0] > middle
        axes.annotate(
            textwrap.fill(name, 16, max_lines=3, placeholder="…"),
            tuple(centres[name]),
            (float(on_right), (place + 0.5) / len(centres)),
            textcoords="axes fraction",
            ha="right" if on_right else "left",
            va="center",
            size=9,
            bbox={
                "boxstyle": "round,pad=0.2",
                "facecolor": "white",
                "edgecolor": colours[name],
                "alpha": 0.9,
            },
            arrowprops={"arrowstyle": "-", "color": colours[name]},
        )


def tsne_maps(clusterings: Mapping[str, Mapping[str, Any]], perplexity: str = "") -> Figure:
    """A map for each model, by default at the highest perplexity. The five largest families are coloured and named."""
    first = next(iter(clusterings.values()))
    families = np.array([first["parent_titles"][parent] or parent for parent in first["parents"]])
    largest = [name for name, _ in Counter(families.tolist()).most_common(len(FAMILY_COLOURS))]
    colours = dict(zip(largest, FAMILY_COLOURS, strict=False))
    figure = Figure((WIDTH, 3.1 * len(clusterings)), layout="constrained")
    for row, (title, clustering) in enumerate(clusterings.items(), start=1):
        axes = figure.add_subplot(len(clusterings), 1, row, title=title, xticks=[], yticks=[], frame_on=False)
        points = np.array(clustering["tsne"][perplexity or max(clustering["tsne"], key=int)])
        others = points[~np.isin(families, largest)]
        axes.scatter(others[:, 0], others[:, 1], s=10, color="#BBBBBB", linewidths=0)
        centres = {}
        for (name, colour), marker in zip(colours.items(), "os^Dv", strict=False):
            members = points[families == name]
            axes.scatter(members[:, 0], members[:, 1], s=24, color=colour, marker=marker, linewidths=0)
            centres[name] = members[cdist(members, members).sum(axis=1).argmin()]
        axes.margins(x=0.45)  # Room for the names.
        _name_families(axes, centres, colours)
    return figure


def paired_bars(frame: pd.DataFrame, x_label: str) -> Figure:
    """A group of bars for each row. A column named after a model has its colour, and any other is grey."""
    figure, axes = canvas(x_label, "", 1.2 + 0.09 * (frame.size + len(frame)))
    wished = [colour_of(name) if name in MODELS or "@" in name else GREY for name in frame]
    named = frame.rename(index=lambda name: textwrap.fill(name, 20, max_lines=2, placeholder="…"))
    colours = [look["color"] for look in distinct_looks(wished)]
    named.plot.barh(ax=axes, color=colours, width=0.8, linewidth=0, xlabel=x_label, legend=False)
    axes.invert_yaxis()
    key_below(figure, 3)
    return figure


def shares_beside_published(shares: pd.DataFrame, published: Mapping[str, float]) -> Figure:
    """A bar for each named row's `share`, with its interval from `low` to `high`, and a tick at the paper's."""
    figure, axes = canvas("Share of patients", "", 1.3 + 0.5 * len(shares))
    names = [textwrap.fill(name, 16) for name in shares.index]
    errors = [shares["share"] - shares["low"], shares["high"] - shares["share"]]
    axes.barh(
        names,
        shares["share"],
        0.6,
        xerr=errors,
        color=BLUE,
        ecolor="black",
        label="Ours, with its 95% interval",
    )
    ticks = [published[name] for name in shares.index]
    axes.plot(ticks, names, "|", color=RED, markersize=17, markeredgewidth=3, label="Published, on MIMIC-III")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.invert_yaxis()
    key_below(figure)
    return figure


def f1_against_frequency(counts: Sequence[int], scores: Sequence[float | None], model: str) -> Figure:
    """Falis's Figure 6, with the mean of each doubling of the count."""
    figure, axes = canvas("Training notes with the code", "The code's F1 on dev")
    codes = pd.DataFrame({"notes": counts, "f1": np.array(scores, float)}).dropna().query("notes > 0")
    axes.scatter(
        codes["notes"], codes["f1"], s=12, alpha=0.35, color=colour_of(model), linewidths=0, label="A code"
    )
    means = codes.groupby(np.log2(codes["notes"]).astype(int)).mean()
    axes.plot(means["notes"], means["f1"], color="black", marker=".", label="Mean")
    log_scale(axes, "x")
    key_below(figure)
    return figure
