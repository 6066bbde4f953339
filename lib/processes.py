"""Calling a function in a process of its own, so that its memory is its own and its death harms no other."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import Any


class ProcessDied(Exception):
    """Its message is the last line that the process wrote, which is nothing if it was killed."""


def call_in_process(function: Callable[..., Any], *arguments: object, environment: Mapping[str, str]) -> Any:
    command, job = [sys.executable, "-m", "lib.processes"], pickle.dumps((function, arguments))
    result = subprocess.run(command, input=job, capture_output=True, env={**os.environ, **environment})
    if result.returncode:
        raise ProcessDied(result.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return pickle.loads(result.stdout)


if __name__ == "__main__":
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the function prints stays out of its answer.
    called, given = pickle.load(sys.stdin.buffer)
    with answer:
        pickle.dump(called(*given), answer)
