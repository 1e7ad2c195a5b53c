"""Some variables of a problem as a problem of their own, with the others held at the best point."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.stop import EndOfRun, Stop


@contextmanager
def part_of(whole: Objective, members: IntArray, budget: float) -> Iterator[Objective]:
    """It knows the best point. When its budget is spent, only the block ends."""
    whole.reserve(1, gradient=False)
    stop = Stop(budget=max(1, int(min(budget, whole.remaining))))
    start = whole.best_point[members]
    part = Objective(_Part(whole, members), stop, start, whole.gradient_cost)
    part.best_value = whole.best_value
    part.on_iteration = lambda _: whole.end_iteration()
    try:
        yield part
    except EndOfRun as end:
        if end.objective is not part:
            raise


class _Part(Problem):
    def __init__(self, whole: Objective, members: IntArray) -> None:
        super().__init__(whole.bounds[members])
        self._whole, self._members, self._held = whole, members, whole.best_point.copy()
        problem = whole.problem
        self.has_gradient, self.bounded = problem.has_gradient, problem.bounded
        self.periodic, self.natural_units = problem.periodic, problem.natural_units
        self.parallel = problem.parallel

    def _value(self, points: Array) -> Array:
        return self._whole.value(self._completed(points))

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        values, gradients = self._whole.value_and_gradient(self._completed(points))
        return values, gradients[:, self._members]

    def _gradient(self, points: Array) -> Array:
        return self._whole.gradient(self._completed(points))[:, self._members]

    def _completed(self, points: Array) -> Array:
        whole = np.empty((len(points), len(self._held)))
        whole[:] = self._held
        whole[:, self._members] = points
        return whole
