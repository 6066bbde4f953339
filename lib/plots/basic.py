"""Figures of corpora, training and cost."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lib.plots.style import BLUE, GREEN, GREY, ORANGE, canvas, distinct_looks, key_below, log_scale
from lib.recipes import MODELS, colour_of

if TYPE_CHECKING:
    from lib.runs import Run


def code_frequencies(counts: Sequence[int]) -> Figure:
    figure, axes = canvas("Code, by rank", "Training notes with the code")
    axes.plot(np.arange(1, len(counts) + 1), sorted(counts, reverse=True))
    log_scale(axes, "xy")
    return figure


def note_lengths(lengths: Mapping[str, Sequence[int]]) -> Figure:
    figure, axes = canvas("Tokens in a note", "Notes")
    edges = np.histogram_bin_edges(np.concatenate(list(lengths.values())), 40).tolist()
    for name, note_lengths in lengths.items():
        axes.hist(note_lengths, edges, histtype="step", linewidth=1.5, label=name)
    axes.legend()
    return figure


def heading_coverage(coverage: np.ndarray, types: int) -> Figure:
    figure, axes = canvas("Commonest headings kept", "Share of all heading uses")
    axes.plot(np.arange(1, len(coverage) + 1), coverage)
    axes.axvline(types, color=GREY, linestyle=":", label=f"{types} section types")
    axes.set_ylim(0, 1.02)
    log_scale(axes, "x")
    axes.legend(loc="upper left")
    return figure


def threshold_curve(curve: pd.DataFrame, tuned: float) -> Figure:
    figure, axes = canvas("Threshold, as a probability", "Dev score")
    for name, style in zip(curve, ("--", ":", "-"), strict=True):
        axes.plot(curve.index, curve[name], style, label=name)
    axes.axvline(tuned, color=GREY, linewidth=1, label="Tuned threshold")
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    key_below(figure)
    return figure


def learning_curves(runs: Mapping[str, "Run"]) -> Figure:
    """Dev scores by epoch. Each run has a colour and a marker of its own."""
    criteria = {run.record["settings"]["stop_on"] for run in runs.values() if run.history}
    criterion = "map" if criteria <= {"map"} else "stopping criterion"
    figure, axes = canvas("Epoch", "Dev MAP" if criterion == "map" else "Dev score that training stops on")
    dashes = cycle((":", "--", "-."))
    looks = distinct_looks([colour_of(run.model_name) for run in runs.values()])
    for (name, run), look in zip(runs.items(), looks, strict=True):
        if run.history:
            scores = [epoch.dev for epoch in run.history]
            axes.plot(range(1, len(scores) + 1), scores, label=name, **look)
        elif criterion == "map":
            axes.axhline(run.metrics["dev"]["map"], color=look["color"], linestyle=next(dashes), label=name)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    key_below(figure)
    return figure


def gate_arrows(described: np.ndarray, gate: np.ndarray, own: np.ndarray) -> Figure:
    """DiscNet's Figure 2: a gate shortens and turns the title's vector before the code's own is added."""
    figure, axes = canvas("First dimension", "Second dimension", 3.8)
    gated = gate * described
    arrows = {"title, c̃": described, "gated, γ ⊙ c̃": gated, "own, o": own, "sum": gated + own}
    for (name, tip), colour in zip(arrows.items(), (GREY, BLUE, ORANGE, GREEN), strict=True):
        axes.annotate(
            "", tip, (0, 0), arrowprops={"arrowstyle": "-|>", "color": colour, "linewidth": 2, "shrinkA": 0}
        )
        axes.annotate(name, tip, (4, 2), textcoords="offset points")
    axes.plot(*np.transpose([gated, gated + own, own]), ":", color=GREY)
    axes.update_datalim([(0, 0), *(1.2 * tip for tip in arrows.values())])
    axes.set_aspect("equal")
    axes.autoscale_view()
    return figure


def speed_ratios(rows: pd.DataFrame) -> Figure:
    """Bars of `speed_ratio`, with a tick at each `target`. The index names the cases."""
    figure, axes = canvas("Times as fast as the peer", "", 0.8 + 0.36 * len(rows))
    colours = [colour_of(name) if name in MODELS else GREY for name, *_ in rows.index.str.split(",")]
    axes.barh(rows.index, rows["speed_ratio"], color=colours)
    axes.plot(
        rows["target"], rows.index, "|", color="black", markersize=12, markeredgewidth=2, label="Target"
    )
    axes.set_yticks(range(len(rows)), rows.index.str.replace(", ", ",\n"))
    axes.invert_yaxis()
    key_below(figure)
    return figure
