import os

import pytest

from lib import waiting


@pytest.mark.parametrize(("running", "given", "spins"), [(1, "", "2000"), (2, "", "0"), (2, "77", "77")])
def test_threads_sleep_at_once_beside_other_work_unless_the_user_chose(
    running, given, spins, tmp_path, monkeypatch
):
    (tmp_path / "load").write_text(f"0.10 0.20 0.30 {running}/310 4242\n")
    monkeypatch.setattr(waiting, "LOAD", tmp_path / "load")
    monkeypatch.setenv("GOMP_SPINCOUNT", given)
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    waiting.choose_how_threads_wait()
    assert os.environ["GOMP_SPINCOUNT"] == spins
