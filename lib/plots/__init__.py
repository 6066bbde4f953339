"""The book's figures."""

from lib.plots import diagrams
from lib.plots.analysis import (
    f1_against_frequency,
    gate_curves,
    paired_bars,
    shares_beside_published,
    tsne_maps,
)
from lib.plots.basic import (
    code_frequencies,
    gate_arrows,
    heading_coverage,
    learning_curves,
    note_lengths,
    speed_ratios,
    threshold_curve,
)
from lib.plots.study import differences, effects, gains_by_size, model_bars, question, reliability
from lib.plots.style import use_book_style

__all__ = [
    "code_frequencies",
    "diagrams",
    "differences",
    "effects",
    "f1_against_frequency",
    "gains_by_size",
    "gate_arrows",
    "gate_curves",
    "heading_coverage",
    "learning_curves",
    "model_bars",
    "note_lengths",
    "paired_bars",
    "question",
    "reliability",
    "shares_beside_published",
    "speed_ratios",
    "threshold_curve",
    "tsne_maps",
    "use_book_style",
]
