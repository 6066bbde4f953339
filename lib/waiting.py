"""How torch's threads wait for each other.

By default a waiting thread spins for milliseconds before it sleeps. On a quiet machine that saves waking it. On a busy
one it takes the core from the very thread that it waits for, and training slows many times over. We could use fewer
threads there, but that changes the order of sums, and a seed should give the same run whatever else is going on.
"""

import os
import time
from pathlib import Path

QUIET_SPINS, LOOKS = 2000, 3
LOAD = Path("/proc/loadavg")  # Its fourth field is the running tasks over all tasks, such as 2/310.


def others_are_running() -> bool:
    """It looks a few times, so that a passing task does not count."""
    for _ in range(LOOKS):
        if int(LOAD.read_text().split()[3].partition("/")[0]) <= 1:
            return False
        time.sleep(0.005)
    return True


def choose_how_threads_wait() -> None:
    """Linux's OpenMP reads this once, so it counts only if `lib` is imported before torch."""
    if LOAD.exists() and not (os.environ.get("GOMP_SPINCOUNT") or os.environ.get("OMP_WAIT_POLICY")):
        os.environ["GOMP_SPINCOUNT"] = str(0 if others_are_running() else QUIET_SPINS)
