"""A user's Python function as a problem."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.problem import Problem

PointFunction = Callable[[Array], Any]


def from_function(
    function: PointFunction,
    bounds: ArrayLike,
    *,
    gradient: PointFunction | None = None,
    optimum: float | None = None,
) -> Problem:
    """A problem from a function of one point, and one (low, high) pair for each coordinate.

    Without `gradient`, gradients come from central differences and are charged as values.
    """
    try:
        box = np.array(bounds, dtype=float)
    except (TypeError, ValueError):
        box = np.empty(0)
    if box.ndim != 2 or box.shape[1] != 2 or not box.size:
        raise InputError(
            f"bounds must be one (low, high) pair for each coordinate, not {reprlib.repr(bounds)}"
        )
    for index, (low, high) in enumerate(box):
        if not (np.isfinite(high - low) and low < high):
            raise InputError(f"bounds[{index}] is ({low}, {high}): it needs finite low < high")
    return _FunctionProblem(function, box, gradient, optimum)


class _FunctionProblem(Problem):
    def __init__(
        self,
        function: PointFunction,
        bounds: Array,
        gradient: PointFunction | None,
        optimum: float | None,
    ) -> None:
        super().__init__(bounds)
        self._function = function
        self._gradient = gradient
        self.has_gradient = gradient is not None
        self.optimum = None if optimum is None else float(optimum)

    def _value(self, points: Array) -> Array:
        return _map_rows(self._function, points, 1, "function").ravel()

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        if self._gradient is None:
            return super()._value_and_gradient(points)
        return self._value(points), _map_rows(self._gradient, points, self.dim, "gradient")


def _map_rows(function: PointFunction, points: Array, size: int, role: str) -> Array:
    results = np.empty((len(points), size))
    for row, point in enumerate(points.copy()):  # a copy, as the function may write to its point
        result = np.asarray(function(point))
        if result.size != size or result.dtype.kind not in "biuf":
            wanted = "one number" if size == 1 else f"{size} numbers"
            got = f"shape {result.shape}" if result.ndim else reprlib.repr(result.item())
            raise InputError(f"the {role} must return {wanted} for a point, but returned {got}")
        results[row] = result.ravel()
    return results
