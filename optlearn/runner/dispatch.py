"""Feeding tasks to workers, local or remote, through a bounded window."""

import queue
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from optlearn.runner.cells import Task
from optlearn.runner.worker import Delivery, environment, failure

_MAX_BATCH = 512
_POLL_SECONDS = 1.0
# The first death may be another run's doing, or a killed job's.
_DEATHS_ALLOWED = 2


class WorkerLost(Exception):
    pass


class Pool(Protocol):
    def capacity(self) -> int:
        """How many batches to keep in flight."""

    def submit(self, tasks: Sequence[Task]) -> Any:
        """A future with `add_done_callback`."""

    def collect(self, future: Any) -> Delivery:
        """The result of a finished future. Raises `WorkerLost` if its worker died."""

    def close(self) -> None:
        """End or cancel all work at once."""


def dispatch(tasks: Iterator[Task], count: int, pool: Pool) -> Iterator[Delivery]:
    """Run `count` tasks in about the order given, and yield records as they arrive."""
    backlog = _Backlog(tasks, count)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    flying: dict[Any, list[Task]] = {}
    delivery = None
    while True:
        capacity = pool.capacity()
        while len(flying) < capacity and (batch := backlog.take(capacity)):
            future = pool.submit(batch)
            flying[future] = batch
            future.add_done_callback(finished.put)
        if delivery:  # only now, so that no worker waits for the store
            yield delivery
        if not flying:
            return
        try:
            future = finished.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            delivery = None
            continue
        batch = flying.pop(future)
        try:
            delivery = pool.collect(future)
            backlog.settle(batch, len(delivery.records))
        except WorkerLost as loss:
            delivery = backlog.mourn(batch, str(loss))


class _Backlog:
    """The tasks not yet in flight. Batches grow while workers finish them within their slice."""

    def __init__(self, tasks: Iterator[Task], count: int) -> None:
        self._fresh = tasks
        self._waiting = count
        self._returned: deque[Task] = deque()
        self._suspects: deque[Task] = deque()
        self._deaths: dict[tuple[str, int], int] = {}
        self._size = 1

    def take(self, capacity: int) -> list[Task]:
        if self._suspects:
            return [self._suspects.popleft()]
        size = min(self._size, self._waiting, max(1, self._waiting // (2 * capacity)))
        self._waiting -= size
        return [
            self._returned.popleft() if self._returned else next(self._fresh) for _ in range(size)
        ]

    def settle(self, batch: Sequence[Task], done: int) -> None:
        self._returned.extendleft(reversed(batch[done:]))
        self._waiting += len(batch) - done
        self._size = min(2 * done, _MAX_BATCH) if done == len(batch) else done

    def mourn(self, batch: Sequence[Task], cause: str) -> Delivery | None:
        """Retry a dead worker's tasks one at a time, and fail the one that kills again."""
        culprits: list[Task] = []
        for task in batch:
            run = task.cell.key, task.run
            self._deaths[run] = self._deaths.get(run, 0) + 1
            (culprits if self._deaths[run] >= _DEATHS_ALLOWED else self._suspects).append(task)
        records = [failure(task, cause) for task in culprits]
        return Delivery(records, environment()) if records else None
