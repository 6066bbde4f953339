from pathlib import Path

import pytest

from data_prep.errors import UserError
from data_prep.storage import new_folder, write_json, write_whole


def test_a_failed_write_leaves_nothing_in_the_way(tmp_path, monkeypatch):
    def disk_full(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match=r"page\.html"):
        write_whole(tmp_path / "page.html", b"whole")
    with pytest.raises(ValueError, match="JSON"):
        write_json(tmp_path / "run.json", {"map": float("nan")})
    assert not list(tmp_path.iterdir())


def test_finished_work_is_kept_if_its_folder_was_taken_meanwhile(tmp_path):
    with pytest.raises(UserError, match="finished work is in"), new_folder(tmp_path) as draft:
        (draft / "run.json").write_text("ours")
        (tmp_path / "run.json").write_text("theirs")
    assert (draft / "run.json").read_text() == "ours" and (tmp_path / "run.json").read_text() == "theirs"


def test_a_killed_draft_does_not_block_the_next_try(tmp_path):
    (tmp_path / ".draft-run-1").mkdir()
    with new_folder(tmp_path) as draft:
        (draft / "run.json").touch()
    assert (tmp_path / "run.json").exists()
