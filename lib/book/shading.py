"""A note whose words are shaded by attention, with a switch if there are several views of it."""

from collections.abc import Mapping

import numpy as np

from data_prep.storage import digest
from lib.book.html import escape

CONTEXT = 60  # Characters that are kept on each side of a shaded word.
FAINTEST = 0.05
# A view that spreads its attention would otherwise show the whole note, and bury the other views' few words.
MOST_SHADED = 5


def _shade(strength: float) -> str:
    if strength < FAINTEST:
        return "background:none;color:inherit"
    ink = "#000" if strength > 0.6 else "inherit"  # The dark theme's ink is lost on a strong shade.
    return f"background:rgba(230,159,0,{0.15 + 0.7 * strength:.2f});color:{ink}"


def _between(text: str, start: int, end: int) -> str:
    """The text between two shaded words, without the middle of a long stretch."""
    if end - start < 3 * CONTEXT:
        return escape(text[start:end])
    after = text[start : start + CONTEXT].rsplit(None, 1)[:1] if start else []
    before = text[end - CONTEXT : end].split(None, 1)[-1:] if end < len(text) else []
    return escape("\n".join([*after, "[…]", *before]))


def plain_note(text: str) -> str:
    return _block(escape(text), "note-text")


def _block(content: str, css_class: str) -> str:
    return f'<pre class="{css_class}" style="white-space:pre-wrap">{content}</pre>'


def _key() -> str:
    names = {"little": 0.1, "some": 0.5, "the most": 1}
    shades = (f'<span style="{_shade(share)};padding:0 0.4em">{name}</span>' for name, share in names.items())
    words = f"Attention, on up to {MOST_SHADED} words: {' '.join(shades)}"
    return f'<p class="key" style="font-size:0.87em;margin:0.3em 0">{words}</p>'


def shaded_note(text: str, spans: np.ndarray, views: Mapping[str, np.ndarray]) -> str:
    """The parts of a note that any view shades. It opens on the first view.

    All views share one copy of the text, so a switch changes only the shades and never moves a word.
    Radio buttons and CSS do the switching, with no script.

    Args:
        spans: (N, 2) each token's first and last character.
        views: By name, (N,) weights. A shade is a token's share of its view's largest weight.
    """
    strengths = np.array(
        [weights / (weights.max(initial=0) or 1) for weights in views.values()]
    )  # (views, N)
    weaker = np.argsort(-strengths, axis=1, kind="stable")[:, MOST_SHADED:]
    np.put_along_axis(strengths, weaker, 0, axis=1)
    group = "views-" + digest(list(views), strengths.round(2).tolist())
    parts, rules, done = [], [], 0
    for token in np.argsort(spans[:, 0], kind="stable"):
        if strengths[:, token].max() < FAINTEST:
            continue
        start, end = spans[token]
        parts += [_between(text, done, start), f'<mark class="t{token}">{escape(text[start:end])}</mark>']
        rules += [
            f"#{group}-{view}:checked~pre .t{token}{{{_shade(strength)};padding:0}}"
            for view, strength in enumerate(strengths[:, token])
        ]
        done = end
    buttons = "".join(
        f'<input type="radio" name="{group}" id="{group}-{view}"{" checked" * (view == 0)}>'
        f'<label for="{group}-{view}" style="display:inline;margin-left:0.3em">{escape(name)}</label><br>'
        for view, name in enumerate(views)
    )
    switch = buttons if len(views) > 1 else f'<input type="radio" id="{group}-0" checked hidden>'
    note = _block("".join(parts) + _between(text, done, len(text)), "note-parts")
    return f'<style>{"".join(rules)}</style><div style="text-align:left">{switch}{_key()}{note}</div>'
