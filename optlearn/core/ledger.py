"""How a numba loop evaluates any problem and still answers to the objective.

    with open_ledger(objective, 4096) as ledger:
        loop(ledger, ...)  # calls evaluate(ledger, x, gradient) while rows_left(ledger)

With `gradients=False` it calls `evaluate_value(ledger, x)`, and is charged only for values.
The problem is reached through a function pointer, so a loop is compiled once for all problems.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from optlearn.core.arrays import Array, IntArray
from optlearn.core.machine.calls import call_address
from optlearn.core.machine.jit import jit
from optlearn.core.objective import Objective
from optlearn.core.problem import Kernel

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.POINTER(ctypes.c_double)] * 4)
_USED, _ALLOWED = 0, 1


class Ledger(NamedTuple):
    """Evaluations lent to a compiled loop, and the log of those it has made."""

    kernel: Kernel
    rows: IntArray  # used, allowed
    values: Array
    best_value: Array  # one element
    best_point: Array
    unused_gradient: Array  # for a kernel that writes one though it is not wanted


@contextmanager
def open_ledger(objective: Objective, rows: int, gradients: bool = True) -> Iterator[Ledger]:
    """Up to `rows` values, with or without gradients, charged when the block ends.

    Limits other than the budget, and Ctrl-C, act between blocks: keep a block under a second.
    """
    allowed = objective.reserve(rows, gradients)
    problem, counts = objective.problem, np.array([0, allowed])
    log = (
        counts,
        np.empty(allowed),
        np.array([np.inf]),
        objective.start.copy(),
        np.empty(objective.dim),
    )
    if kernel := problem.kernel() if gradients else problem.value_kernel():
        ledger = Ledger(kernel, *log)
        yield ledger
        objective.report(ledger.values[: counts[_USED]], ledger.best_point, gradients)
        return

    raised: list[BaseException] = []

    @_CALLBACK
    def call_python(x: Any, gradient: Any, *_: Any) -> float:
        try:
            point = np.array(x[: objective.dim])
            if not gradients:
                return objective.value(point)[0]
            values, slopes = objective.value_and_gradient(point)
            np.ctypeslib.as_array(gradient, (objective.dim,))[:] = slopes[0]
            return values[0]
        except BaseException as error:  # it cannot cross compiled frames: raise it after the loop
            raised.append(error)
            counts[_ALLOWED] = 0
            return np.inf

    address = ctypes.cast(call_python, ctypes.c_void_p).value or 0
    yield Ledger(Kernel(address, np.empty(0), np.empty(0, dtype=np.int64)), *log)
    if raised:
        raise raised[0]


@jit
def rows_left(ledger: Ledger) -> int:
    return max(0, ledger.rows[_ALLOWED] - ledger.rows[_USED])


@jit
def evaluate(ledger: Ledger, x: Array, gradient: Array) -> float:
    """The value at a contiguous point inside the box; fills `gradient`.

    NaN and minus infinity come back as infinity. So does any call past the allowance, which
    evaluates nothing.
    """
    if rows_left(ledger) == 0:
        gradient[:] = 0.0
        return np.inf
    kernel = ledger.kernel
    value = call_address(kernel.address, x, gradient, kernel.reals, kernel.integers)
    if not np.isfinite(value):
        value = np.inf
    ledger.values[ledger.rows[_USED]] = value
    ledger.rows[_USED] += 1
    if value < ledger.best_value[0]:
        ledger.best_value[0] = value
        for i in range(x.size):
            ledger.best_point[i] = x[i]
    return value


@jit
def evaluate_value(ledger: Ledger, x: Array) -> float:
    return evaluate(ledger, x, ledger.unused_gradient)
