"""How a numba loop evaluates batches of any constrained problem, and answers to the objective.

It is `machine.ledger` for constraints. A problem without a kernel gets each batch in one call,
so it can evaluate the rows in parallel.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.evaluations import EQUALITY_TOLERANCE, Evaluations
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import call_address
from optlearn.machine.jit import part
from optlearn.machine.memory import at

# The columns of a row of results. The inequalities come first among the constraints.
VALUE, VIOLATION, CONSTRAINTS = range(3)
USED, ALLOWED = range(2)

_REALS = ctypes.POINTER(ctypes.c_double)
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, _REALS, ctypes.c_int64, _REALS)


class BatchLedger(NamedTuple):
    """Evaluations lent to a compiled loop, and the log of those it has made."""

    kernel: Kernel
    is_python: bool  # the address then takes (points, count, results), and charges by itself
    inequalities: int
    rows: IntArray  # USED, ALLOWED
    log: Array  # VALUE, VIOLATION
    best: Array  # likewise
    best_point: Array


def as_results(found: Evaluations) -> Array:
    return np.insert(found.outputs, VIOLATION, found.violations, axis=1)


@contextmanager
def open_batches(objective: Objective, rows: int, like: Evaluations) -> Iterator[BatchLedger]:
    """Up to `rows` evaluations, charged when the block ends. `like` has the problem's columns."""
    allowed, inequalities = (
        objective.account.reserve(rows, gradient=False),
        like.inequalities.shape[1],
    )
    counts, log, best_point = np.array([0, allowed]), np.empty((allowed, 2)), objective.start.copy()
    accounts = inequalities, counts, log, np.full(2, np.inf), best_point
    if kernel := objective.shortcuts.constraint_kernel():
        yield BatchLedger(kernel, False, *accounts)
        values, violations = log[: counts[USED]].T
        objective.report_constrained(values, violations, best_point)
        return

    raised: list[BaseException] = []
    width = CONSTRAINTS + inequalities + like.equalities.shape[1]

    @_CALLBACK
    def call_python(points: Any, count: int, results: Any) -> float:
        out = np.ctypeslib.as_array(results, (count, width))
        out[:] = np.inf
        try:
            batch = np.ctypeslib.as_array(points, (count, objective.dim)).copy()
            found = as_results(objective.evaluate(batch))
            out[:, : found.shape[1]] = found  # calls that all failed may have no constraints
        except BaseException as error:  # it cannot cross compiled frames: raise it after the loop
            raised.append(error)
            counts[ALLOWED] = 0
        return 0.0

    address = ctypes.cast(call_python, ctypes.c_void_p).value or 0
    yield BatchLedger(Kernel(address, np.empty(0), np.empty(0, dtype=np.int64)), True, *accounts)
    if raised:
        raise raised[0]


@part
def evaluate_batch(ledger: BatchLedger, points: Array, results: Array) -> None:
    """A row that fails, or lies past the allowance, gets an infinite value and violation."""
    count = max(0, min(len(points), ledger.rows[ALLOWED] - ledger.rows[USED]))
    for row in range(count, len(points)):
        results[row, VALUE] = results[row, VIOLATION] = np.inf
    if not ledger.is_python:
        for row in range(count):
            _evaluate_row(ledger, points[row], results[row], ledger.rows[USED] + row)
    elif count:
        call_address(ledger.kernel.address, points, count, results)
    ledger.rows[USED] += count


@part
def _evaluate_row(ledger: BatchLedger, x: Array, result: Array, place: int) -> None:
    kernel, violation = ledger.kernel, 0.0
    value = call_address(kernel.address, x, at(result, CONSTRAINTS), kernel.reals, kernel.integers)
    for k in range(len(result) - CONSTRAINTS):
        level = result[CONSTRAINTS + k]
        excess = level if k < ledger.inequalities else abs(level) - EQUALITY_TOLERANCE
        violation += 0.0 if excess <= 0 else excess  # so that NaN carries
    if not np.isfinite(value + violation):
        value = violation = np.inf
    result[VALUE] = ledger.log[place, VALUE] = value
    result[VIOLATION] = ledger.log[place, VIOLATION] = violation
    best = ledger.best
    if violation < best[VIOLATION] or (violation == best[VIOLATION] and value < best[VALUE]):
        best[VALUE], best[VIOLATION] = value, violation
        for i in range(len(x)):
            ledger.best_point[i] = x[i]
