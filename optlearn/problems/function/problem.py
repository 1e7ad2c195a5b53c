"""A user's Python function as a problem."""

import os
import re
import reprlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.settings import Setting
from optlearn.core.equalities import EqualityUnits
from optlearn.core.evaluations import Evaluations, joined
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.core.suite import Suite
from optlearn.core.trade_off import TradeOff
from optlearn.core.variables import Variables
from optlearn.problems.function.bounds import Box
from optlearn.problems.function.user_calls import PREFIXES, UserCalls, UserFunction


def from_function(
    function: UserFunction,
    bounds: Any,
    *,
    gradient: UserFunction | bool | None = None,
    optimum: float | None = None,
    start: Any = None,
    inequalities: UserFunction | None = None,
    equalities: UserFunction | None = None,
    residuals: bool = False,
    batch: bool = False,
    maximize: bool | Sequence[bool] = False,
    objectives: int | Sequence[str] | Mapping[str, str] | None = None,
    reference: Sequence[float] | Mapping[str, float] | None = None,
    suite: Suite | None = None,
    timeout: float | None = None,
    parallel: int = 1,
    journal: bool | str | os.PathLike[str] = False,
    noisy: bool = False,
    harmless: str = "",
    known: Any = None,
) -> Problem:
    """A problem from a function of one point or, with `batch`, of one point a row.

    `bounds` has a (low, high) pair for each variable, or is scipy's `Bounds`. Equal bounds fix a
    variable, and None leaves a side open. It may also map names to variables, and the functions
    then take keyword arguments.

    `gradient` is a function, or True if `function` returns (value, gradient). Without it,
    gradients are central differences, and are charged as values. A point is feasible where all
    `inequalities` are at most 0, and all `equalities` are 0, to within 1e-5 of their own size.

    With `residuals`, the function returns an array whose sum of squares is minimised, and
    `gradient` gives its Jacobian.

    With `objectives`, a count or their names, it returns a number for each, and the result is
    their front. `maximize` may then be a list, and `reference` has the worst values of interest.

    For a slow function, `timeout` kills a call after so many seconds, `parallel` makes several at
    once, and `journal` keeps each on disk: in an experiment's store, or else in the file given.
    With any of them, an exception costs one evaluation. A changed function is called anew, unless
    `harmless` is the word that the warning of that change gives.

    With `noisy`, part of the budget measures the best designs again, and the result is a mean.
    Without it, one evaluation repeats the best point, and noise that this shows is treated so too.

    `known` is a DataFrame or the path of a table of earlier evaluations, from which a run starts.
    It has a column for each variable (x1, x2, ... without names), `value`, and for any
    constraints g1, g2, ... and h1, h2, ...
    """
    given = {"function": function, "inequalities": inequalities, "equalities": equalities}
    for role, each in given.items():
        if not callable(each) and (each is not None or role == "function"):
            raise InputError(f"the {role} must be callable, not {reprlib.repr(each)}")
    if not (callable(gradient) or isinstance(gradient, bool | None)):
        raise InputError(f"gradient must be a function or True, not {reprlib.repr(gradient)}")
    if not isinstance(suite, Suite | None):
        raise InputError(f"suite must be an optlearn.Suite, not {reprlib.repr(suite)}")
    if Setting("residuals", bool).check(residuals) and (maximize or gradient is True):
        raise InputError("'residuals' are minimised, and their Jacobian is a function of its own")
    trade_off = TradeOff.read(objectives, maximize, reference)
    if trade_off and gradient:
        raise InputError("no method for several objectives takes a gradient: leave it out")
    maximize = not trade_off and bool(maximize)
    variables = Variables(bounds) if isinstance(bounds, Mapping) else None
    calls = UserCalls(
        function, gradient or None, batch, inequalities, equalities, variables, residuals, trade_off
    )
    if variables and gradient and variables.is_discrete.any():
        raise InputError(
            "a gradient needs real variables, with no integer, ordered value, choice or bit"
        )
    space = Space(variables).started_at(start, "start") if variables else Box(bounds, start)
    if timeout is None and parallel == 1 and not journal:
        problem: Problem = _Function(space, calls)
    else:
        from optlearn.problems.function.caller import costly_function  # slow to load

        terms = timeout, parallel, journal, noisy, harmless
        problem = costly_function(space, calls, maximize, *terms)
    problem.has_residuals = residuals
    problem.aim_at(optimum, maximize)
    problem.suite, problem.is_constrained = suite, bool(inequalities or equalities)
    # The constraints' slopes take differences, which give the value's as well.
    problem.has_gradient = bool(gradient) and not problem.is_constrained
    problem.equality_units = EqualityUnits() if equalities and not suite else None
    problem.noisy = Setting("noisy", bool).check(noisy)
    if trade_off:
        problem.aim_at_front(trade_off)
    if known is not None:
        from optlearn.problems.known import add_known  # few runs need the reader of tables

        add_known(problem, known, partial(_output_names, calls), calls.measure)
    return problem


def _output_names(calls: UserCalls, columns: list[str]) -> list[str]:
    """Only the table can say how many constraints there are, before the first call."""
    names = list(calls.value_names)
    roles = [role for role in ("inequalities", "equalities") if getattr(calls, role)]
    for prefix in (PREFIXES[role] for role in roles):
        count = sum(bool(re.fullmatch(rf"{prefix}\d+", name, re.IGNORECASE)) for name in columns)
        names += [f"{prefix}{number}" for number in range(1, max(1, count) + 1)]
    return names


class _Function(Problem):
    """Its coordinates are the variables that are not fixed, and it is always minimised."""

    def __init__(self, space: Space, calls: UserCalls) -> None:
        super().__init__(space)
        self._calls = calls
        self._latest: tuple[Array, Array] | None = None
        self.rows_at_once = None if calls.batch else 1

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        calls = self._calls
        if self.is_constrained and len(points) > 1 and not calls.batch:
            # Point by point, so that the three functions can share one cached simulation.
            return joined([self.evaluate(point[None]) for point in points])
        x = self.space.decode(points)
        if self.trade_off:
            found = Evaluations.of_vectors(points, self.trade_off.signs * calls.vectors(x))
        elif calls.gives_residuals:
            residuals = calls.several(x, "residuals")
            self._latest = points.copy(), residuals
            found = Evaluations(points, np.square(residuals).sum(axis=1), residuals=residuals)
        else:
            values, gradients = calls.values(x)
            if gradients is not None:
                self._latest = points.copy(), gradients
            found = Evaluations(points, -values if self.maximize else values)
        if self.is_constrained:
            g, h = calls.several(x, "inequalities"), calls.several(x, "equalities")
            return found._replace(inequalities=g, equalities=h)
        return found._replace(gradients=self.gradients_at(points)) if gradient else found

    def gradients_at(self, points: Array) -> Array:
        x = self.space.decode(points)
        if self.has_residuals:
            pairs = zip(self._came_with(points), x, strict=True)
            gradients = np.array(
                [2 * row @ self._calls.jacobian(each[None]) for row, each in pairs]
            )
        elif callable(self._calls.gradient):
            gradients = self._calls.gradients(x)
        else:
            gradients = self._came_with(points)
        gradients = np.ascontiguousarray(self.space.pull_back(x, gradients))
        return -gradients if self.maximize else gradients

    def jacobian_at(self, point: Array) -> Array:
        slopes = self._calls.jacobian(x := self.space.decode(point[None]))
        return self.space.pull_back(np.tile(x, (len(slopes), 1)), slopes)

    def _came_with(self, points: Array) -> Array:
        """The gradients or the residuals that the function returned beside its values."""
        if self._latest is None or not np.array_equal(self._latest[0], points):
            self.evaluate(points)
        assert self._latest
        return self._latest[1]

    def why_invalid(self) -> str:
        return self._calls.not_a_number
