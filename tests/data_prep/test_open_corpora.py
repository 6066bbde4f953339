import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from data_prep.corpora import load_corpus
from data_prep.corpus import SPLITS, Document
from data_prep.downloads import Download
from data_prep.errors import UserError
from data_prep.readers import codiesp
from data_prep.readers.archive import read_members
from data_prep.splits import FOLDS, leak_notices, split_for_fold, without_copies


@pytest.mark.parametrize(
    ("name", "sizes", "assignments", "labels"),
    [
        ("codiesp-d", [500, 250, 250], 11_158, 1_767),
        ("codiesp-d-en", [500, 250, 250], 11_158, 1_767),
        ("codiesp-p", [500, 250, 250], 3_246, 563),
        ("cantemist", [501, 500, 300], 7_019, 493),
    ],
)
def test_published_counts(outside_data, name, sizes, assignments, labels):
    corpus = load_corpus(name)
    assert [len(corpus.split(split)) for split in SPLITS] == sizes
    assert sum(len(document.codes) for document in corpus.documents) == assignments
    assert len(corpus.labels) == labels and all(map(corpus.system.title, corpus.labels))
    assert not any("titles" in notice for notice in corpus.notices)
    assert not {document.text for document in corpus.documents if document.split != "train"} & set(
        corpus.background
    )
    spans = [
        (document, span) for document in corpus.documents for item in document.evidence for span in item.spans
    ]
    assert bool(spans) == (corpus.language == "es")
    assert all(0 <= start <= end <= len(document.text) for document, (start, end) in spans)


def test_an_edited_copy_of_a_test_note_is_no_background():
    words = [f"word{number}" for number in range(100)]
    held_out = Document("1", "1", "test", " ".join(words), ())
    edited, other = "A new opening. " + "\n".join(words[20:]).upper(), " ".join(reversed(words))
    assert without_copies([edited, other], [held_out]) == (other,)


def test_a_title_list_with_parent_rows_gives_the_same_titles(tmp_path):
    leaves = "A00.0\tuno\tone\nA00.1\tdos\ttwo\nA09\ttres\tthree\n"
    for name, rows in [("leaves.zip", leaves), ("all.zip", "A00\tpadre\tparent\n" + leaves)]:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("codes/codiesp-D_codes.tsv", rows)
        assert codiesp.leaf_titles(tmp_path / name, "D") == {"A000": "uno", "A001": "dos", "A09": "tres"}


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Serves a folder on loopback, with an empty cache and no ICDBOOK_DATA."""
    servers = []

    def start(folder):
        monkeypatch.delenv("ICDBOOK_DATA", raising=False)
        monkeypatch.setenv("ICDBOOK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        servers.append(
            ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        )
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_download_is_checked_and_fetched_once(serve, tmp_path):
    (tmp_path / "list.csv").write_bytes(b"1\n")
    address, checksum = serve(tmp_path), hashlib.sha256(b"1\n").hexdigest()
    with pytest.raises(UserError, match="checksum"):
        Download("splits/list.csv", f"{address}/list.csv", "0" * 64).fetch()
    with pytest.raises(UserError, match=r"Could not download.*ICDBOOK_DATA"):
        Download("splits/gone.csv", f"{address}/gone.csv").fetch()
    good = Download("splits/list.csv", f"{address}/list.csv", checksum)
    assert good.fetch().read_bytes() == b"1\n"
    (tmp_path / "list.csv").unlink()
    assert good.fetch().read_bytes() == b"1\n"


def test_a_downloaded_corpus_is_verified_by_content(outside_data, serve, monkeypatch, tmp_path):
    expected, address = load_corpus("codiesp-p").fingerprint, serve(outside_data)
    for name in ("CASES", "TITLES"):
        path = getattr(codiesp, name).path
        monkeypatch.setattr(codiesp, name, Download(path, f"{address}/{path}"))
    assert load_corpus("codiesp-p").fingerprint == expected
    with zipfile.ZipFile(codiesp.CASES.fetch(), "a") as archive:
        archive.writestr("copy/train/text_files/extra.txt", "Otro caso.")
    with pytest.raises(UserError, match="not the release"):
        load_corpus("codiesp-p")


def test_cantemists_scorer_accepts_every_listed_code_with_a_title_or_not(outside_data):
    corpus = load_corpus("cantemist")
    assert "8140/3/H" in corpus.valid_codes and set(corpus.labels) <= corpus.valid_codes


def test_rows_that_are_no_codes_change_nothing_and_other_titles_are_told(outside_data, tmp_path, monkeypatch):
    expected = load_corpus("codiesp-d")
    table = read_members(codiesp.TITLES.fetch(), r"codiesp-(D)_codes\.tsv")["D"]

    def with_titles(rows):
        with zipfile.ZipFile(tmp_path / "titles.zip", "w") as archive:
            archive.writestr("codiesp-D_codes.tsv", rows)
        monkeypatch.setattr(codiesp, "TITLES", Download(str(tmp_path / "titles.zip"), ""))
        return load_corpus("codiesp-d")

    marked = with_titles("CAP.02\tNeoplasias\tNeoplasms\nA00-A09\tBloque\tBlock\n" + table)
    assert marked.key == expected.key and marked.system.catalogue() == expected.system.catalogue()
    assert not marked.notices
    other = with_titles(table.replace("lera", "lerra", 1))
    assert other.key != expected.key and "not the one that the stored study used" in other.notices[0]


def test_a_download_says_who_asks_and_what_the_server_answered(serve, tmp_path, monkeypatch):
    agents = []

    def refuse(handler):
        agents.append(handler.headers["User-Agent"])
        handler.send_error(403)

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", refuse)
    with pytest.raises(UserError, match="HTTP 403 Forbidden"):
        Download("list.csv", f"{serve(tmp_path)}/list.csv").fetch()
    assert agents[0].startswith("icdbook/")


def test_a_damaged_download_is_fetched_again(serve, tmp_path):
    with zipfile.ZipFile(tmp_path / "cases.zip", "w") as archive:
        archive.writestr("a.txt", "A case.")
    download = Download("cases.zip", f"{serve(tmp_path)}/cases.zip")
    download.fetch().write_bytes(b"cut")
    assert download.fetch().read_bytes() == (tmp_path / "cases.zip").read_bytes()


def test_the_folds_test_every_case_once_and_never_train_on_its_text(outside_data):
    whole = load_corpus("cantemist")
    folds = [split_for_fold(whole.documents, fold) for fold in range(FOLDS)]
    tested = [document.doc_id for fold in folds for document in fold if document.split == "test"]
    assert sorted(tested) == sorted(document.doc_id for document in whole.documents)
    assert leak_notices(whole.documents) and not any(map(leak_notices, folds))
    third = load_corpus("cantemist:fold=3")
    assert third.documents == folds[3] and not third.background
    with pytest.raises(UserError, match="fold=N, with N from 0 to 9"):
        load_corpus("cantemist:fold=10")
