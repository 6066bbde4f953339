"""Each model keeps one colour, from a palette that colour-blind readers can tell apart."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#767676",
)
WIDTH = 4.8  # Inches. At this width a figure's letters can still be read on a phone.


def use_book_style() -> None:
    seaborn.set_theme(style="ticks", palette=[BLUE, ORANGE, GREEN, RED, PINK, SKY], font_scale=0.85)
    # A heading or a word may hold a dollar sign, and it must stay one.
    matplotlib.rcParams.update(
        {
            "text.parse_math": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
    )


def canvas(x_label: str, y_label: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def key_below(figure: Figure, columns: int = 2) -> None:
    figure.legend(loc="outside lower center", ncols=columns)


def distinct_looks(colours: Sequence[str]) -> list[dict[str, Any]]:
    """For each line, its own marker, and the colour that it asks for unless an earlier line has that."""
    spare = cycle(
        [colour for colour in (BLUE, ORANGE, GREEN, PINK, SKY, GREY, RED) if colour not in colours] or [GREY]
    )
    return [
        {"color": next(spare) if colour in colours[:place] else colour, "marker": marker, "markersize": 4.5}
        for place, (colour, marker) in enumerate(zip(colours, cycle("os^DvPX*"), strict=False))
    ]


def log_scale(axes: Axes, which: str) -> None:
    """Logarithmic `x`, `y` or `xy` axes with plain numbers on them."""
    for name in which:
        getattr(axes, f"set_{name}scale")("log")
        getattr(axes, f"{name}axis").set(
            major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter()
        )
