"""How a numba loop evaluates any problem and still answers to the objective.

    with open_ledger(objective, 4096) as ledger:
        loop(ledger, ...)  # calls evaluate(ledger, x, gradient) while rows_left(ledger)

With `gradients=False` it calls `evaluate_value(ledger, x)`, and is charged only for values.
The problem is reached through a function pointer, so a loop is compiled once for all problems.
"""

import ctypes
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Kernel
from optlearn.machine.callbacks import Callbacks
from optlearn.machine.calls import call_address
from optlearn.machine.jit import part
from optlearn.machine.references import by_reference

_USED, _ALLOWED = 0, 1


@by_reference
class Ledger(NamedTuple):
    """Evaluations lent to a compiled loop, and the log of those it has made."""

    kernel: Kernel
    rows: IntArray  # used, allowed
    values: Array
    best_value: Array  # one element
    best_point: Array
    unused_gradient: Array  # for a kernel that writes one though it is not wanted


class Bookkeeper:
    """Python's side of a ledger, for a loop that is run often or has its ledger renewed."""

    def __init__(self, objective: Objective, rows: int, gradients: bool = True) -> None:
        self._objective, self._gradients = objective, gradients
        shortcuts, counts = objective.shortcuts, np.zeros(2, dtype=np.int64)
        self.callbacks = Callbacks(counts[_ALLOWED:])
        kernel = shortcuts.kernel() if gradients else shortcuts.value_kernel()
        self.is_compiled = kernel is not None
        self.ledger = Ledger(
            kernel or self._python_kernel(),
            counts,
            np.empty(objective.account.reserve(rows, gradients)),
            np.array([np.inf]),
            objective.start.copy(),
            np.empty(objective.dim),
        )

    @contextmanager
    def running(self) -> Iterator[Ledger]:
        self.renew()
        with self.callbacks.raising_afterwards():
            yield self.ledger
        self.charge()

    def renew(self) -> None:
        """Allow as many rows as the ledger holds and the budget pays for."""
        ledger = self.ledger
        ledger.rows[_ALLOWED] = self._objective.account.reserve(len(ledger.values), self._gradients)

    @property
    def uncharged(self) -> float:
        """The cost that the objective has yet to hear of."""
        price = self._objective.account.row_cost if self._gradients else 1
        return float(self.is_compiled * price * self.ledger.rows[_USED])

    def charge(self) -> None:
        """Hand the log to the objective, until `renew`. Python's calls are charged as they go."""
        ledger, used = self.ledger, self.ledger.rows[_USED]
        ledger.rows[_USED] = ledger.rows[_ALLOWED] = 0
        ledger.best_value[0] = np.inf
        if self.is_compiled:
            self._objective.report(ledger.values[:used], ledger.best_point, self._gradients)

    def _python_kernel(self) -> Kernel:
        objective, gradients = self._objective, self._gradients
        vector = ctypes.c_double * objective.dim

        def evaluate_in_python(x: int, gradient: int, *_: int) -> float:
            point = np.frombuffer(memoryview(vector.from_address(x))).copy()
            if not gradients:
                return objective.value(point)[0]
            values, slopes = objective.value_and_gradient(point)
            np.frombuffer(memoryview(vector.from_address(gradient)))[:] = slopes[0]
            return values[0]

        address = self.callbacks.address_of(evaluate_in_python, *[ctypes.c_void_p] * 4)
        return Kernel(address, np.empty(0), np.empty(0, dtype=np.int64))


def open_ledger(
    objective: Objective, rows: int, gradients: bool = True
) -> AbstractContextManager[Ledger]:
    """Up to `rows` values, with or without gradients, charged when the block ends.

    Limits other than the budget, and Ctrl-C, act between blocks: keep a block under a second.
    """
    return Bookkeeper(objective, rows, gradients).running()


@part
def rows_left(ledger: Ledger) -> int:
    return max(0, ledger.rows[_ALLOWED] - ledger.rows[_USED])


@part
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


@part
def evaluate_value(ledger: Ledger, x: Array) -> float:
    return evaluate(ledger, x, ledger.unused_gradient)
