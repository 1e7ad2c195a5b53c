"""Some variables of a problem as a problem of their own, with the others held."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import Kernel
from optlearn.core.stop import Stop, ending_only


@contextmanager
def part_of(
    whole: Objective,
    members: IntArray,
    budget: float,
    held: Array | None = None,
    keeps_constraints: bool = False,
) -> Iterator[Objective]:
    """`held` is by default the best point. When its budget is spent, only the block ends.

    Unless it `keeps_constraints`, it has none, and its values are the whole's merits.
    """
    whole.account.reserve(1, gradient=False)
    stop = Stop(budget=max(1, int(min(budget, whole.remaining))))
    point = whole.best.point.copy() if held is None else held
    problem = _Part(whole, members, point)
    problem.is_constrained = keeps_constraints and whole.is_constrained
    part = _PartObjective(problem, stop, point[members], whole.account.gradient_cost)
    part.best.value = whole.best.value
    part.on_iteration = lambda _: whole.end_iteration()
    with ending_only(part.account):
        yield part


class _Part(Problem):
    def __init__(self, whole: Objective, members: IntArray, held: Array) -> None:
        super().__init__(whole.space.part(members))
        self._whole, self._members, self._held = whole, members, held
        self.has_gradient, self.parallel = whole.has_gradient, whole.parallel

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        if self.is_constrained:
            return self._whole.evaluate(self._completed(points))._replace(points=points)
        if not gradient:
            return Evaluations(points, self._whole.value(self._completed(points)))
        values, gradients = self._whole.value_and_gradient(self._completed(points))
        return Evaluations(points, values, gradients=gradients[:, self._members])

    def gradients_at(self, points: Array) -> Array:
        return self._whole.gradient(self._completed(points))[:, self._members]

    def value_kernel(self) -> Kernel | None:
        return self._value_kernel

    @cached_property
    def _value_kernel(self) -> Kernel | None:
        if (kernel := self._whole.shortcuts.value_kernel()) is None:
            return None
        from optlearn.machine.part_kernel import value_kernel_of_part

        return value_kernel_of_part(kernel, self._members, self._held)

    def report(self, values: Array, best_point: Array) -> None:
        self._whole.report(values, self._completed(best_point[None])[0], gradients=False)

    def _completed(self, points: Array) -> Array:
        whole = np.empty((len(points), len(self._held)))
        whole[:] = self._held
        whole[:, self._members] = points
        return whole


class _PartObjective(Objective):
    _problem: _Part

    def report(self, values: Array, best_point: Array, gradients: IntArray | bool = True) -> None:
        if not self.is_constrained:  # then the rows are a kernel's, and the whole has not seen them
            self._problem.report(values, best_point)
        super().report(values, best_point, gradients)
