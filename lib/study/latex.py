"""A table of results as LaTeX that fits a page, and needs only the `booktabs` package."""

import re
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

import pandas as pd

# In characters and lines of \scriptsize, for the 345 by 550 points of LaTeX's smallest standard page.
PAGE_WIDTH, PAGE_LINES = 84, 50
NAME_WIDTH, HEADING_WIDTH, GAP = 20, 8, 1
OPENING = r"\begin{table}[htbp]\centering\scriptsize\setlength{\tabcolsep}{2.5pt}"

Stack = list[str]  # The lines of one cell.


def _escaped(text: str) -> str:
    special = {
        "±": r"$\pm$",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
    return re.sub(r"[_%&#${}±\\~^]", lambda match: special.get(match[0], "\\" + match[0]), text)


def _groups(sizes: Sequence[int], room: int) -> list[list[int]]:
    """The places of some things in their order, as many at a time as fit."""
    groups: list[list[int]] = [[]]
    for place, size in enumerate(sizes):
        if groups[-1] and size + sum(sizes[other] for other in groups[-1]) > room:
            groups.append([])
        groups[-1].append(place)
    return groups


def _lines(stacks: Sequence[Stack]) -> str:
    # The braces keep a name that starts with [ or * from being read as part of the line break before it.
    return "\n".join(
        "{}" + " & ".join(map(_escaped, line)) + r" \\" for line in zip_longest(*stacks, fillvalue="")
    )


def as_latex(table: pd.DataFrame, caption: str, label: str) -> str:
    """A figure's spread and its published twin go under it. What still does not fit goes on in further parts."""
    headings = [textwrap.wrap(str(column), HEADING_WIDTH, break_long_words=False) for column in table.columns]
    names = [textwrap.wrap(str(name), NAME_WIDTH) for name in table.index]
    rows = [[re.split(r" (?=[±(])", str(cell)) for cell in row] for row in table.itertuples(index=False)]
    widths = [
        GAP + max(len(line) for stack in column for line in stack)
        for column in zip(headings, *rows, strict=True)
    ]
    heights = [1 + max(map(len, [name, *row])) for name, row in zip(names, rows, strict=True)]
    parts: list[str] = []
    for columns in _groups(widths, PAGE_WIDTH - NAME_WIDTH):
        for places in _groups(heights, PAGE_LINES):
            body = (_lines([names[place], *(rows[place][column] for column in columns)]) for place in places)
            title = rf"\caption{{{_escaped(caption)}}}\label{{tab:{label}}}"
            lines = [
                OPENING,
                (r"\addtocounter{table}{-1}\caption[]{Continued.}" if parts else title) + r"\medskip",
                rf"\begin{{tabular}}{{l{'r' * len(columns)}}}\toprule",
                _lines([[str(table.index.name)], *(headings[column] for column in columns)]) + r"\midrule",
                "\\addlinespace[2pt]\n".join(body) + r"\bottomrule",
                r"\end{tabular}\end{table}",
            ]
            parts.append("\n".join(lines) + "\n")
    return "\n".join(parts)
