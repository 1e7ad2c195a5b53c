"""Feeding runs to workers, local or remote, through a bounded window."""

import queue
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from optlearn.experiment.runs import Run
from optlearn.runner.messages import Delivery, Message, Parent
from optlearn.runner.worker.records import environment, failure
from optlearn.store.columns import RunId

_MAX_BATCH = 512
_POLL_SECONDS = 1.0
# The first death may be another run's doing, or a killed job's.
_DEATHS_ALLOWED = 2


class WorkerLost(Exception):
    pass


class RunKilled(Exception):
    """The first run of a batch has outlasted its limit, which is the argument."""


class Pool(Protocol):
    """A kind of worker pool is a module of this folder, which `Runner.pool` chooses."""

    inbox: "queue.SimpleQueue[Any]"  # for messages, and for futures once they are done

    def capacity(self) -> int:
        """How many batches to keep in flight."""

    def submit(self, runs: Sequence[Run]) -> Any:
        """A future with `add_done_callback`."""

    def collect(self, future: Any) -> Delivery:
        """The result of a finished future. Raises `WorkerLost` or `RunKilled`."""

    def close(self) -> None:
        """End or cancel all work at once."""


def dispatch(runs: Iterator[Run], count: int, pool: Pool, parent: Parent) -> Iterator[Delivery]:
    """Make `count` runs in about the order given, and yield records as they arrive.

    Their messages go to `parent`, in this thread.
    """
    backlog = _Backlog(runs, count)
    flying: dict[Any, list[Run]] = {}
    delivery = None
    while True:
        capacity = pool.capacity()
        while len(flying) < capacity and (batch := backlog.take(capacity)):
            future = pool.submit(batch)
            flying[future] = batch
            future.add_done_callback(pool.inbox.put)
        if delivery and delivery.records:  # only now, so that no worker waits for the store
            yield delivery
        if not flying:
            return
        delivery = None
        try:
            arrival = pool.inbox.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if isinstance(arrival, Message):
            response = getattr(parent, arrival.method)(*arrival.arguments)
            if arrival.reply:
                arrival.reply(response)
            continue
        batch = flying.pop(arrival)
        try:
            delivery = pool.collect(arrival)
            if delivery.is_next_put_off:
                backlog.put_off(batch.pop(len(delivery.records)))
            backlog.put_back(batch, len(delivery.records))
        except RunKilled as killing:
            [limit] = killing.args
            text = f"it had not ended after {limit:g} s, and was killed: see stop.kill_after"
            delivery = Delivery([failure(batch[0], text, limit)], environment())
            backlog.put_back(batch, 1)
        except WorkerLost as loss:
            delivery = backlog.retry_after_death(batch, str(loss))


class _Backlog:
    """The runs not yet in flight. Batches grow while workers finish them within their slice."""

    def __init__(self, runs: Iterator[Run], count: int) -> None:
        self._last: deque[Run] = deque()
        self._fresh = runs
        self._waiting = count
        self._returned: deque[Run] = deque()
        self._suspects: deque[Run] = deque()
        self._deaths: Counter[RunId] = Counter()
        self._size = 1

    def take(self, capacity: int) -> list[Run]:
        if self._suspects:
            return [self._suspects.popleft()]
        size = min(self._size, self._waiting, max(1, self._waiting // (2 * capacity)))
        self._waiting -= size
        return [self._next() for _ in range(size)]

    def _next(self) -> Run:
        if self._returned:
            return self._returned.popleft()
        return next(self._fresh, None) or self._last.popleft()

    def put_off(self, run: Run) -> None:
        self._last.append(run)
        self._waiting += 1

    def put_back(self, batch: Sequence[Run], done: int) -> None:
        """All but the first `done` of a batch."""
        self._returned.extendleft(reversed(batch[done:]))
        self._waiting += len(batch) - done
        self._size = max(1, min(2 * done, _MAX_BATCH) if done == len(batch) else done)

    def retry_after_death(self, batch: Sequence[Run], cause: str) -> Delivery | None:
        """Retry a dead worker's runs one at a time, and fail the one that kills again."""
        culprits: list[Run] = []
        for run in batch:
            self._deaths[run.id] += 1
            (culprits if self._deaths[run.id] >= _DEATHS_ALLOWED else self._suspects).append(run)
        records = [failure(run, cause) for run in culprits]
        return Delivery(records, environment()) if records else None
