import importlib

from tqdm import tqdm

from data_prep.progress import progress


def test_importing_the_kernels_library_does_not_make_a_notebook(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    importlib.import_module("ipykernel.kernelapp")
    assert type(progress(range(3), "Working")) is tqdm
