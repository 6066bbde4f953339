"""Tables and figures as HTML in which a user's text stays text."""

import base64
import html
import io
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from data_prep.corpus import Corpus

PIXELS_AN_INCH, SMALLEST_LETTERS = 115, 8  # The second is in pixels too.
BARS = {"real": "solid #0072b2", "simulated": "dashed #e69f00"}
# A figure, perhaps with its spread, interval or published twin after it.
FIGURES = re.compile(r"([-+]?\d[\d.,]*[%×]?)( (?:± |\(|to |of )[-+\d.,%() to]+)?")
SHORTEST_BROKEN = 11  # A shorter name, such as a code's range, would be hard to read across two lines.
PAGE_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 60rem; padding: 0 1rem; }
figure { margin: 1rem 0; } figcaption { font-size: 0.87em; opacity: 0.75; } label { white-space: nowrap; }
table { border-collapse: collapse; width: 100%; } td, th { border-bottom: 1px solid #8884; padding: 0.2rem 0.5rem; }
pre { border: 1px solid #8884; padding: 1rem; white-space: pre-wrap; overflow-wrap: anywhere; }
.scrolls { overflow-x: auto; } img { max-width: 100%; }
"""


def page(title: str, body: str, style: str = "") -> str:
    """A whole web page that stands alone."""
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n<meta name="color-scheme" content="light dark">\n'
        f"<title>{html.escape(title)}</title>\n<style>{PAGE_STYLE}{style}</style>\n"
        f"<h1>{escape(title)}</h1>\n{body}\n</html>\n"
    )


def escape(text: object) -> str:
    """Safe in HTML, and not taken for mathematics: MathJax does not look across tags."""
    return html.escape(str(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _unbroken(text: str, tag: str = "span") -> str:
    return f'<{tag} style="white-space:nowrap">{escape(text)}</{tag}>'


def _cell(value: object) -> str:
    """In a narrow column, a figure's spread goes under it."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:z.3f}"
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return f"{value:,}"
    text = str(value)
    if (figures := FIGURES.fullmatch(text)) and (rest := figures[2]):
        return _unbroken(text) if rest[1].isalpha() else f"{figures[1]} {_unbroken(rest[1:], 'small')}"
    return _unbroken(text) if len(text) < SHORTEST_BROKEN and re.search("[ -]", text) else escape(text)


def _holds_figures(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) or all(
        FIGURES.fullmatch(str(cell)) for cell in column.dropna() if cell
    )


def table(frame: pd.DataFrame, caption: str, source: Corpus | str = "") -> str:
    """A table whose index, if it has a name, is its first column. That column names the rows."""
    frame = frame.reset_index() if frame.index.name else frame
    sides = [
        "left",
        *("right" if _holds_figures(column) else "left" for _, column in frame.iloc[:, 1:].items()),
    ]

    def row(tag: str, values: Sequence[object]) -> str:
        cells = (
            f'<{tag} style="text-align:{side}">{_cell(cell)}</{tag}>'
            for side, cell in zip(sides, values, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", values) for values in frame.itertuples(index=False))
    whole = (
        f'<table class="table"><thead>{row("th", list(frame.columns))}</thead><tbody>{body}</tbody></table>'
    )
    return captioned(f'<div class="scrolls">{whole}</div>', caption, source)


def figure(drawn: Figure, caption: str, alt: str, source: Corpus | str = "") -> str:
    """On a narrow screen a figure shrinks, but scrolls before its letters get too small to read."""
    picture = io.BytesIO()
    drawn.savefig(picture, format="png", dpi=200)
    encoded = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    points = min(float(text.get_fontsize()) for text in drawn.findobj(Text) if text.get_text())
    width, least = (
        PIXELS_AN_INCH * drawn.get_figwidth(),
        SMALLEST_LETTERS / points * 72 * drawn.get_figwidth(),
    )
    image = (
        f'<img src="{encoded}" alt="{html.escape(alt)}" width="{width:.0f}" style="min-width:{least:.0f}px">'
    )
    return captioned(f'<div class="scrolls">{image}</div>', caption, source)


def captioned(body: str, caption: str, source: Corpus | str = "") -> str:
    """A result, under a sign that says whether it comes from real or from simulated notes.

    Args:
        source: The corpus that it was just computed on, or the name of the data behind a stored result.
            An invented example has none.
    """
    caption = f"<figcaption>{escape(caption)}</figcaption>"
    if not source:
        return f'<figure class="result">{body}{caption}</figure>'
    name, when = (source, "stored") if isinstance(source, str) else (source.called, "live")
    kind = "simulated" if name.startswith("simulated") else "real"
    words = "Simulated notes" if kind == "simulated" else f"Real data: {name}"
    # The style is written out, because JupyterLab does not have the book's.
    sign = f'<p class="sign" style="font-size:0.8em;margin:0 0 0.3em"><b>{escape(words)}</b> · {when}</p>'
    bar = f"border-left:4px {BARS[kind]};margin-left:0;padding-left:0.6rem"
    return f'<figure class="result {kind} {when}" style="{bar}">{sign}{body}{caption}</figure>'
