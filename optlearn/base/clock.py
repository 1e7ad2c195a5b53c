"""The clock that runs are timed by. It stands still while code is compiled or loaded."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Told True when the clock stops, and False when it goes on.
observers: list[Callable[[bool], None]] = []

_depth = 0
_stopped_at = 0.0
_lost = 0.0


def now() -> float:
    """Seconds from an arbitrary origin."""
    return (_stopped_at if _depth else time.perf_counter()) - _lost


def stop() -> None:
    """Calls may nest: each needs its `resume`."""
    global _depth, _stopped_at
    _depth += 1
    if _depth == 1:
        _stopped_at = time.perf_counter()
        _tell(True)


def resume() -> None:
    global _depth, _lost
    _depth -= 1
    if _depth == 0:
        _lost += time.perf_counter() - _stopped_at
        _tell(False)


def advance(seconds: float) -> None:
    """For work that was done before, and whose result is now only read."""
    global _lost
    _lost -= seconds


@contextmanager
def stopped() -> Iterator[None]:
    """For work that a process does once, and that would count against whichever run came first."""
    stop()
    try:
        yield
    finally:
        resume()


def _tell(is_stopped: bool) -> None:
    for observer in observers:
        observer(is_stopped)
