from concurrent.futures import Future
from queue import SimpleQueue

from hypothesis import given
from hypothesis import strategies as st

from optlearn.base.settings import Spec
from optlearn.experiment.cells import Cell, RunId, Task
from optlearn.runner.messages import Delivery
from optlearn.runner.pools.dispatch import WorkerLost, dispatch
from optlearn.store.columns import Record

CELL = Cell("key", Spec("sphere"), None, 0, "stream")


class FicklePool:
    """Finishes some of each batch, and dies on any batch that holds a deadly run."""

    def __init__(self, size, deadly, chance):
        self.size, self.deadly, self.chance = size, deadly, chance
        self.inbox = SimpleQueue()
        self.flying = self.most_flying = self.batches = 0

    def capacity(self):
        return self.size

    def submit(self, tasks):
        self.flying, self.batches = self.flying + 1, self.batches + 1
        self.most_flying = max(self.most_flying, self.flying)
        future = Future()
        future.set_result(tasks)
        return future

    def collect(self, future):
        self.flying -= 1
        tasks = future.result()
        if any(task.run in self.deadly for task in tasks):
            raise WorkerLost("died")
        done = tasks[: self.chance.randint(1, len(tasks))] if self.chance else tasks
        return Delivery([Record(RunId("key", task.run), {}) for task in done], {})


def deliver(count, pool):
    tasks = (Task(CELL, run) for run in range(count))
    return [record for delivery in dispatch(tasks, count, pool) for record in delivery.records]


@given(st.integers(0, 200), st.integers(1, 5), st.sets(st.integers(0, 200)), st.randoms())
def test_each_run_is_delivered_once_and_only_the_deadly_fail(count, size, deadly, chance):
    pool = FicklePool(size, deadly, chance)
    records = deliver(count, pool)
    assert sorted(record.id.run for record in records) == list(range(count))
    assert {record.id.run for record in records if record.traceback} == deadly & set(range(count))
    assert pool.most_flying <= size


def test_tiny_runs_travel_in_batches():
    pool = FicklePool(2, set(), None)
    deliver(10_000, pool)
    assert pool.batches < 100
