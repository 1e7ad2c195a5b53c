"""The best point of a run or of a share. `noise`, `front` and `noisy_front` have other kinds."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.account import Account
from optlearn.core.evaluations import INFEASIBLE, Evaluations, Standing, merits
from optlearn.core.problem import Problem
from optlearn.core.trace import Trace


class Result(NamedTuple):
    point: Array
    standing: Standing
    trace: Array  # rows of (cost, best so far), which is infinite until a point is feasible
    gradient: Array | None
    notes: dict[str, float]
    artifacts: Mapping[str, Any] = {}


class Best:
    """The lowest point. With constraints, `value` is a merit, and `standing` has the two parts."""

    def __init__(self, problem: Problem, account: Account, start: Array) -> None:
        self._problem, self._account = problem, account
        self.value, self.point, self.standing = math.inf, start.copy(), Standing()
        self.gradient: Array | None = None  # at the point, if it was asked for
        self.iteration = 0  # that found it
        self.recommended: Array | None = None  # by a model of all the draws, if they are noisy
        suite, optimum = problem.suite, problem.optimum
        self._resolution = suite.resolution if suite and optimum is not None else None
        self._gap = account.stop.gap if optimum is not None else None
        target = account.stop.target
        self._target = -math.inf if target is None else -target if problem.maximize else target
        self._solved_at: float | None = None  # the cost at which the suite's resolution was met
        self._trace = Trace(account.budget, suite, optimum, account.stop.gap)

    def admit(self, rows: int, gradient: bool) -> int:
        """How many of a batch's rows the search may evaluate before it asks again."""
        return rows

    def see(self, found: Evaluations) -> None:
        """Each batch of the run, before it is charged, for a kind that keeps more than a point."""

    def improve(
        self,
        lowest: float,
        point: Array,
        slope: Array | None,
        values: Array,
        gradients: IntArray | bool,
    ) -> None:
        """By the lowest of some `values`, which are about to be charged."""
        account = self._account
        self.value, self.point = lowest, np.array(point, dtype=float)
        self.gradient = None if slope is None else slope.copy()
        self.iteration = account.iterations + 1
        if account.wholes:
            return
        if len(values) == 1:
            self._trace.add_one(lowest, account.cost + 1)
        else:
            self._trace.add(values, account.known_at(len(values), gradients))
        if self._solved_at is None and self._is_within(lowest, self._resolution):
            first = np.argmax(self._is_within(values, self._resolution))
            self._solved_at = float(account.known_at(len(values), gradients)[first])

    def know(self, ranked: Evaluations) -> None:
        """Valid rows that cost nothing, the best first."""
        first = ranked.rows(slice(1))
        if len(first.values) and (merit := merits(first.values, first.violations)[0]) < self.value:
            self.value, self.point, self.gradient = float(merit), first.points[0].copy(), None
            self.standing = Standing(float(first.violations[0]), float(first.values[0]))
            self._trace.add_one(self.value, self._account.cost)

    def goal_met(self) -> str | None:
        if self._gap is not None and self._is_within(self.value, self._gap):
            return "gap"
        return "target" if self.value <= self._target else None

    def result(self, reason: str, must_keep_point: bool) -> Result:
        """After a search that ended for this reason."""
        problem, point, value, gradient = self._problem, self.point, self.value, self.gradient
        trace, notes = self._trace.finish(self._account.cost, value), {}
        if (stand_in := problem.stand_in(point)) is not None:
            notes["discarded_best"] = value
            value, point, gradient = problem.value(stand_in).item(), stand_in, None
            trace[-1, 1] = value
            trace[:, 1] = trace[:, 1].clip(min=value)
        if self._solved_at:
            notes["solved_at"] = self._solved_at
        if not problem.is_constrained:
            return Result(point, Standing(0.0, value), trace, gradient, notes)
        trace[trace[:, 1] >= INFEASIBLE, 1] = np.inf
        return Result(point, self.standing, trace, gradient, notes)

    def _is_within(self, values: Any, gap: float | None) -> Any:
        return gap is not None and values - self._problem.optimum <= gap
