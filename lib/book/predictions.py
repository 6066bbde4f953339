"""Predictions for a person to read: in a terminal, or as one web page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from data_prep.text.printable import one_line
from lib.book import html
from lib.predict import Code, Prediction

OPENING = (
    "<p>These are suggestions from a research model, to be checked by a coder. This is not a medical device. "
    "Pick a code to see the words that it rests on.</p>"
)
# The codes stay in view while the note scrolls: above it on a phone, and beside it on a wider screen.
STYLE = """
body { max-width: 72rem; overflow-wrap: anywhere; }
section nav { background: Canvas; max-height: 40vh; overflow-y: auto; position: sticky; top: 0; }
nav a { border: solid #8884; border-width: 0 0 1px; color: inherit; display: block; line-height: 1.3; }
nav a { padding: 0.4rem 0.6rem; text-decoration: none; }
nav a.assigned { border-left: 4px solid #0072b2; } nav q { font-style: italic; }
section nav { box-shadow: 0 2px 3px #888; }
section pre { margin: 0; min-height: 60vh; } pre a { scroll-margin-top: 60vh; }
@media (min-width: 50rem) {
  section { align-items: start; display: grid; gap: 1rem; grid-template-columns: 2fr 3fr; }
  section nav { max-height: 100vh; } pre a { scroll-margin-top: 40vh; }
}
"""
SYSTEM_NAMES = {
    "icd9": "ICD-9-CM",
    "icd10": "ICD-10",
    "icdo": "ICD-O-3",
    "mesh": "MeSH",
    "other": "your own codes",
}


def _quoted(code: Code, text: str) -> str:
    return ", ".join(dict.fromkeys(one_line(text[span["start"] : span["end"]]) for span in code["evidence"]))


def _remark(code: Code) -> str:
    if code["withheld"]:
        return f"Not assigned. {code['withheld']}"
    return "Not billable: a longer code is needed." if code["assigned"] and code["billable"] is False else ""


def _heading(prediction: Prediction) -> str:
    return (
        f"{one_line(prediction['doc_id'])} ({SYSTEM_NAMES.get(prediction['system'], prediction['system'])})"
    )


def as_text(predictions: Sequence[Prediction], notes: Mapping[str, str]) -> str:
    lines = []
    for prediction in predictions:
        lines.append(_heading(prediction))
        if prediction["notice"]:
            lines.append(f"  {prediction['notice']}")
        for code in prediction["codes"]:
            mark, evidence = "*" if code["assigned"] else " ", _quoted(code, notes[prediction["doc_id"]])
            name, title = one_line(code["code"]), one_line(code["title"])
            about = f"{name:<9} {code['kind']:<10} {code['score']:.2f}  {title:<48.48}"
            lines.append(f"{mark} {about}  {evidence:.48}".rstrip())
            if remark := _remark(code):
                lines.append(f"{'':<12}{one_line(remark)}")
        lines.append("")
    return "\n".join([*lines, "* assigned"])


def _marked(text: str, codes: Sequence[Code], note_id: str) -> str:
    """The note once, however many codes it has. Each stretch of evidence has a class for every code that uses it.

    A code's link leads to an empty anchor at its first evidence, or at the note's start if it has none.
    """
    spans = [
        (span["start"], span["end"], place) for place, code in enumerate(codes) for span in code["evidence"]
    ]
    anchors: dict[int, str] = defaultdict(str)
    for place, code in enumerate(codes):
        start = code["evidence"][0]["start"] if code["evidence"] else 0
        anchors[start] += f'<a id="{note_id}-{place}" class="at-{place}"></a>'
    parts = []
    for first, last in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
        classes = " ".join(f"code-{place}" for start, end, place in spans if start <= first < end)
        stretch = html.escape(text[first:last])
        parts += [anchors[first], f'<span class="{classes}">{stretch}</span>' if classes else stretch]
    return f"<pre>{''.join(parts)}</pre>"


def _row(code: Code, place: int, text: str, note_id: str) -> str:
    standing = f"Assigned. {_remark(code)}" if code["assigned"] else _remark(code) or "Not assigned."
    quoted = _quoted(code, text)
    lines = (
        f"<strong>{html.escape(code['code'])}</strong> {html.escape(code['title'])}",
        f"<small>{code['kind'].capitalize()}, score {code['score']:.2f}. {html.escape(standing)}</small>",
        f"<q>{html.escape(quoted)}</q>" if quoted else "<small>No words are marked for it.</small>",
    )
    classes = f"row-{place}" + " assigned" * code["assigned"]
    return f'<a class="{classes}" href="#{note_id}-{place}">{"<br>".join(lines)}</a>'


def _assigned(prediction: Prediction) -> str:
    codes = [code["code"] for code in prediction["codes"] if code["assigned"]]
    return html.escape(f"Assigned: {', '.join(codes)}." if codes else "No code is assigned to this note.")


def _section(prediction: Prediction, text: str, note_id: str) -> str:
    rows = "".join(_row(code, place, text, note_id) for place, code in enumerate(prediction["codes"]))
    return (
        f'<h2 id="{note_id}">{html.escape(_heading(prediction))}</h2>'
        f'<p>{_assigned(prediction)} {html.escape(prediction["notice"])} <a href="#notes">All notes</a></p>'
        f"<section><nav>{rows}</nav>{_marked(text, prediction['codes'], note_id)}</section>"
    )


def as_page(predictions: Sequence[Prediction], notes: Mapping[str, str]) -> str:
    """A page with no script and no outside file. A code's row is a link, and CSS shades what the link leads to."""
    contents, sections = [], []
    for number, prediction in enumerate(predictions, start=1):
        link = f'<a href="#note-{number}">{html.escape(one_line(prediction["doc_id"]))}</a>'
        contents.append(f"<li>{link}: {_assigned(prediction)}</li>")
        sections.append(_section(prediction, notes[prediction["doc_id"]], f"note-{number}"))
    places = range(max((len(prediction["codes"]) for prediction in predictions), default=0))
    shading = "".join(
        f"section:has(.at-{place}:target) .code-{place} {{ background: #e69f00d9; color: #000; }}\n"
        f"section:has(.at-{place}:target) .row-{place} {{ background: #e69f0040; }}\n"
        for place in places
    )
    body = f'{OPENING}<ol id="notes">{"".join(contents)}</ol>{"".join(sections)}'
    return html.page("Suggested codes", body, STYLE + shading)
