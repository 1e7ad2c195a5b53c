"""The objective stands between a problem and an optimizer, and keeps all the accounts."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.core.arrays import Array
from optlearn.core.problem import Problem, as_batch, central_differences
from optlearn.core.source import SourceRun
from optlearn.core.stop import EndOfRun, Stop
from optlearn.core.trace import Trace


class Objective:
    """What an optimizer sees of a problem. It counts, keeps the best point and ends the run.

    Plug-ins may rely on `dim`, `bounds`, `start`, `budget`, `cost`, `value`, `value_and_gradient`
    and `end_iteration`; the rest is internal. A NaN value comes back as infinity, a gradient
    comes back as it is, and a point outside the box is evaluated at the nearest point inside.
    """

    def __init__(
        self,
        problem: Problem,
        stop: Stop,
        start: Array,
        gradient_cost: float = 1.0,
        sources: Sequence[SourceRun] = (),
    ) -> None:
        self.problem = problem
        self.dim = problem.dim
        self.bounds = problem.bounds.copy()
        self.start = start
        self.stop = stop
        self.budget = stop.budget_at(problem.dim)
        self.gradient_cost = gradient_cost
        self.sources = sources

        self.values = 0
        self.gradients = 0
        self.cost = 0.0
        self.iterations = 0
        self.best_value = math.inf
        self.best_point = start.copy()
        self.trace = Trace(self.budget)
        # Left by the optimizer for the store: scalars for runs.csv; arrays or JSON values.
        self.notes: dict[str, float | str] = {}
        self.artifacts: dict[str, Any] = {}

        self._parent: Objective | None = None
        self._low, self._high = problem.bounds.T.copy()
        self._last_improved = 0
        self._deadline = time.monotonic() + (stop.seconds or math.inf)
        self._optimum = problem.optimum if stop.gap is not None else None

    def value(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n,). A batch is evaluated as far as the budget goes; then the run ends."""
        batch = self._admit(points)
        paid = batch[: self.reserve(len(batch), gradient=False)]
        values = np.fmin(self.problem.value(paid), np.inf)
        self._record_batch(values, paid, len(batch), gradient=False)
        return values

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dim) -> (n,), (n, dim). A row costs 1 + gradient_cost."""
        batch = self._admit(points)
        if not self.problem.has_gradient:
            return self.value(batch), self.gradient(batch)
        paid = batch[: self.reserve(len(batch))]
        values, gradients = self.problem.value_and_gradient(paid)
        values = np.fmin(values, np.inf)
        self._record_batch(values, paid, len(batch), gradient=True)
        return values, gradients

    def gradient(self, points: ArrayLike) -> Array:
        """The gradients at points whose values have been paid for, as after backtracking."""
        batch = self._admit(points)
        if not self.problem.has_gradient:
            return central_differences(self.value, batch, self.problem)
        if self.gradient_cost * len(batch) > self.remaining:
            raise EndOfRun("budget", self)
        account: Objective | None = self
        while account:
            account._charge(0, len(batch))
            account = account._parent
        return self.problem.value_and_gradient(batch)[1]

    def end_iteration(self, gradient_norm: float = math.nan) -> None:
        """Count an iteration, so that `iterations`, `patience` and `gradient_norm` can apply."""
        self.iterations += 1
        if self._parent:
            self._parent.end_iteration()  # a part that converges has not finished the whole
        stop = self.stop
        if stop.gradient_norm is not None and gradient_norm < stop.gradient_norm:
            raise EndOfRun("gradient_norm", self)
        if stop.iterations and self.iterations >= stop.iterations:
            raise EndOfRun("iterations", self)
        if stop.patience and self.iterations - self._last_improved >= stop.patience:
            raise EndOfRun("patience", self)

    @property
    def remaining(self) -> float:
        return math.inf if self.budget is None else self.budget - self.cost

    @property
    def row_cost(self) -> float:
        """The price of one value with its gradient."""
        return 1 + (self.gradient_cost if self.problem.has_gradient else 2 * self.dim)

    @contextmanager
    def share(self, budget: float) -> Iterator["Objective"]:
        """An objective with part of what remains. When that is spent, only the block ends."""
        stop = Stop(budget=int(min(budget, self.remaining)))
        part = Objective(self.problem, stop, self.start, self.gradient_cost, self.sources)
        part._parent = self
        try:
            yield part
        except EndOfRun as end:
            if end.objective is not part:
                raise

    def reserve(self, rows: int, gradient: bool = True) -> int:
        """How many of these rows the budget pays for. If none, the run ends."""
        if self.budget is None:
            return rows
        affordable = int((self.budget - self.cost) / (self.row_cost if gradient else 1) + 1e-9)
        if affordable <= 0:
            raise EndOfRun("budget", self)
        return min(rows, affordable)

    def report(self, values: Array, best_point: Array, gradient: bool = True) -> None:
        """Charge reserved rows that a compiled loop evaluated: all values, and the best's point."""
        if len(values):
            values = np.fmin(values, np.inf)
            self._record(values, float(values.min()), best_point, gradient)

    def _admit(self, points: ArrayLike) -> Array:
        batch = as_batch(points, self.dim)
        if self.problem.bounded:
            return np.minimum(np.maximum(batch, self._low), self._high)
        return batch

    def _record_batch(self, values: Array, points: Array, asked: int, gradient: bool) -> None:
        if asked:
            best = values.argmin()
            self._record(values, float(values[best]), points[best], gradient)
        if len(values) < asked:
            raise EndOfRun("budget", self)

    def _record(self, values: Array, lowest: float, point: Array, gradient: bool) -> None:
        row_cost = 1 + self.gradient_cost * gradient
        if self.cost + row_cost * len(values) > self.trace.next_mark:
            self.trace.add(values, self.cost, row_cost, self.best_value)
        if lowest < self.best_value:
            self.best_value, self.best_point = lowest, np.array(point, dtype=float)
            self._last_improved = self.iterations + 1
        self._charge(len(values), len(values) * gradient)
        if self._parent:
            self._parent._record(values, lowest, point, gradient)
        if self._optimum is not None and self.best_value - self._optimum <= (self.stop.gap or 0):
            raise EndOfRun("gap", self)
        if time.monotonic() > self._deadline:
            raise EndOfRun("seconds", self)

    def _charge(self, values: int, gradients: int) -> None:
        self.values += values
        self.gradients += gradients
        self.cost = self.values + self.gradient_cost * self.gradients
