from html.parser import HTMLParser
from unittest.mock import patch

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.errors import UserError
from lib.book import build, editions, html
from lib.book.shading import shaded_note
from lib.privacy import errors_withheld

HOSTILE = st.lists(
    st.sampled_from(["<script>", "</pre>", "&amp;", "$x$", "\\(", '"', "a", " ", "\n", "*"])
).map("".join)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.pieces.append(data)


def quoted(shaded):
    assert "script" not in Page(shaded).tags
    return shaded[shaded.index("<pre") :].removesuffix("</div>")


@patch("lib.book.shading.MOST_SHADED", 10**6)  # So that no part of the note is left out.
@given(text=HOSTILE)
def test_a_notes_text_stays_text(text):
    spans = np.array([(start, start + 3) for start in range(0, len(text), 4)]).reshape(-1, 2)
    note = Page(quoted(shaded_note(text, spans[::-1], {text: np.ones(len(spans)), "": np.zeros(len(spans))})))
    table = Page(html.table(pd.DataFrame({text: [text]}), text))
    assert "".join(note.pieces) == text and "".join(table.pieces) == 3 * text
    assert note.tags <= {"pre", "mark", "span"} and "script" not in table.tags
    assert all(piece in "$\\" for piece in note.pieces + table.pieces if "$" in piece or "\\" in piece)


@given(cell=st.from_regex(html.FIGURES, fullmatch=True))
def test_a_figure_and_its_spread_keep_their_characters(cell):
    assert "".join(Page(html.table(pd.DataFrame({"": [cell]}), "")).pieces) == cell


def test_a_published_notebook_loses_paths_and_warnings():
    injected = nbformat.v4.new_code_cell(
        'corpus = "/home/me/notes.csv"\nsize = "quick"', metadata={"tags": ["injected-parameters"]}
    )
    warned = nbformat.v4.new_code_cell(
        "1", outputs=[nbformat.v4.new_output("stream", name="stderr", text="/home/me/x.py: warning")]
    )
    about = {
        "kernelspec": {},
        "language_info": {},
        "papermill": {"parameters": {"corpus": "/home/me/notes.csv"}},
    }
    notebook = nbformat.v4.new_notebook(cells=[injected, warned])
    notebook.metadata.update(about)
    published = str(editions.for_publication(notebook))
    assert "/home/me" not in published and "quick" in published and "remove-cell" in published


def test_an_excerpt_keeps_every_shaded_word_with_its_neighbours():
    text = "far " * 100 + "near KEY near" + " far" * 100
    shown = "".join(Page(quoted(shaded_note(text, np.array([[405, 408]]), {"": np.ones(1)}))).pieces)
    assert (
        shown.startswith("[…]\nfar")
        and shown.endswith("far\n[…]")
        and "near KEY near" in shown
        and len(shown) < 260
    )


def test_a_view_that_spreads_its_attention_does_not_bury_the_first_views_word():
    text, spans = "far " * 500 + "KEY", np.array([(start, start + 3) for start in range(0, 2001, 4)])
    shown = quoted(shaded_note(text, spans, {"sharp": np.eye(501)[-1], "spread": np.ones(501)}))
    assert shown.count("<mark") == 6 and ">KEY</mark>" in shown and shown.count("far") < 40


def test_an_unexpected_error_quotes_nothing():
    with (
        pytest.raises(UserError, match=r"KeyError at .*test_html\.py") as error,
        errors_withheld(allowed=False),
    ):
        {}["SECRET"]
    assert "SECRET" not in str(error.value) and error.value.__suppress_context__


def test_a_folder_that_is_not_a_book_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(UserError, match="already exists"):
        build.build_book({"size": "quick"}, tmp_path, False, print)


def test_each_result_has_the_sign_of_its_own_data(tiny):
    signs = {
        source: "".join(Page(html.captioned("", "", source)).pieces)
        for source in (tiny, "simulated notes", "MEDLINE", "")
    }
    assert list(signs.values()) == [
        "Simulated notes · live",
        "Simulated notes · stored",
        "Real data: MEDLINE · stored",
        "",
    ]
