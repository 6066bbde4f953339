"""Whole books, built on private notes that are full of marker strings, by copies installed outside the checkout."""

import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import jupytext
import nbformat
import pytest

from data_prep.errors import UserError
from data_prep.simulator.dials import Dials
from data_prep.simulator.files import simulated_folder
from lib import sources
from lib.book import build
from tests.browser import browser_page, check_book
from tests.support import ROOT, icdbook, in_cyrillic, papermill, write_own_system

pytestmark = pytest.mark.slow
MARKER = "zqxjkvwf"  # Long enough not to turn up by chance in an embedded image.
ALONE = ("--no-deps", "--no-build-isolation", "--no-index")
HOSTILE = f"<script>document.title='{MARKER}'</script> $x^{MARKER}$ **{MARKER}** {{doc}}`{MARKER}`"


def marked(text):
    """The marker goes into every word of four letters or more, and so into every heading and keyword."""
    return (
        re.sub(
            r"[A-Za-z]{4,}", lambda word: word[0] + (MARKER.upper() if word[0].isupper() else MARKER), text
        )
        + HOSTILE
    )


@pytest.fixture(scope="module")
def notes(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp(f"folder{MARKER}") / f"file{MARKER}.csv"
    with path.open("w", newline="") as file:
        rows = (
            (
                MARKER + document.doc_id,
                MARKER + document.patient_id,
                marked(document.text),
                " ".join(document.codes),
            )
            for document in tiny.documents[:40]
        )
        csv.writer(file).writerows([("doc_id", "patient_id", "text", "codes"), *rows])
    return path


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new git repository of the working tree."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    for step in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
        run("git", *step.split(), cwd=folder)
    return folder


def built(requirement, notes, out, *options):
    """Install into a new environment that borrows this one's libraries, and build with it."""
    home = out.parent / "environment"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(home / "bin/python", "-m", "pip", "install", *ALONE, "--ignore-installed", requirement, cwd=home)
    before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
    result = run(home / "bin/icdbook", "build", notes, "--out", out, *options, cwd=out.parent)
    assert (packages / "lib/cli.py").exists()
    assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before
    return result


def holding(folder, text):
    return [
        path.name
        for path in folder.rglob("*")
        if path.is_file() and text.lower().encode() in path.read_bytes().lower()
    ]


@pytest.fixture(scope="module")
def private_book(repository, notes, tmp_path_factory):
    """From a wheel, at size full, with one table of a study finished."""
    out = tmp_path_factory.mktemp("private")
    study = icdbook("study", notes, "--table=falis-levels", "--seeds=2", "--out", out / "study")
    assert study.returncode == 0 and MARKER not in study.stdout + study.stderr
    run(sys.executable, "-m", "pip", "wheel", *ALONE, "--wheel-dir", out, repository)
    result = built(next(out.glob("*.whl")), notes, out / "book", "--size=full")
    assert MARKER not in result.stdout + result.stderr
    return out / "book"


@pytest.fixture(scope="module")
def quoting_book(repository, tiny, tmp_path_factory):
    """From git, on notes in another alphabet that have a code system of their own."""
    out, folder = tmp_path_factory.mktemp("quoting") / "book", tmp_path_factory.mktemp(f"file{MARKER}")
    fewer = replace(tiny, documents=tiny.documents[:40])
    notes, titles = write_own_system(fewer, folder, lambda text: in_cyrillic(text) + HOSTILE, MARKER)
    options = ("--titles", titles, "--system=other", "--language=ru", "--show-text")
    built(f"git+{repository.as_uri()}", notes, out, *options)
    return out


def test_a_private_book_holds_no_text_id_vocabulary_or_path(private_book):
    assert {"searchindex.js", "14_attention.ipynb", "14_attention.html"} <= {
        path.name for path in private_book.rglob("*")
    }
    for secret in (MARKER, str(ROOT), sys.prefix, os.environ["ICDBOOK_CACHE"], "/tmp/"):
        assert not holding(private_book, secret)


def test_a_full_book_shows_the_finished_tables(private_book):
    page = (private_book / "11_ablations.html").read_text(encoding="utf-8")
    assert "levels of the ontology. Corpus: own notes" in page and "<figcaption>Paired differences" in page
    assert "No run of this table" in page


def test_show_text_quotes_the_notes_for_their_owner_alone(quoting_book):
    assert "02_corpora.html" in holding(quoting_book, MARKER)
    assert "03_sections.html" in holding(quoting_book, in_cyrillic("history"))
    assert re.search("<mark [^>]*>[а-я]", (quoting_book / "14_attention.html").read_text(encoding="utf-8"))
    assert not holding(quoting_book, f"file{MARKER}") and quoting_book.stat().st_mode & 0o077 == 0
    cache = Path(os.environ["ICDBOOK_CACHE"])
    assert all(
        folder.stat().st_mode & 0o077 == 0 and (folder / ".gitignore").exists() for folder in cache.iterdir()
    )


def test_plain_papermill_on_mimic_files_shows_nothing_even_when_a_cell_fails(tmp_path):
    data = Path(shutil.copytree(simulated_folder(Dials(admissions=30, words=0)), tmp_path / "data"))
    table = data / "NOTEEVENTS.csv"
    table.write_text(table.read_text().replace("Service", MARKER).replace("Allergies", MARKER.title()))
    notebook = jupytext.read(ROOT / "notebooks/02_corpora.py")
    notebook.cells.append(nbformat.v4.new_code_cell("{}[chapter.corpus.documents[0].text]"))
    result, output = papermill(
        notebook, tmp_path, "-p", "corpus", "mimic3", "-p", "data", data, "-p", "split", "patient"
    )
    assert result.returncode and "KeyError at" in result.stderr and "They DIFFER" in output
    assert MARKER not in (output + result.stdout + result.stderr).lower()


def test_a_failed_build_names_the_cell_and_leaves_the_last_book(private_book, tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    head = (
        (ROOT / "notebooks/02_corpora.py")
        .read_text(encoding="utf-8")
        .partition('# %% tags=["remove-input"]')[0]
    )
    (tmp_path / "notebooks/01_broken.py").write_text(head + "# %%\nratio = 1 / 0\n", encoding="utf-8")
    monkeypatch.setattr(sources, "source_folder", lambda: tmp_path)
    with pytest.raises(UserError, match=r"01_broken\.py failed in the cell that starts `ratio = 1 / 0`"):
        build.build_book({"size": "quick"}, private_book, False, print)
    assert (private_book / "index.html").exists()


def test_every_solution_passes_its_own_check(quoting_book):
    assert holding(quoting_book, "check-right") and not holding(quoting_book, "check-wrong")


def test_every_page_in_a_browser(quoting_book):
    with browser_page() as page:
        check_book(page, quoting_book, never_in_a_title=MARKER)
        page.goto((quoting_book / "02_corpora.html").as_uri())
        assert HOSTILE in page.locator("pre.note-text").inner_text()
