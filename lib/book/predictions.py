"""Predictions for a person to read: in a terminal, or as one web page."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import pandas as pd

from data_prep.text.printable import one_line
from lib.book import html
from lib.predict import Code, Prediction

WARNING = "<p>Suggestions from a research model, to be checked by a coder. This is not a medical device.</p>"
SWITCHED_CODES = 20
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


def _marked(text: str, codes: Sequence[Code]) -> str:
    """The note once, however many codes it has. Each stretch of evidence has a class for every code that uses it."""
    spans = [
        (span["start"], span["end"], place) for place, code in enumerate(codes) for span in code["evidence"]
    ]
    parts = []
    for first, last in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
        classes = " ".join(f"code-{place}" for start, end, place in spans if start <= first < end)
        stretch = html.escape(text[first:last])
        parts.append(f'<span class="{classes}">{stretch}</span>' if classes else stretch)
    return f"<pre>{''.join(parts)}</pre>"


def as_page(predictions: Sequence[Prediction], notes: Mapping[str, str]) -> str:
    """A page with no script and no outside file."""
    parts = []
    for number, prediction in enumerate(predictions, start=1):
        text = notes[prediction["doc_id"]]
        parts.append(
            f"<h2>{html.escape(_heading(prediction))}</h2><p>{html.escape(prediction['notice'])}</p>"
        )
        if prediction["codes"]:
            rows = [
                (
                    code["code"],
                    code["kind"],
                    code["title"],
                    code["score"],
                    f"{'Yes.' * code['assigned']} {_remark(code)}".strip(),
                    _quoted(code, text),
                )
                for code in prediction["codes"]
            ]
            parts.append(
                html.table(
                    pd.DataFrame(rows, columns=["Code", "Kind", "Title", "Score", "Assigned", "Evidence"]), ""
                )
            )
            switched = prediction["codes"][:SWITCHED_CODES]
            buttons = html.radio_buttons(f"note-{number}", (code["code"] for code in switched))
            parts.append(
                html.captioned(buttons + _marked(text, switched), "Pick a code to see its evidence.")
            )
    shown = ", ".join(
        f"input:nth-of-type({place + 1}):checked ~ pre .code-{place}" for place in range(SWITCHED_CODES)
    )
    return html.page(
        "Suggested codes", WARNING + "".join(parts), shown + " { background: #e69f00d9; color: #000; }"
    )
