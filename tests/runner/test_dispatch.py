from concurrent.futures import Future
from queue import SimpleQueue

from hypothesis import given
from hypothesis import strategies as st

from optlearn.base.settings import Spec
from optlearn.core.stop import Stop
from optlearn.experiment.runs import Pair, Run
from optlearn.runner.messages import Delivery, Parent
from optlearn.runner.pools.dispatch import WorkerLost, dispatch
from optlearn.store.columns import Record

PAIR = Pair("key", Spec("sphere"), None, Stop(), 1, 0, "stream")


class FicklePool:
    """Finishes some of each batch, puts some runs off, and dies on any with a deadly run."""

    def __init__(self, size, deadly, chance):
        self.size, self.deadly, self.chance = size, deadly, chance
        self.inbox, self.late = SimpleQueue(), set()
        self.flying = self.most_flying = self.batches = 0

    def capacity(self):
        return self.size

    def submit(self, runs):
        self.flying, self.batches = self.flying + 1, self.batches + 1
        self.most_flying = max(self.most_flying, self.flying)
        future = Future()
        future.set_result(runs)
        return future

    def collect(self, future):
        self.flying -= 1
        runs = future.result()
        if any(run.number in self.deadly for run in runs):
            raise WorkerLost("died")
        done = runs[: self.chance.randint(1, len(runs))] if self.chance else runs
        if (
            puts_off := bool(self.chance)
            and done[-1].number % 7 == 0
            and done[-1].id not in self.late
        ):
            self.late.add(done[-1].id)
            done = done[:-1]
        return Delivery([Record(run.id, {}) for run in done], {}, puts_off)


def deliver(count, pool):
    runs = (Run(PAIR, run) for run in range(count))
    return [
        record for delivery in dispatch(runs, count, pool, Parent()) for record in delivery.records
    ]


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
