"""Worker processes on this machine. A death harms no other."""

import gc
import math
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cloudpickle
import loky

from optlearn.base.processes.child import Channel, Child, ChildDied
from optlearn.experiment.runs import Run
from optlearn.runner.messages import Delivery, Message, RunInputs
from optlearn.runner.pools.dispatch import RunKilled, WorkerLost

ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("NUMBA_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
    ),
    "1",
)
# A worker that has grown by this since its first batch leaks. TensorFlow alone takes about 1 GB.
_LEAK_BYTES = 4 * 2**30
_POLL_SECONDS = 0.2


def usable_cores() -> int:
    return loky.cpu_count()


class Worker:
    """A worker process as its parent sees it. A dead, hung or leaking one is replaced."""

    def __init__(self, inputs: bytes, number: int) -> None:
        self._inputs, self._number = inputs, number
        self._child: Child | None = None
        self._first_size: int | None = None  # in bytes, after its first batch
        self._starting = threading.Lock()
        self._is_closed = False

    def run(
        self,
        runs: bytes,
        post: Callable[[Message], None],
        is_wanted: Callable[[], bool] | None = None,
    ) -> Delivery:
        """The runs are pickled, and are read only once the plug-ins are loaded."""
        child = self._started()
        child.send(runs)
        try:
            return self._follow(child, post, is_wanted)
        except ChildDied as death:
            raise WorkerLost(f"its worker {death}: a crash, or too little memory") from None
        except BaseException:
            child.kill()
            raise

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            if self._child:
                self._child.kill()

    def _started(self) -> Child:
        with self._starting:
            if self._is_closed:
                raise WorkerLost("its experiment has ended")
            if self._child and not self._child.is_killed:
                return self._child
            self._child = Child(_serve, ONE_THREAD | {"OPTLEARN_WORKER": str(self._number)})
            self._first_size = None
        self._child.send(self._inputs)
        return self._child

    def _follow(
        self, child: Child, post: Callable[[Message], None], is_wanted: Callable[[], bool] | None
    ) -> Delivery:
        deadline, limit, is_out_of_memory = math.inf, math.inf, False
        while is_wanted is None or is_wanted():
            match message := child.receive(min(_POLL_SECONDS, deadline - time.monotonic())):
                case Delivery():
                    return self._checked(child, message, is_out_of_memory)
                case Message("time_left", (seconds, limit)):
                    deadline = time.monotonic() + seconds
                case Message("out_of_memory"):
                    is_out_of_memory = True
                case Message():
                    post(message._replace(reply=child.send) if message.is_awaited else message)
            if time.monotonic() >= deadline:
                raise RunKilled(limit)
        raise WorkerLost("its experiment has ended")

    def _checked(self, child: Child, delivery: Delivery, is_out_of_memory: bool) -> Delivery:
        size, is_new = child.memory(), self._first_size is None
        self._first_size = self._first_size or size
        if is_out_of_memory or size > self._first_size + _LEAK_BYTES:
            child.kill()
        if is_out_of_memory and not (is_new and len(delivery.records) == 1):
            # Earlier runs may have leaked, so the last one is made again in a new worker.
            return delivery._replace(records=delivery.records[:-1])
        return delivery


def _serve(channel: Channel) -> None:
    gc.disable()  # imports make much that stays, and little garbage
    from optlearn.runner.worker.serving import serve  # the parent has no need of what runs need

    gc.enable()
    serve(channel)


class LocalPool:
    def __init__(self, jobs: int | None, inputs: RunInputs) -> None:
        self.inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        content, jobs = cloudpickle.dumps(inputs), jobs or usable_cores()
        self._workers = [Worker(content, number) for number in range(jobs)]
        # The last to be freed is the first to be used: after a death, that is a new process.
        self._idle = self._workers[::-1]
        self._busy: dict[Future[Delivery], Worker] = {}
        self._threads = ThreadPoolExecutor(jobs)

    def capacity(self) -> int:
        return len(self._workers)

    def submit(self, runs: Sequence[Run]) -> Future[Delivery]:
        worker = self._idle.pop()
        future = self._threads.submit(worker.run, cloudpickle.dumps(runs), self.inbox.put)
        self._busy[future] = worker
        return future

    def collect(self, future: Future[Delivery]) -> Delivery:
        self._idle.append(self._busy.pop(future))
        return future.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()
