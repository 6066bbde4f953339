"""Three places to train: this process, local processes, or a Dask cluster. Each yields (task, failure)."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue

import torch

from data_prep.errors import UserError
from data_prep.storage import cache_folder
from lib.processes import ProcessDied, call_in_process
from lib.runs import Run
from lib.study.plan import finished
from lib.study.tasks import Task, train

Outcomes = Iterator[tuple[Task, str]]
KILLED = "Its process was killed, most likely for lack of memory."
ELSEWHERE = "It is not in this cache. Workers need the same icdbook and data, and a shared ICDBOOK_CACHE."


def train_all(
    tasks: Mapping[Task, str],
    jobs: int,
    scheduler: str | None,
    tell: Callable[[str], None],
    keep: Callable[[Task, Run], object] = lambda task, run: None,
) -> list[str]:
    """Train named tasks into the cache, and `keep` each that finishes. Returns a line for each that fails."""
    if scheduler:
        outcomes = on_cluster(list(tasks), scheduler)
    else:
        outcomes = in_processes(list(tasks), jobs) if jobs > 1 else in_this_process(list(tasks))
    failures = []
    for done, (task, failure) in enumerate(outcomes, start=1):
        if run := None if failure else finished(task):
            keep(task, run)
        else:
            failures.append(f"{tasks[task]}: {failure or ELSEWHERE}")
        tell(f"[{done}/{len(tasks)}] {tasks[task]}{'' if run else ': FAILED'}")
    return failures


def refuse_failures(failures: Sequence[str]) -> None:
    if failures:
        heading = f"Runs that failed and are left out of the tables: {len(failures)}."
        raise UserError("\n  ".join([heading, *failures]))


def in_this_process(tasks: Sequence[Task]) -> Outcomes:
    return ((task, train(task, {})) for task in tasks)


def in_processes(tasks: Sequence[Task], jobs: int) -> Outcomes:
    """A new process for each run, so that one killed run takes no other with it. Cores and GPUs are shared out."""
    threads = str(max(1, torch.get_num_threads() // jobs))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = visible.split(",") if visible else list(map(str, range(torch.cuda.device_count())))
    slots: SimpleQueue[dict[str, str]] = SimpleQueue()
    for job in range(jobs):
        card = {"CUDA_VISIBLE_DEVICES": cards[job % len(cards)]} if cards else {}
        slots.put({"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads, **card})

    def run(task: Task) -> tuple[Task, str]:
        slot = slots.get()
        try:
            return task, call_in_process(train, task, {}, environment=slot)
        except ProcessDied as death:
            return task, str(death) if "UserError" in str(death) else KILLED
        finally:
            slots.put(slot)

    pool = ThreadPoolExecutor(jobs)
    try:
        yield from (future.result() for future in as_completed([pool.submit(run, task) for task in tasks]))
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(tasks: Sequence[Task], address: str) -> Outcomes:
    """Workers write to this cache, which they must share. Dask hands a lost worker's run to another."""
    try:
        import distributed
    except ImportError:
        raise UserError('--scheduler needs Dask: pip install ".[cluster]"') from None
    environment = {"ICDBOOK_CACHE": str(cache_folder("runs").parent)}
    if data := os.environ.get("ICDBOOK_DATA"):
        environment["ICDBOOK_DATA"] = os.path.abspath(data)  # noqa: PTH100
    if device := os.environ.get("ICDBOOK_DEVICE"):
        environment["ICDBOOK_DEVICE"] = device
    try:
        client = distributed.Client(address, timeout=15)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}.") from None
    with client:
        futures = {
            client.submit(train, task, environment, pure=False, priority=-place): task
            for place, task in enumerate(tasks)
        }
        for future in distributed.as_completed(futures):
            lost = f"The cluster lost it ({type(future.exception()).__name__}). Do workers have icdbook, and memory?"
            yield futures[future], future.result() if future.status == "finished" else lost
