"""A new Python process that we exchange objects with."""

import faulthandler
import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import cloudpickle
import psutil

from optlearn.base.processes import guard

_POLL_SECONDS = 0.5

_starting = threading.Lock()
_replaced: dict[str, str | None] = {}  # in a child: the user's values of what its parent set


class ChildDied(Exception):
    """Its text says how: "ended with SIGKILL"."""


class Channel:
    """A child's end of the line to its parent."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        with self._sending:
            self._connection.send(message)

    def receive(self) -> Any:
        return pickle.loads(self._connection.recv_bytes())


class Child:
    """Runs `serve(channel)` in a new interpreter. A fork would hang once TensorFlow has run."""

    def __init__(
        self, serve: Callable[[Channel], None], environment: Mapping[str, str] | None = None
    ) -> None:
        # Unlike multiprocessing's, loky's processes do not run the calling script again.
        from loky.backend.context import get_context

        context, environment = get_context("loky"), dict(environment or {})
        replaced = {name: os.environ.get(name) for name in environment} | _replaced
        mark = guard.new_mark()
        environment[mark] = "1"
        self._connection, other_end = context.Pipe()
        self._process = context.Process(
            target=_main, args=(serve, other_end, replaced), env=environment, daemon=True
        )
        guard.start()
        with _starting:
            # Python lets no daemon have children, for fear of orphans, and Dask's workers are
            # daemons. The guard leaves no orphans.
            ours = multiprocessing.current_process()
            was_daemon, ours.daemon = ours.daemon, False
            try:
                self._process.start()
            finally:
                ours.daemon = was_daemon
        guard.watch(self._process.pid, mark=mark)
        other_end.close()
        self._killing = threading.Lock()
        self.is_killed = False

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` will say how it died
            self._connection.send_bytes(cloudpickle.dumps(message))

    def receive(self, seconds: float = math.inf) -> Any:
        """The next message, or None if there is none in that time. Raises `ChildDied`."""
        deadline = time.monotonic() + seconds
        with suppress(EOFError, OSError):
            while True:
                # The line stays open after its death if a process that it started holds it.
                was_alive, left = self._process.is_alive(), deadline - time.monotonic()
                if self._connection.poll(max(0, min(left, _POLL_SECONDS))):
                    return self._connection.recv()
                if not was_alive:
                    break
                if left <= _POLL_SECONDS:
                    return None
        self._process.join(_POLL_SECONDS)  # the line closes a moment before the end
        self.kill()
        raise ChildDied(f"ended with {exit_text(self._process.exitcode or 0)}")

    def memory(self) -> int:
        """Resident bytes, or 0 once it has gone."""
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def kill(self) -> None:
        """With all that it started. Any thread may call it."""
        with self._killing:
            if not self.is_killed:
                self.is_killed = True
                guard.kill_tree(self._process.pid)
                guard.forget(self._process.pid)
                self._process.join()


def exit_text(code: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-code).name
    return f"exit code {code}"


def users_environment() -> dict[str, str]:
    """Without the limits that were set for this process, which a user's program is not under."""
    merged = os.environ | _replaced
    return {name: value for name, value in merged.items() if value is not None}


def _main(
    serve: Callable[[Channel], None], connection: Any, replaced: Mapping[str, str | None]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    faulthandler.enable()
    multiprocessing.current_process().daemon = False  # so that users' code may have children
    _replaced.update(replaced)
    with suppress(EOFError, ConnectionError):  # the parent has gone
        serve(Channel(connection))
