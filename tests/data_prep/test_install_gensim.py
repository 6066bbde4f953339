import pytest

from data_prep import install_gensim
from data_prep.errors import UserError
from lib.recipes import settings_for
from lib.runs import train_run


def test_without_gensim_a_network_says_how_to_install_it(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("ICDBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(install_gensim, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"python -m data_prep\.install_gensim"):
        train_run(tiny, settings_for("caml", "small"), tmp_path / "caml")
