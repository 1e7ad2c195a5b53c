"""Workers of a dask.distributed scheduler."""

import os
import pickle
import pkgutil
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

import cloudpickle
import distributed
from threadpoolctl import threadpool_limits

from optlearn.core.errors import InputError
from optlearn.core.version import __version__
from optlearn.runner.cells import Task
from optlearn.runner.dispatch import WorkerLost
from optlearn.runner.local import ONE_THREAD
from optlearn.runner.plugins import Plugins
from optlearn.runner.worker import Delivery, Supplies, run_batch

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 5
_BATCHES_PER_THREAD = 2
_VERSION_NAME = "optlearn.core.version:__version__"

# The registries belong to the process, so its threads take turns.
_ONE_AT_A_TIME = threading.Lock()
_unpacked: dict[str, tuple[Plugins, Supplies]] = {}  # in a worker: the experiment at hand


class ClusterPool:
    def __init__(self, address: str, supplies: Supplies, notify: Callable[[str], None]) -> None:
        self._address = address
        self._notify = notify
        self._name = f"optlearn-{uuid.uuid4().hex}"
        self._threads: dict[str, int] | None = None
        self._counted = 0.0
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._take_census()
            # The scheduler keeps a plugin, and hands it to each worker that joins later.
            self._client.register_plugin(_Parcel(supplies), name=self._name)
        except BaseException:
            self._client.close()
            raise

    def capacity(self) -> int:
        if self._client.status != "running":
            raise self._gone()
        if time.monotonic() > self._counted + _CENSUS_SECONDS:
            self._take_census()
        return _BATCHES_PER_THREAD * max(1, sum((self._threads or {}).values()))

    def submit(self, tasks: Sequence[Task]) -> Any:
        # As bytes, to be read only once the plug-ins are loaded.
        content = cloudpickle.dumps(tasks)
        return self._client.submit(_run_here, self._name, __version__, content, pure=False)

    def collect(self, future: Any) -> Delivery:
        try:
            return pickle.loads(future.result())
        except distributed.KilledWorker:  # dask has by now tried it on several workers
            raise WorkerLost("its workers died: a crash, or too little memory") from None
        except CancelledError:
            raise self._gone() from None

    def close(self) -> None:
        try:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)
        finally:
            self._client.close()

    def _gone(self) -> InputError:
        return InputError(f"lost the scheduler at {self._address}. Finished runs are kept")

    def _take_census(self) -> None:
        try:
            threads = self._client.nthreads()
            new = [worker for worker in threads if worker not in (self._threads or {})]
            # A function of the standard library, which a worker has even without optlearn.
            ask = self._client.run
            found = new and ask(pkgutil.resolve_name, _VERSION_NAME, workers=new, on_error="return")
        except OSError:
            raise self._gone() from None
        for worker, version in dict(found).items():
            if not isinstance(version, OSError):  # that one has just left
                _require_version(f"the worker {worker}", version, __version__)
        if not threads and self._threads != {}:
            self._notify(f"The scheduler at {self._address} has no workers: waiting for some.")
        self._threads, self._counted = threads, time.monotonic()


def _require_version(worker: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"optlearn {found}" if isinstance(found, str) else "no optlearn"
        raise InputError(f"{worker} has {has}, and this machine {wanted}: install the same on both")


class _Parcel(distributed.WorkerPlugin):
    def __init__(self, supplies: Supplies) -> None:
        self.content = cloudpickle.dumps(supplies)


def _run_here(name: str, version: str, tasks: bytes) -> bytes:
    _require_version("a worker", pkgutil.resolve_name(_VERSION_NAME), version)
    with _ONE_AT_A_TIME:
        if name not in _unpacked:
            _unpack(name)
        return pickle.dumps(run_batch(pickle.loads(tasks), _unpacked[name][1]))


def _unpack(name: str) -> None:
    while _unpacked:
        _unpacked.popitem()[1][0].close()
    os.environ.update({key: os.environ.get(key, value) for key, value in ONE_THREAD.items()})
    threadpool_limits(1)
    plugins, supplies = Plugins(), pickle.loads(distributed.get_worker().plugins[name].content)
    plugins.unpack(supplies.plugins)
    _unpacked[name] = plugins, supplies
