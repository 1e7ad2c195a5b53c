"""A user's Python function as a problem."""

import copy
import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.core.arrays import Array
from optlearn.core.bounds import read_walls, sampling_box
from optlearn.core.errors import InputError
from optlearn.core.problem import Problem, checked_point
from optlearn.core.suite import Suite

UserFunction = Callable[[Array], Any]


def from_function(
    function: UserFunction,
    bounds: Any,
    *,
    gradient: UserFunction | bool | None = None,
    optimum: float | None = None,
    start: ArrayLike | None = None,
    batch: bool = False,
    maximize: bool = False,
    suite: Suite | None = None,
) -> Problem:
    """A problem from a function of one point or, with `batch`, of one point a row.

    `bounds` has a (low, high) pair for each variable, or is scipy's `Bounds`. Equal bounds fix a
    variable, and None leaves a side open. `gradient` is a function, or True if `function` returns
    (value, gradient). Without it, gradients are central differences, and are charged as values.
    """
    if not callable(function):
        raise InputError(f"the function must be callable, not {reprlib.repr(function)}")
    if not (callable(gradient) or isinstance(gradient, bool | None)):
        raise InputError(f"gradient must be a function or True, not {reprlib.repr(gradient)}")
    if not isinstance(suite, Suite | None):
        raise InputError(f"suite must be an optlearn.Suite, not {reprlib.repr(suite)}")
    calls = _Calls(function, gradient or None, batch)
    problem = _FunctionProblem(calls, bounds, start, maximize)
    problem.suite = suite
    if optimum is not None:
        problem.optimum = -float(optimum) if maximize else float(optimum)
    return problem


def started_at(problem: Problem, x0: ArrayLike) -> Problem:
    """A twin of the problem whose runs start at the user's `x0`."""
    twin = copy.copy(problem)
    if isinstance(twin, _FunctionProblem):
        twin.place(x0, "x0")
    else:
        twin.start = problem.encode(x0)
    return twin


@dataclass(frozen=True)
class _Calls:
    """The user's functions, on rows of their own variables."""

    function: UserFunction
    gradient: UserFunction | bool | None
    batch: bool

    def values(self, points: Array) -> tuple[Array, Array | None]:
        """With the gradients, if the function returns them too."""
        results, gradients = self._call(self.function, points), None
        if self.gradient is True:
            if not all(isinstance(each, tuple | list) and len(each) == 2 for each in results):
                raise InputError("with gradient=True, the function must return (value, gradient)")
            gradients = self._gather([each[1] for each in results], points.shape, "gradient")
            results = [each[0] for each in results]
        return self._gather(results, (len(points), 1), "function").ravel(), gradients

    def gradients(self, points: Array) -> Array:
        assert callable(self.gradient)
        return self._gather(self._call(self.gradient, points), points.shape, "gradient")

    def _call(self, function: UserFunction, points: Array) -> list[Any]:
        # Copies, as a function may write to its point, or return one buffer again and again.
        arguments = [points.copy()] if self.batch else points.copy()
        return [_snapshot(function(each)) for each in arguments]

    def _gather(self, results: list[Any], shape: tuple[int, ...], role: str) -> Array:
        rows, size = shape
        gathered = np.empty((len(results), rows * size if self.batch else size))
        for row, result in enumerate(results):
            if size == 1 and not self.batch and isinstance(result, float):
                gathered[row, 0] = result
            else:
                gathered[row] = self._numbers(result, shape, role)
        return gathered.reshape(shape)

    def _numbers(self, result: Any, shape: tuple[int, ...], role: str) -> Array:
        rows, size = shape
        try:
            numbers = np.asarray(result)
        except ValueError:  # ragged, as (value, gradient) is
            numbers = np.array(None)
        fits = numbers.size == (rows * size if self.batch else size)
        if self.batch and min(shape) > 1:
            fits = numbers.shape == shape
        if fits and numbers.dtype.kind in "biuf":
            return numbers.ravel()
        wanted = "one number" if size == 1 else f"{size} numbers"
        points = f"each of {rows} points" if self.batch else "a point"
        got = f"shape {numbers.shape}" if numbers.ndim else reprlib.repr(result)
        is_pair = role == "function" and isinstance(result, tuple) and len(result) == 2
        hint = ". If that is (value, gradient), give gradient=True" if is_pair else ""
        raise InputError(f"the {role} must return {wanted} for {points}, but returned {got}{hint}")


def _snapshot(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_snapshot, result))
    return result.copy() if isinstance(result, np.ndarray | list) else result


class _FunctionProblem(Problem):
    """Its coordinates are the variables that are not fixed, and it is always minimised."""

    def __init__(self, calls: _Calls, bounds: Any, start: ArrayLike | None, maximize: bool) -> None:
        self._calls, self.maximize = calls, bool(maximize)
        # A Bounds of two numbers takes its size from the start, which may come later.
        self._given = bounds if hasattr(bounds, "lb") else read_walls(bounds).T
        self.place(start, "start")
        self.has_gradient = calls.gradient is not None
        self.rows_at_once = None if calls.batch else 1

    def place(self, start: ArrayLike | None, role: str) -> None:
        self._all_walls = read_walls(self._given, start)
        self._free = self._all_walls[0] < self._all_walls[1]
        self._walls = self._all_walls[:, self._free].copy()
        self._latest: tuple[Array, Array] | None = None
        self.start = None if start is None else self.encode(start, role)
        super().__init__(sampling_box(self._walls, self.start))

    @property
    def walls(self) -> Array:
        return self._walls.copy()

    @property
    def is_open(self) -> bool:
        return not math.isfinite(self._walls.sum())

    def encode(self, x: ArrayLike, role: str = "x0") -> Array:
        # As in scipy, a fixed variable takes its bound whatever the start says.
        walls = np.where(self._free, self._all_walls, [[-np.inf], [np.inf]])
        return checked_point(x, walls, role)[self._free]

    def decode(self, point: Array) -> Array:
        if self.dim == len(self._free):
            return point
        whole = np.tile(self._all_walls[0], (*point.shape[:-1], 1))
        whole[..., self._free] = point
        return whole

    def value(self, points: ArrayLike) -> Array:
        return super().value(self._without_fixed(points))

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        return super().value_and_gradient(self._without_fixed(points))

    def _without_fixed(self, points: ArrayLike) -> Array:
        """So that `problem.value(result.x)` works."""
        points = np.array(points, dtype=float, ndmin=1)
        return points[..., self._free] if points.shape[-1] == len(self._free) else points

    def _value(self, points: Array) -> Array:
        values, gradients = self._calls.values(self.decode(points))
        if gradients is not None:
            self._latest = points.copy(), gradients
        return -values if self.maximize else values

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        if not self.has_gradient:
            return super()._value_and_gradient(points)
        return self._value(points), self._gradient(points)

    def _gradient(self, points: Array) -> Array:
        if callable(self._calls.gradient):
            gradients = self._calls.gradients(self.decode(points))
        else:
            if self._latest is None or not np.array_equal(self._latest[0], points):
                self._value(points)
            assert self._latest
            gradients = self._latest[1]
        if self.dim < len(self._free):
            gradients = np.ascontiguousarray(gradients[:, self._free])
        return -gradients if self.maximize else gradients
