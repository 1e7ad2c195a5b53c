"""Time in a worker: what counts against a run, and when a hung one is to be killed."""

import importlib._bootstrap
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from optlearn.base import clock
from optlearn.core.stop import Stop
from optlearn.runner.messages import Parent

_SLACK_SECONDS = 30
# Compiling and loading are not the run's time, but they may hang too.
_LOADING_SECONDS = 600


def kill_limit(stop: Stop) -> float:
    """By default there is room for the last evaluation to end, which `seconds` cannot cut short."""
    return stop.kill_after or (2 * stop.seconds + _SLACK_SECONDS if stop.seconds else math.inf)


class Countdown:
    """Keeps the parent told of a run's time left. Only another process can end a hung loop."""

    def __init__(self, stop: Stop, parent: Parent) -> None:
        self._parent = parent
        self._limit = self._left = kill_limit(stop)
        self._is_default = stop.kill_after is None
        self._since = time.monotonic()

    def __enter__(self) -> "Countdown":
        clock.observers.append(self._observe)
        self._observe(False)
        return self

    def __exit__(self, *_: object) -> None:
        clock.observers.remove(self._observe)
        self._tell(math.inf)

    def restart(self, longest_call: float = 0.0) -> None:
        """Each fit of a tuned model has its own `seconds`, and so its own default."""
        if self._is_default:
            self._left = self._limit + longest_call
            self._observe(False)

    def _observe(self, is_stopped: bool) -> None:
        now = time.monotonic()
        if is_stopped:
            self._left -= now - self._since
        self._since = now
        self._tell(self._left + _LOADING_SECONDS * is_stopped)

    def _tell(self, seconds: float) -> None:
        if self._limit < math.inf:
            self._parent.time_left(seconds, self._limit)


@contextmanager
def imports_off_the_clock() -> Iterator[None]:
    """A library that is imported at first use would otherwise cost a worker's first run seconds."""
    # Python calls this for each module that is not loaded yet. It has no public hook for that.
    machinery: Any = importlib._bootstrap
    load, thread = machinery._find_and_load, threading.get_ident()

    def load_untimed(*arguments: Any, **keywords: Any) -> Any:
        if threading.get_ident() != thread:
            return load(*arguments, **keywords)
        with clock.stopped():
            return load(*arguments, **keywords)

    machinery._find_and_load = load_untimed
    try:
        yield
    finally:
        machinery._find_and_load = load
