"""How `make` finds a Python. Stand-ins on the PATH pretend to be other versions."""

import shutil
import subprocess
import sys

from tests.support import ROOT

STAND_IN = """#!/bin/sh
if [ "$1" = -c ]; then exec {python} -c "import sys; sys.version_info = (3, {minor}, 0); $2"; fi
echo "chose 3.{minor}"; exit 1
"""


def make_with(folder, **minors):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, folder)
    for name, minor in minors.items():
        program = folder / name.replace("_", ".")
        program.write_text(STAND_IN.format(python=sys.executable, minor=minor))
        program.chmod(0o700)
    command = [shutil.which("make"), ".venv/installed"]
    return subprocess.run(command, cwd=folder, env={"PATH": str(folder)}, capture_output=True, text=True)


def test_a_python_that_is_too_new_is_passed_over(tmp_path):
    assert "chose 3.14" in make_with(tmp_path, python3=15, python3_14=14).stdout


def test_with_no_suitable_python_it_says_what_to_install(tmp_path):
    result = make_with(tmp_path, python3=13)
    assert result.returncode and "needs Python 3.14" in result.stderr and not result.stdout
