"""Workers of a dask.distributed scheduler.

Each of their threads keeps a worker process of ours, as the local pool does, so a run that crashes,
hangs or leaks harms no Dask worker. A run's messages travel as the scheduler's events.
"""

import logging
import math
import os
import pickle
import pkgutil
import queue
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

import cloudpickle
import distributed

from optlearn.base.errors import InputError
from optlearn.base.settings import NonNegative, Setting
from optlearn.base.version import __version__
from optlearn.experiment.runs import Run
from optlearn.runner.messages import Delivery, Message, RunInputs
from optlearn.runner.pools.dispatch import WorkerLost
from optlearn.runner.pools.local import Worker

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 5
_BATCHES_PER_THREAD = 2
_VERSION_NAME = "optlearn.base.version:__version__"
_PATIENCE = Setting("OPTLEARN_WAIT_FOR_WORKERS", NonNegative, default=30)  # seconds
# They print a traceback for a lost scheduler, which we report in a line.
_LOGGERS = ("distributed.client", "distributed.batched", "tornado.application")

# In a Dask worker:
_workers: dict[int, tuple[str, Worker]] = {}  # by thread, with the experiment that it serves
_replies: dict[str, Callable[[Any], None]] = {}  # by the ticket of a question


class ClusterPool:
    def __init__(self, scheduler: Any, inputs: RunInputs, notify: Callable[[str], None]) -> None:
        """`scheduler` is an address, or a Dask cluster, which brings its certificates."""
        self.inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._address = address = getattr(scheduler, "scheduler_address", scheduler)
        self._notify = notify
        self._name = f"optlearn-{uuid.uuid4().hex}"
        self._patience = _PATIENCE.check(os.environ.get(_PATIENCE.name, _PATIENCE.default))
        self._threads: dict[str, int] | None = None
        self._counted = 0.0
        self._had_workers_at = math.inf  # the first may wait in a queue for any time
        try:
            self._client = distributed.Client(
                scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._quiet = lambda _: False
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._quiet)
        try:
            self._count_workers()
            self._client.subscribe_topic(self._name, self._receive)
            # The scheduler keeps a plugin, and hands it to each worker that joins later.
            self._client.register_plugin(_InputsPlugin(self._name, inputs), name=self._name)
        except BaseException:
            self._disconnect()
            raise

    def capacity(self) -> int:
        if self._client.status != "running":
            raise self._gone()
        if time.monotonic() > self._counted + _CENSUS_SECONDS:
            self._count_workers()
        return _BATCHES_PER_THREAD * max(1, sum((self._threads or {}).values()))

    def submit(self, runs: Sequence[Run]) -> Any:
        try:
            return self._client.submit(
                _run_here, self._name, __version__, cloudpickle.dumps(runs), pure=False
            )
        except Exception:
            if self._client.status != "running":
                raise self._gone() from None
            raise

    def collect(self, future: Any) -> Delivery:
        try:
            return pickle.loads(future.result())
        except distributed.KilledWorker:  # dask has by now tried it on several workers
            raise WorkerLost("its workers died: a crash, or too little memory") from None
        except (CancelledError, OSError) as error:
            if self._client.status == "running" and isinstance(error, OSError):
                raise WorkerLost(f"its worker could not be reached: {error}") from None
            raise self._gone() from None

    def close(self) -> None:
        try:
            if self._client.status == "running":
                with suppress(OSError, CancelledError):
                    self._client.unregister_worker_plugin(self._name)
        finally:
            self._disconnect()

    def _disconnect(self) -> None:
        try:
            self._client.close()
        finally:
            for name in _LOGGERS:
                logging.getLogger(name).removeFilter(self._quiet)

    def _receive(self, event: tuple[float, Any]) -> None:
        sent = event[1]
        reply = partial(self._reply, sent["from"], sent["ticket"]) if sent["ticket"] else None
        method, arguments = pickle.loads(sent["call"])
        self.inbox.put(Message(method, arguments, reply))

    def _reply(self, worker: str, ticket: str, answer: Any) -> None:
        # If the worker has left, Dask gives its run to another. A lost scheduler shows elsewhere.
        with suppress(OSError, CancelledError, RuntimeError):
            self._client.run(_hand_over, ticket, answer, workers=[worker], on_error="ignore")

    def _gone(self) -> InputError:
        return _resumable(f"lost the scheduler at {self._address}")

    def _count_workers(self) -> None:
        try:
            threads = self._client.nthreads()
            new = [worker for worker in threads if worker not in (self._threads or {})]
            # A function of the standard library, which a worker has even without optlearn.
            ask = self._client.run
            found = new and ask(pkgutil.resolve_name, _VERSION_NAME, workers=new, on_error="return")
        except (OSError, CancelledError, RuntimeError):
            raise self._gone() from None
        for worker, version in dict(found).items():
            if not isinstance(version, OSError):  # that one has just left
                _require_version(f"the worker {worker}", version, __version__)
        now = time.monotonic()
        if threads:
            self._had_workers_at = now
        elif self._threads != {}:
            limit = f" up to {self._patience:g} s" if self._threads else ""
            self._had_workers_at = now if self._threads else math.inf
            self._notify(
                f"The scheduler at {self._address} has no workers: waiting{limit} for some."
            )
        elif now > self._had_workers_at + self._patience:
            raise _resumable(
                f"all workers of {self._address} have gone, and none came in {self._patience:g} s "
                f"({_PATIENCE.name} sets that time)"
            )
        self._threads, self._counted = threads, now


def _resumable(cause: str) -> InputError:
    return InputError(f"{cause}. Finished runs are kept: the same command resumes")


def _require_version(worker: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"optlearn {found}" if isinstance(found, str) else "no optlearn"
        raise InputError(f"{worker} has {has}, and this machine {wanted}: install the same on both")


class _InputsPlugin(distributed.WorkerPlugin):
    def __init__(self, name: str, inputs: RunInputs) -> None:
        self.name, self.content = name, cloudpickle.dumps(inputs)

    def teardown(self, worker: Any) -> None:
        for name, each in list(_workers.values()):
            if name == self.name:
                each.close()


def _run_here(name: str, version: str, runs: bytes) -> bytes:
    _require_version("a worker", pkgutil.resolve_name(_VERSION_NAME), version)
    host, thread = distributed.get_worker(), threading.get_ident()
    key = host.get_current_task()
    if thread not in _workers or _workers[thread][0] != name:
        if thread in _workers:
            _workers[thread][1].close()
        number = [*_workers, thread].index(thread)
        _workers[thread] = name, Worker(host.plugins[name].content, number)

    def post(message: Message) -> None:
        ticket = uuid.uuid4().hex if message.reply else ""
        if message.reply:
            _replies[ticket] = message.reply
        call = pickle.dumps((message.method, message.arguments))
        host.log_event(name, {"from": host.address, "ticket": ticket, "call": call})

    def is_wanted() -> bool:
        """Not once the command that asked for it has ended, even by a kill."""
        return getattr(host.state.tasks.get(key), "state", "cancelled") != "cancelled"

    return pickle.dumps(_workers[thread][1].run(runs, post, is_wanted))


def _hand_over(ticket: str, answer: Any) -> None:
    if reply := _replies.pop(ticket, None):
        reply(answer)
