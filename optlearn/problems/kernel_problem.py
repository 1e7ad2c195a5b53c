"""A formula that is evaluated by machine code."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.problem import Kernel, Problem


class KernelPair(NamedTuple):
    with_gradient: Kernel
    value_only: Kernel  # it never writes to its second argument


class KernelProblem(Problem):
    """Nothing is compiled, and numba is not loaded, until a point is evaluated."""

    is_pure = True

    @abstractmethod
    def _compile(self) -> KernelPair: ...

    @cached_property
    def _kernels(self) -> KernelPair:
        return self._compile()

    def __getstate__(self) -> dict[str, Any]:
        """An address means nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_kernels"}

    def prepare(self) -> None:
        self._value(np.empty((0, self.dim)))

    def kernel(self) -> Kernel:
        return self._kernels.with_gradient

    def value_kernel(self) -> Kernel:
        return self._kernels.value_only

    def _value(self, points: Array) -> Array:
        values = np.empty(len(points))
        row_loop()(*self._kernels.value_only, points, values, points)
        return values

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        values, gradients = np.empty(len(points)), np.empty(points.shape)
        row_loop()(*self._kernels.with_gradient, points, values, gradients)
        return values, gradients


@cache
def row_loop() -> Callable[..., None]:
    from optlearn.problems.rows import evaluate_rows

    return evaluate_rows
