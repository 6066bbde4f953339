"""A notebook in JupyterLab, and the page of `predict --html`, as a person meets them."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import nbformat
import pytest

from lib.book.predictions import as_page
from lib.book.student import write_student_edition
from tests.browser import DESKTOP, FITS, PHONE, browser_page
from tests.support import wait_for

pytestmark = pytest.mark.slow
SLOW_WORK = """import time
from data_prep.progress import progress
for _ in progress(range(60), "Working"):
    time.sleep(0.1)"""
BROKEN_MODEL = """from lib.models.caml import Caml
class Mine(Caml):
    def pool(self, queries, states, lengths):
        return queries @ states
chapter.practice(Mine)"""


@contextmanager
def jupyter_lab(folder):
    """Its address, on the loopback interface."""
    homes = {f"JUPYTER_{name}_DIR": str(folder / f".{name}") for name in ("RUNTIME", "CONFIG", "DATA")}
    options = [
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--LabApp.news_url=",
        "--LabApp.expose_app_in_browser=True",
    ]
    options.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"} | homes
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=environment
    ) as server:
        try:
            (file,) = wait_for(lambda: list(folder.glob(".RUNTIME/jpserver-*.json")))
            about = json.loads(wait_for(file.read_text))
            yield f"{about['url']}lab/tree/{{}}?token={about['token']}"
        finally:
            server.terminate()


def test_a_students_notebook_in_jupyterlab(tmp_path):
    write_student_edition(tmp_path)
    path = tmp_path / "01_icd_coding.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[1].source = notebook.cells[1].source.replace('"simulated"', '"simulated:admissions=30"')
    notebook.cells[-1].source = notebook.cells[-1].source.replace("= ...", "= 0.5")
    notebook.cells += map(nbformat.v4.new_code_cell, [SLOW_WORK, BROKEN_MODEL])
    nbformat.write(notebook, path)
    with jupyter_lab(tmp_path) as address, browser_page(offline=False) as page:
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": 1280, "height": 9000})  # JupyterLab draws only the cells in view.
        page.goto(address.format(path.name))
        page.get_by_text("| Idle").wait_for()
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        page.locator(".jp-OutputArea").get_by_text("Working").wait_for()
        error = page.locator(".jp-OutputArea").get_by_text("UserError").inner_text()
        assert "In Mine.pool, at the line `return queries @ states`" in error and len(error.splitlines()) <= 2
        assert not page.locator(".jp-OutputArea").get_by_text("Working").count()
        assert [page.locator(f".check-{outcome}").count() for outcome in ("open", "wrong", "right")] == [
            2,
            1,
            0,
        ]
        page.get_by_role("link", name="coder", exact=True).click()
        page.get_by_role("tab", name="notation.md").wait_for()


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_any_code_can_be_picked_and_is_then_in_view_with_its_words(tmp_path, screen):
    lines = [f"word{number:02}" + "\nfiller" * 12 for number in range(30)]
    text, usual = (
        "\n".join(lines),
        {"kind": "diagnosis", "title": "A title", "score": 0.9, "withheld": "", "billable": None},
    )
    codes = [
        usual | {"code": f"C{number}", "assigned": True, "evidence": [{"start": start, "end": start + 6}]}
        for number, start in enumerate(map(text.index, lines))
    ]
    predictions = [
        {"doc_id": name, "system": "icd10", "codes": own, "notice": ""}
        for name, own in (("a", codes), ("b", []))
    ]
    (tmp_path / "page.html").write_text(as_page(predictions, {"a": text, "b": "Nothing."}))
    on_top = """one => { const box = one.getBoundingClientRect();
        return one.contains(document.elementFromPoint(box.x + 5, box.y + box.height / 2)); }"""
    with browser_page() as page:
        page.set_viewport_size(screen)
        page.goto((tmp_path / "page.html").as_uri())
        assert "No code is assigned" in page.locator("#notes li").nth(1).inner_text() and page.evaluate(FITS)
        for place in (29, 0, 14):
            row, words = page.locator(f".row-{place}"), page.locator(f".code-{place}")
            row.click()
            assert row.evaluate(on_top) and words.evaluate(on_top)
            assert words.evaluate("one => getComputedStyle(one).backgroundColor") != "rgba(0, 0, 0, 0)"
