"""A user's Python function as a problem."""

import copy
import math
import os
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.settings import Setting
from optlearn.core.constraints import ConstrainedValues, joined
from optlearn.core.equalities import EqualityUnits
from optlearn.core.problem import Problem, checked_point
from optlearn.core.suite import Suite
from optlearn.core.variables import Variables
from optlearn.problems.costly.problem import CostlyProblem
from optlearn.problems.function.bounds import read_walls, sampling_box
from optlearn.problems.function.user_calls import UserCalls, UserFunction


def from_function(
    function: UserFunction,
    bounds: Any,
    *,
    gradient: UserFunction | bool | None = None,
    optimum: float | None = None,
    start: Any = None,
    inequalities: UserFunction | None = None,
    equalities: UserFunction | None = None,
    batch: bool = False,
    maximize: bool = False,
    suite: Suite | None = None,
    timeout: float | None = None,
    parallel: int = 1,
    journal: bool | str | os.PathLike[str] = False,
    noisy: bool = False,
    harmless: str = "",
) -> Problem:
    """A problem from a function of one point or, with `batch`, of one point a row.

    `bounds` has a (low, high) pair for each variable, or is scipy's `Bounds`. Equal bounds fix a
    variable, and None leaves a side open. It may also map names to variables, and the functions
    then take keyword arguments.

    `gradient` is a function, or True if `function` returns (value, gradient). Without it,
    gradients are central differences, and are charged as values. A point is feasible where all
    `inequalities` are at most 0, and all `equalities` are 0, to within 1e-5 of their own size.

    For a slow function, `timeout` kills a call after so many seconds, `parallel` makes several at
    once, and `journal` keeps each on disk: in an experiment's store, or else in the file given.
    With any of them, an exception costs one evaluation. A changed function is called anew, unless
    `harmless` is the word that the warning of that change gives.

    With `noisy`, part of the budget measures the best designs again, and the result is a mean.
    Without it, one evaluation repeats the best point, and noise that this shows is treated so too.
    """
    given = {"function": function, "inequalities": inequalities, "equalities": equalities}
    for role, each in given.items():
        if not callable(each) and (each is not None or role == "function"):
            raise InputError(f"the {role} must be callable, not {reprlib.repr(each)}")
    if not (callable(gradient) or isinstance(gradient, bool | None)):
        raise InputError(f"gradient must be a function or True, not {reprlib.repr(gradient)}")
    if not isinstance(suite, Suite | None):
        raise InputError(f"suite must be an optlearn.Suite, not {reprlib.repr(suite)}")
    variables = Variables(bounds) if isinstance(bounds, Mapping) else None
    calls = UserCalls(function, gradient or None, batch, inequalities, equalities, variables)
    problem = _NamedFunction(calls, start) if variables else _ArrayFunction(calls, bounds, start)
    problem.suite, problem.maximize = suite, bool(maximize)
    problem.equality_units = EqualityUnits() if equalities and not suite else None
    problem.noisy = Setting("noisy", bool).check(noisy)
    if optimum is not None:
        problem.optimum = -float(optimum) if maximize else float(optimum)
    if timeout is None and parallel == 1 and not journal:
        return problem
    from optlearn.problems.function.caller import (
        costly_function,  # it loads all that processes need
    )

    return costly_function(problem, calls, timeout, parallel, journal, noisy, harmless)


def started_at(problem: Problem, x0: Any) -> Problem:
    """A twin of the problem whose runs start at the user's `x0`."""
    if isinstance(problem, CostlyProblem):
        return problem.with_shape(started_at(problem.shape, x0))
    twin = copy.copy(problem)
    if isinstance(twin, _ArrayFunction):
        twin.place(x0, "x0")
    else:
        twin.start = problem.encode(x0)
    return twin


class _Function(Problem):
    """Its coordinates are the variables that are not fixed, and it is always minimised."""

    def __init__(self, calls: UserCalls, bounds: Array) -> None:
        super().__init__(bounds)
        self._calls = calls
        self._latest: tuple[Array, Array] | None = None  # points, and the gradients that came too
        self.is_constrained = bool(calls.inequalities or calls.equalities)
        # The constraints' slopes take differences, which give the value's as well.
        self.has_gradient = calls.gradient is not None and not self.is_constrained
        self.rows_at_once = None if calls.batch else 1

    def _value(self, points: Array) -> Array:
        values, gradients = self._calls.values(self.decode(points))
        if gradients is not None:
            self._latest = points.copy(), gradients
        return -values if self.maximize else values

    def _value_and_constraints(self, points: Array) -> ConstrainedValues:
        if len(points) > 1 and not self._calls.batch:
            # Point by point, so that the three functions can share one cached simulation.
            return joined([self._value_and_constraints(point[None]) for point in points])
        x, calls = self.decode(points), self._calls
        return ConstrainedValues(
            self._value(points),
            calls.constraints(x, "inequalities"),
            calls.constraints(x, "equalities"),
        )

    def why_invalid(self) -> str:
        return self._calls.not_a_number

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        if not self.has_gradient:
            return super()._value_and_gradient(points)
        return self._value(points), self._gradient(points)

    def _gradient(self, points: Array) -> Array:
        x = self.decode(points)
        if callable(self._calls.gradient):
            gradients = self._calls.gradients(x)
        else:
            if self._latest is None or not np.array_equal(self._latest[0], points):
                self._value(points)
            assert self._latest
            gradients = self._latest[1]
        gradients = np.ascontiguousarray(self._pull_back(x, gradients))
        return -gradients if self.maximize else gradients

    def _pull_back(self, x: Array, gradients: Array) -> Array:
        assert self.variables
        return self.variables.pull_back(x, gradients)


class _NamedFunction(_Function):
    def __init__(self, calls: UserCalls, start: Any) -> None:
        assert calls.variables
        if calls.gradient and calls.variables.is_discrete.any():
            raise InputError("a gradient needs real variables, with no integer or choice")
        super().__init__(calls, calls.variables.bounds)
        self.variables = calls.variables
        self.start = None if start is None else self.encode(start, "start")


class _ArrayFunction(_Function):
    def __init__(self, calls: UserCalls, bounds: Any, start: ArrayLike | None) -> None:
        self._calls = calls
        # A Bounds of two numbers takes its size from the start, which may come later.
        self._given = bounds if hasattr(bounds, "lb") else read_walls(bounds).T
        self.place(start, "start")

    def place(self, start: ArrayLike | None, role: str) -> None:
        self._all_walls = read_walls(self._given, start)
        self._free = self._all_walls[0] < self._all_walls[1]
        self._walls = self._all_walls[:, self._free].copy()
        self.start = None if start is None else self.encode(start, role)
        super().__init__(self._calls, sampling_box(self._walls, self.start))

    @property
    def walls(self) -> Array:
        return self._walls.copy()

    @property
    def is_open(self) -> bool:
        return not math.isfinite(self._walls.sum())

    def encode(self, x: Any, role: str = "x0") -> Array:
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

    def _pull_back(self, x: Array, gradients: Array) -> Array:
        return gradients if self.dim == len(self._free) else gradients[:, self._free]
