"""Each model keeps one colour, from a palette that colour-blind readers can tell apart."""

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


def canvas(x_label: str, y_label: str, size: tuple[float, float] = (6.4, 3.2)) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def log_scale(axes: Axes, which: str) -> None:
    """Logarithmic `x`, `y` or `xy` axes with plain numbers on them."""
    for name in which:
        getattr(axes, f"set_{name}scale")("log")
        getattr(axes, f"{name}axis").set(
            major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter()
        )
