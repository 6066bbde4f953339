"""import-linter holds the layers: see pyproject.toml. These are the two rules that it can't state."""

import json
import subprocess
import sys

from lib.sources import AS_SHIPPED, model_checksums

IMPORT_ALL = """
import importlib, pkgutil, sys
import numpy, scipy.optimize, scipy.special, sklearn, torch
before = {name.partition(".")[0] for name in sys.modules}
for package in ("lib.nn", "lib.models", "lib.metrics"):
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
        importlib.import_module(module.name)
print(*sorted({name.partition(".")[0] for name in sys.modules} - before - sys.stdlib_module_names))
"""


def test_models_and_metrics_run_on_a_bare_machine():
    result = subprocess.run([sys.executable, "-c", IMPORT_ALL], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["data_prep", "lib"]


def test_the_models_are_recorded_as_shipped():
    assert json.loads(AS_SHIPPED.read_text()) == model_checksums(), (
        "If a model's scores change, raise its version. Then run `python -m lib.sources`."
    )
