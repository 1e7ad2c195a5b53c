"""A formula that is evaluated by machine code."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import Kernel


class KernelPair(NamedTuple):
    with_gradient: Kernel
    value_only: Kernel  # it never writes to its second argument


class KernelProblem(Problem):
    """Nothing is compiled, and numba is not loaded, until a point is evaluated."""

    is_pure = has_gradient = True

    @abstractmethod
    def _compile(self) -> KernelPair: ...

    @cached_property
    def _kernels(self) -> KernelPair:
        return self._compile()

    def __getstate__(self) -> dict[str, Any]:
        """An address means nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_kernels"}

    def prepare(self) -> None:
        self.evaluate(np.empty((0, self.dim)))

    def kernel(self) -> Kernel:
        return self._kernels.with_gradient

    def value_kernel(self) -> Kernel:
        return self._kernels.value_only

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        values = np.empty(len(points))
        if not gradient:
            row_loop()(*self._kernels.value_only, points, values, points)
            return Evaluations(points, values)
        gradients = np.empty(points.shape)
        row_loop()(*self._kernels.with_gradient, points, values, gradients)
        return Evaluations(points, values, gradients=gradients)


@cache
def row_loop() -> Callable[..., None]:
    from optlearn.problems.rows import evaluate_rows

    return evaluate_rows
