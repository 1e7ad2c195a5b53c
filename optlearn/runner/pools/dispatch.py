"""Feeding tasks to workers, local or remote, through a bounded window."""

import queue
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from optlearn.experiment.cells import Task
from optlearn.runner.messages import Delivery
from optlearn.runner.worker.records import environment, failure

_MAX_BATCH = 512
_POLL_SECONDS = 1.0
# The first death may be another run's doing, or a killed job's.
_DEATHS_ALLOWED = 2


class WorkerLost(Exception):
    pass


class RunKilled(Exception):
    """The first run of a batch has outlasted its limit, which is the argument."""


class Letter(NamedTuple):
    """A message from a run that is under way."""

    message: Any
    reply: Callable[[Any], None] | None  # if the run waits for one


class Pool(Protocol):
    inbox: "queue.SimpleQueue[Any]"  # for letters, and for futures once they are done

    def capacity(self) -> int:
        """How many batches to keep in flight."""

    def submit(self, tasks: Sequence[Task]) -> Any:
        """A future with `add_done_callback`."""

    def collect(self, future: Any) -> Delivery:
        """The result of a finished future. Raises `WorkerLost` or `RunKilled`."""

    def close(self) -> None:
        """End or cancel all work at once."""


def dispatch(
    tasks: Iterator[Task], count: int, pool: Pool, answer: Callable[[Any], Any] = lambda _: []
) -> Iterator[Delivery]:
    """Run `count` tasks in about the order given, and yield records as they arrive.

    `answer` is given the runs' messages, in this thread. By default no journal is kept.
    """
    backlog = _Backlog(tasks, count)
    flying: dict[Any, list[Task]] = {}
    delivery = None
    while True:
        capacity = pool.capacity()
        while len(flying) < capacity and (batch := backlog.take(capacity)):
            future = pool.submit(batch)
            flying[future] = batch
            future.add_done_callback(pool.inbox.put)
        if delivery:  # only now, so that no worker waits for the store
            yield delivery
        if not flying:
            return
        delivery = None
        try:
            arrival = pool.inbox.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if isinstance(arrival, Letter):
            response = answer(arrival.message)
            if arrival.reply:
                arrival.reply(response)
            continue
        batch = flying.pop(arrival)
        try:
            delivery = pool.collect(arrival)
            backlog.settle(batch, len(delivery.records))
        except RunKilled as killing:
            [limit] = killing.args
            text = f"it had not ended after {limit:g} s, and was killed: see stop.kill_after"
            delivery = Delivery([failure(batch[0], text, limit)], environment())
            backlog.settle(batch, 1)
        except WorkerLost as loss:
            delivery = backlog.retry_after_death(batch, str(loss))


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
        self._size = min(2 * done, _MAX_BATCH) if done == len(batch) else max(1, done)

    def retry_after_death(self, batch: Sequence[Task], cause: str) -> Delivery | None:
        """Retry a dead worker's tasks one at a time, and fail the one that kills again."""
        culprits: list[Task] = []
        for task in batch:
            run = task.cell.key, task.run
            self._deaths[run] = self._deaths.get(run, 0) + 1
            (culprits if self._deaths[run] >= _DEATHS_ALLOWED else self._suspects).append(task)
        records = [failure(task, cause) for task in culprits]
        return Delivery(records, environment()) if records else None
