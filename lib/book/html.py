"""Tables, figures and notes as HTML in which a user's text stays text."""

import base64
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from data_prep.storage import digest

CONTEXT = 120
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


def table(frame: pd.DataFrame, caption: str) -> str:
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
    return captioned(f'<div class="scrolls">{whole}</div>', caption)


def figure(drawn: Figure, caption: str, alt: str) -> str:
    picture = io.BytesIO()
    drawn.savefig(picture, format="png", dpi=160)
    source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    width = round(100 * drawn.get_figwidth())
    return captioned(f'<img src="{source}" alt="{html.escape(alt)}" width="{width}">', caption)


def highlighted(text: str, spans: np.ndarray, weights: np.ndarray, excerpt: bool = False) -> str:
    """The text in a `pre` block, each (start, end) span shaded by its share of the largest weight.

    Args:
        excerpt: Leave out long stretches between the shaded spans.
    """

    def plain(start: int, end: int) -> str:
        if not excerpt or end - start < 3 * CONTEXT:
            return escape(text[start:end])
        after = text[start : start + CONTEXT].rsplit(None, 1)[:1] if start else []
        before = text[end - CONTEXT : end].split(None, 1)[-1:] if end < len(text) else []
        return escape("\n".join([*after, "[…]", *before]))

    parts, done, order = [], 0, np.argsort(spans[:, 0], kind="stable")
    for (start, end), strength in zip(
        spans[order], weights[order] / (weights.max(initial=0) or 1), strict=True
    ):
        if strength >= 0.05:
            ink = "#000" if strength > 0.6 else "inherit"  # The dark theme's ink is lost on a strong shade.
            shade = f"background:rgba(230,159,0,{0.15 + 0.7 * strength:.2f});color:{ink};padding:0"
            parts += [plain(done, start), f'<mark style="{shade}">{escape(text[start:end])}</mark>']
            done = end
    return (
        f'<pre class="note-text" style="white-space:pre-wrap">{"".join(parts)}{plain(done, len(text))}</pre>'
    )


def captioned(body: str, caption: str) -> str:
    """A caption that starts with "Stored" also marks the whole figure as such."""
    kind = "result stored" if caption.startswith("Stored") else "result"
    return f'<figure class="{kind}">{body}<figcaption>{escape(caption)}</figcaption></figure>'


def radio_buttons(group: str, names: Iterable[str]) -> str:
    """One for each name, with the ids `group-0`, `group-1` and so on. The first is on."""
    return "".join(
        f'<input type="radio" name="{group}" id="{group}-{number}"{" checked" * (number == 0)}>'
        f'<label for="{group}-{number}" style="margin:0 1em 0 0.3em">{escape(name)}</label>'
        for number, name in enumerate(names)
    )


def switchable(notes: Mapping[str, str], caption: str) -> str:
    """Several highlighted notes, one shown at a time. Radio buttons and CSS switch them, with no script."""
    group = "levels-" + digest(caption, list(notes))
    buttons = radio_buttons(group, notes)
    shown = ",".join(
        f"#{group}-{number}:checked~pre:nth-of-type({number + 1})" for number in range(len(notes))
    )
    style = f"<style>.{group}>pre{{display:none}}{shown}{{display:block}}</style>"
    body = f'<div class="{group}" style="text-align:left">{buttons}{"".join(notes.values())}</div>'
    return captioned(style + body, caption)
