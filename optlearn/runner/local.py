"""Worker processes on this machine. Each has a pool to itself, so a death harms no other."""

import os
import re
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future

import loky

from optlearn.runner.cells import Task
from optlearn.runner.dispatch import WorkerLost
from optlearn.runner.plugins import Plugins
from optlearn.runner.worker import Delivery, Supplies, run_batch

ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("NUMBA_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
    ),
    "1",
)
# loky restarts a worker that has grown by 300 MB, which loading TensorFlow alone does.
_LEAK_LIMIT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
_PARENT_POLL_SECONDS = 0.2

_supplies: Supplies  # in a worker


def usable_cores() -> int:
    return loky.cpu_count()


class LocalPool:
    def __init__(self, jobs: int, supplies: Supplies) -> None:
        self._jobs = jobs
        self._supplies = supplies
        self._workers: dict[int, loky.ProcessPoolExecutor] = {}
        self._busy: dict[Future[Delivery], int] = {}

    def capacity(self) -> int:
        return self._jobs

    def submit(self, tasks: Sequence[Task]) -> Future[Delivery]:
        number = min(set(range(self._jobs)) - set(self._busy.values()))
        if number not in self._workers:
            self._workers[number] = self._spawn(number)
        try:
            future = self._workers[number].submit(_run_here, tasks)
        except loky.BrokenProcessPool as error:  # it died while idle
            future = Future()
            future.set_exception(error)
        self._busy[future] = number
        return future

    def collect(self, future: Future[Delivery]) -> Delivery:
        number = self._busy.pop(future)
        try:
            return future.result()
        except loky.BrokenProcessPool as error:
            self._workers.pop(number).shutdown(kill_workers=True)
            code = re.search(r"exit codes.*\{(.+)\}", str(error))
            cause = f"ended with {code[1]}: a crash, or too little memory" if code else "died"
            raise WorkerLost(f"{error}\nits worker {cause}") from None

    def close(self) -> None:
        for worker in self._workers.values():
            worker.shutdown(kill_workers=True)

    def _spawn(self, number: int) -> loky.ProcessPoolExecutor:
        """loky starts a new interpreter: a fork of a process that ran TensorFlow would hang."""
        return loky.ProcessPoolExecutor(
            max_workers=1,
            initializer=_start_worker,
            initargs=(os.getpid(), self._supplies),
            env=ONE_THREAD | _LEAK_LIMIT | {"OPTLEARN_WORKER": str(number)},
        )


def _start_worker(parent: int, supplies: Supplies) -> None:
    global _supplies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()
    _supplies = supplies
    Plugins().unpack(supplies.plugins)


def _exit_after(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(1)


def _run_here(tasks: Sequence[Task]) -> Delivery:
    return run_batch(tasks, _supplies)
