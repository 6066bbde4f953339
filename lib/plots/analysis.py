"""Figures of what trained models have learned."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lib.plots.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, canvas, log_scale
from lib.recipes import MODELS, colour_of


def gate_curves(curves: Mapping[str, np.ndarray]) -> Figure:
    """(seeds, L) smoothed norms for each variant: their mean, in a band from the lowest seed to the highest."""
    figure, axes = canvas("Code, from commonest to rarest", "Length of the gate, smoothed")
    colour = colour_of("discnet-re")
    for (name, seeds), style in zip(curves.items(), cycle(("-", "--", "-.", ":")), strict=False):
        if len(seeds):  # A variant with no run keeps its line style from the others.
            ranks = np.arange(1, seeds.shape[1] + 1)
            axes.plot(ranks, seeds.mean(axis=0), style, color=colour, label=name)
            axes.fill_between(
                ranks, seeds.min(axis=0), seeds.max(axis=0), color=colour, alpha=0.2, linewidth=0
            )
    figure.legend(loc="outside right center")
    return figure


def tsne_maps(clusterings: Mapping[str, Mapping[str, Any]]) -> Figure:
    """A column for each model and a row for each perplexity. A parent has one colour and shape throughout."""
    first = next(iter(clusterings.values()))
    parents = np.array(first["parents"])
    looks = [
        (colour, shape) for shape in "o^" for colour in (BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY, "black")
    ]
    figure = Figure((7.2, 3 * len(first["tsne"])), layout="constrained")
    grid = figure.subplots(len(first["tsne"]), len(clusterings), squeeze=False)
    for row, perplexity in zip(grid, first["tsne"], strict=True):
        for axes, (name, clustering) in zip(row, clusterings.items(), strict=True):
            points = np.array(clustering["tsne"][perplexity])
            for parent, (colour, shape) in zip(sorted(set(parents)), looks, strict=False):
                axes.scatter(
                    *points[parents == parent].T, s=22, color=colour, marker=shape, label=parent, linewidths=0
                )
            axes.set(
                title=f"{name}, perplexity {perplexity}",
                xlabel="t-SNE 1",
                ylabel="t-SNE 2",
                xticks=[],
                yticks=[],
            )
    figure.legend(*grid[0, 0].get_legend_handles_labels(), title="Parent", loc="outside right center")
    return figure


def paired_bars(frame: pd.DataFrame, x_label: str) -> Figure:
    """A group of bars for each row. A column named after a model has its colour, and any other is grey."""
    figure, axes = canvas(x_label, "", (6.4, 0.9 + 0.11 * (frame.size + len(frame))))
    frame.plot.barh(
        ax=axes,
        color=[colour_of(name) if name in MODELS or "@" in name else GREY for name in frame],
        width=0.8,
        linewidth=0,
        xlabel=x_label,
    )
    axes.invert_yaxis()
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
    figure.legend(loc="outside right center")
    return figure
