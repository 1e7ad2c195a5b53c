"""Python functions that compiled code calls. Their exceptions wait until it has returned."""

import ctypes
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from optlearn.base.arrays import IntArray


class Callbacks:
    """An exception cannot cross compiled frames. So it sets `allowance[0]` to 0, which the loop
    takes as its cue to return, and the failed call gives infinity."""

    def __init__(self, allowance: IntArray) -> None:
        self._allowance = allowance
        self._raised: list[BaseException] = []
        self._kept_alive: list[Any] = []

    def address_of(self, function: Callable[..., float | None], *argument_types: Any) -> int:
        def guarded(*arguments: Any) -> float:
            try:
                return math.inf if self._raised else function(*arguments) or 0.0
            except BaseException as error:
                self._hold(error)
                return math.inf

        pointer = ctypes.CFUNCTYPE(ctypes.c_double, *argument_types)(guarded)
        self._kept_alive.append(pointer)
        return ctypes.cast(pointer, ctypes.c_void_p).value or 0

    @contextmanager
    def raising_afterwards(self) -> Iterator[None]:
        """Around the compiled call."""
        usual = sys.unraisablehook
        # Ctrl-C during compiled code is raised on entering `guarded`, before its `try`, and
        # ctypes would only print it.
        gets_signals = self._kept_alive and threading.current_thread() is threading.main_thread()

        def hold_interrupt(unraisable: Any) -> None:
            if isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit):
                self._hold(unraisable.exc_value)
            else:
                usual(unraisable)

        if gets_signals:
            sys.unraisablehook = hold_interrupt
        try:
            yield
        finally:
            if gets_signals:
                sys.unraisablehook = usual
        if self._raised:
            raise self._raised.pop()

    def _hold(self, error: BaseException) -> None:
        self._raised.append(error)
        self._allowance[0] = 0
