"""The objective stands between a problem and an optimizer."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base import clock
from optlearn.base.arrays import Array, IntArray
from optlearn.core.account import Account
from optlearn.core.best import Best
from optlearn.core.differences import Differences
from optlearn.core.evaluations import Evaluations, Standing, joined, merits, ranking
from optlearn.core.known import Known
from optlearn.core.outline import Outline
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import MiniBatch, Shortcuts
from optlearn.core.source import SourceRun
from optlearn.core.steps import Step, Steps
from optlearn.core.stop import EndOfRun, Stop, ending_only

_SLOW_SECONDS = 0.001  # for a row


class Objective:
    """What an optimizer sees of a problem. It evaluates, charges the `account` and tells `best`.

    Plug-ins may rely on `dim`, `bounds`, `start`, `budget`, `cost`, `value`, `value_and_gradient`,
    `value_and_constraints`, `vectors` and `end_iteration`; the rest is internal. A value of NaN or
    minus infinity comes back as infinity, and a gradient as it is. A point outside the box is
    evaluated at the nearest point inside, or wrapped around if its coordinates are angles. Where
    there are constraints, `value` and `best.value` are merits, which put any feasible point first.
    """

    def __init__(
        self,
        problem: Problem,
        stop: Stop,
        start: Array,
        gradient_cost: float = 1.0,
        sources: Sequence[SourceRun] = (),
        kind: type[Best] = Best,
    ) -> None:
        self._problem, self.space, self.outline = problem, problem.space, Outline.of(problem)
        self.shortcuts: Shortcuts = problem
        self.dim, self.bounds, self.start = problem.dim, problem.bounds.copy(), start
        self.has_gradient, self.is_constrained = problem.has_gradient, problem.is_constrained
        self.parallel, self.optimum, self.sources = problem.parallel, problem.optimum, sources
        self.has_residuals = problem.has_residuals
        self.costly, self.noisy = problem.costly, problem.noisy
        self.objectives = len(problem.trade_off.names) if problem.trade_off else 1
        self.resolution = problem.suite.resolution if problem.suite else None  # of the values
        # What was known before the run, the most promising first. A start has no value yet.
        self.known = self._given = Evaluations.unevaluated(
            np.empty((0, self.dim)) if self.space.start is None else self.space.start[None]
        )
        self._memory: Known | None = None
        self.account = Account(stop, self.dim, gradient_cost, self.has_gradient)
        # A share has a `best` of its own.
        self.best = self._best_of_run = kind(problem, self.account, start)
        self.differences = Differences(self.space)
        self.steps: Steps | None = None
        # Called after each iteration. It may raise `EndOfRun`.
        self.on_iteration: Callable[[Objective], None] | None = None
        # Left by the optimizer for the store: scalars for runs.csv; arrays or JSON values.
        self.notes: dict[str, float | str] = {}
        self.artifacts: dict[str, Any] = {}
        self._is_slow = True  # until a batch has been timed
        self._chain = [self]  # with each objective that it is a share of, the run's last

    @property
    def budget(self) -> int | None:
        return self.account.budget

    @property
    def cost(self) -> float:
        return self.account.cost

    @property
    def remaining(self) -> float:
        return self.account.remaining

    def take_known(self) -> None:
        """Start from the problem's known rows, once its equalities have their units."""
        if not len(self._problem.known.values):
            return
        self._memory = memory = Known(self._problem)
        self.known = self._given = joined([self.known, memory.ranked])
        self.start = next(iter(self.known.points), self.start).copy()
        self.best.know(memory.ranked)
        if goal := self.best.goal_met():
            raise EndOfRun(goal, self.account)

    def was_known(self, point: Array) -> bool:
        return self._memory is not None and self._memory.has(point)

    def evaluate(self, points: ArrayLike, gradient: bool = False) -> Evaluations:
        """A batch is evaluated as far as the budget goes; then the run ends."""
        batch = self.space.inside(points)
        if self._memory and not (gradient or self.has_residuals):  # a table has neither
            return self._recall_or_pay(batch, self._memory)
        return self._pay(batch, gradient)

    def _recall_or_pay(self, batch: Array, memory: Known) -> Evaluations:
        places, cost = memory.look_up(batch)
        if (is_new := places < 0).all():
            return self._pay(batch, False)
        parts = [memory.answers.rows(places[~is_new])._replace(points=batch[~is_new])]
        for share in self._chain[:-1]:  # the run's own best has had them all
            share.best.know(parts[0].ranked())
        parts += [self._pay(batch[is_new], False)] if is_new.any() else []
        if cost:
            self.account.charge(self.account.reserve(cost, gradient=False))
            self.account.check_clock()
        return joined(parts).rows(is_new.argsort(kind="stable").argsort())

    def _pay(self, batch: Array, gradient: bool) -> Evaluations:
        account = self.account
        rows = account.reserve(len(batch), gradient)
        if not rows:
            return Evaluations(batch, np.empty(0), gradients=np.empty(batch.shape))
        if self._best_of_run.admit(rows, gradient) < rows:
            return self._evaluate_in_parts(batch, gradient)
        paid = batch if rows == len(batch) else batch[:rows]
        if rows > 1 and self._problem.rows_at_once and not self.has_gradient:
            found = self._evaluate_interruptibly(paid)
        elif account.deadline < math.inf:
            found = self._problem.evaluate_until(account.deadline, paid, gradient)
        else:
            found = self._problem.evaluate(paid, gradient)
        found = self._take(found, gradient)
        if len(found.values) < len(batch):
            raise EndOfRun("budget", account)
        return found

    def _evaluate_interruptibly(self, points: Array) -> Evaluations:
        """A slow function gets one row at a time, so that Ctrl-C loses none that has ended."""
        problem, deadline = self._problem, self.account.deadline
        is_split = deadline < math.inf or (self._is_slow and problem.parallel == 1)
        size = (is_split and problem.rows_at_once) or len(points)
        began, parts = clock.now(), list[Evaluations]()
        try:
            for first in range(0, len(points), size):
                parts.append(problem.evaluate(points[first : first + size]))
                if clock.now() > deadline:
                    break
        except KeyboardInterrupt:
            if parts := parts + problem.rows_before_interrupt():
                with suppress(EndOfRun):
                    self._take(joined(parts), False)
            raise
        self._is_slow = clock.now() - began > _SLOW_SECONDS * len(points)
        return joined(parts)

    def value(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n,). A row costs 1."""
        found = self.evaluate(points)
        return merits(found.values, found.violations) if self.is_constrained else found.values

    def vectors(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n, objectives), each to be minimised. A row costs 1."""
        return self.vectors_of(self.evaluate(points))

    def vectors_of(self, found: Evaluations) -> Array:
        """An infeasible row has its merit in every column, so any feasible one dominates it."""
        violations = found.violations[:, None]
        vectors = merits(found.vectors if found.vectors.size else found.values[:, None], violations)
        return np.repeat(vectors, self.objectives // vectors.shape[1], axis=1)

    def value_and_constraints(self, points: ArrayLike) -> tuple[Array, Array, Array]:
        """(n, dim) -> (n,), (n, inequalities), (n, equalities). A row costs 1."""
        _, values, g, h, *_ = self.evaluate(points)
        none = np.empty((len(values), 0))
        return values, g if g.size else none, h if h.size else none

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dim) -> (n,), (n, dim). A row costs 1 + gradient_cost."""
        if not self.has_gradient:
            return self.value(points), self.gradient(points)
        found = self.evaluate(points, gradient=True)
        return found.values, found.gradients

    def gradient(self, points: ArrayLike) -> Array:
        """The gradients at points whose values have just been paid for, as after backtracking."""
        batch = self.space.inside(points)
        if not self.has_gradient:
            is_best = np.array_equal(batch, [self.best.point])
            gradients = self.differences.gradients(self.value, batch)
            if is_best:  # a probe may be better, but is too near to have another gradient
                self.best.gradient = gradients[0].copy()
            return gradients
        self.account.require(self.account.gradient_cost * len(batch))
        gradients = self._problem.gradients_at(batch)
        self.account.charge(0, len(batch))
        for each in self._chain:
            if len(batch) == 1 and np.array_equal(batch[0], each.best.point):
                each.best.gradient = gradients[0].copy()
        self.account.check_clock()
        return gradients

    def jacobian(self, point: Array) -> Array:
        """The user's own slopes of the residuals, for the price of a gradient."""
        self.account.require(self.account.gradient_cost)
        self.account.charge(0, 1)
        return self._problem.jacobian_at(point)

    def batch_gradient(self, point: Array, batch: MiniBatch) -> Array:
        """The gradient on a mini-batch, for its share of the price of a value with its gradient."""
        self.account.require(price := batch.share * self.account.row_cost)
        gradient = batch.gradient(point)
        self.account.charge_mini_batch(price)
        self.account.check_clock()
        return gradient

    def report(self, values: Array, best_point: Array, gradients: IntArray | bool = True) -> None:
        """Charge reserved rows that a compiled loop evaluated: all values, and the best's point.

        `gradients` says whether all rows took one, or how many each did.
        """
        if len(values):
            values = self._validated(values)
            lowest = float(values.min())
            if not self.is_constrained:
                self._best_of_run.see(Evaluations(best_point[None], np.array([lowest])))
            self._record(lowest, best_point, None, values, gradients)

    def report_constrained(self, values: Array, violations: Array, best_point: Array) -> None:
        if len(values):
            least = float(violations.min())
            standing = Standing(least, float(values[violations == least].min()))
            for best in (each.best for each in self._chain if standing < each.best.standing):
                best.standing, best.point = standing, best_point.copy()
            self.report(merits(values, violations), best_point, gradients=False)

    def end_iteration(
        self,
        gradient_norm: float = math.nan,
        *,
        point: Array | None = None,
        value: float = math.nan,
        population: Array | None = None,
        **own: float,
    ) -> None:
        """Count an iteration, so that `iterations`, `patience` and `gradient_norm` can apply.

        The rest is kept with `record: true`: the current point and its value, by default the best
        so far; the population's points; and numbers of the optimizer's own.
        """
        if self.steps:
            self.record_step(1, 0.0, gradient_norm, point, value, population, own)
        self.count_iteration(gradient_norm)

    def record_step(
        self,
        iterations: int,
        cost: float,
        gradient_norm: float,
        point: Array | None,
        value: float,
        population: Array | None = None,
        own: Mapping[str, float] | None = None,
    ) -> None:
        """A step that lies these iterations and this cost beyond the account."""
        assert self.steps
        account, best = self._chain[-1].account, self._chain[-1].best
        if point is None:
            point, value = best.point, best.value
        counts = account.iterations + iterations, account.cost + cost, min(best.value, value)
        self.steps.add(Step(*counts, value, gradient_norm, point, population, own or {}))

    def count_iteration(self, gradient_norm: float = math.nan) -> None:
        """`end_iteration`, without a step for the record."""
        account = self.account
        account.iterations += 1
        if account.wholes:
            self._chain[1].count_iteration()  # a share that converges has not finished the whole
        if self.on_iteration:
            self.on_iteration(self)
        idle = account.iterations - self.best.iteration
        if reason := account.stop.reason_after(account.iterations, idle, gradient_norm):
            raise EndOfRun(reason, account)

    @property
    def watches_iterations(self) -> bool:
        """If not, a compiled loop may make many at once, and have them counted afterwards."""
        return any(each.on_iteration or each.account.stop.counts_iterations for each in self._chain)

    def recommend(self, point: Array) -> None:
        """Under noise, the run reports this design, and not the winner of a race of lucky ones."""
        self._best_of_run.recommended = point.copy()

    def begin_at(self, points: Array) -> None:
        """Put points at the head of `known`, for the optimizer that is called next."""
        self.known = joined([Evaluations.unevaluated(points), self.known])

    @contextmanager
    def share(
        self, budget: float, hides_gradient: bool = False, knows_best: bool = False
    ) -> Iterator["Objective"]:
        """An objective with part of what remains. When that is spent, only the block ends."""
        budget, share = min(budget, self.remaining), copy.copy(self)
        stop = Stop(budget=int(budget) if budget < math.inf else None)
        share.has_gradient = self.has_gradient and not hides_gradient
        price = self.account.gradient_cost
        share.account = Account(stop, self.dim, price, share.has_gradient, self.account)
        share.best = Best(
            self._problem, share.account, self.best.point if knows_best else self.start
        )
        share.best.value = self.best.value if knows_best else math.inf
        share.known, share.on_iteration, share.notes, share.artifacts = self._given, None, {}, {}
        share._chain = [share, *self._chain]
        with ending_only(share.account):
            yield share

    def off_the_account(self) -> "Objective | None":
        """One without limits, on which to time a method. Only a formula may go uncharged."""
        if not self._problem.is_pure:
            return None
        return Objective(self._problem, Stop(), self.bounds.mean(axis=1), gradient_cost=0)

    def _evaluate_in_parts(self, batch: Array, gradient: bool) -> Evaluations:
        """So that no batch takes what is kept back for measuring again."""
        parts = []
        while len(batch):
            rows = self._best_of_run.admit(self.account.reserve(len(batch), gradient), gradient)
            parts.append(self._pay(batch[:rows], gradient))
            batch = batch[rows:]
        return joined(parts)

    def _take(self, found: Evaluations, gradient: bool) -> Evaluations:
        if self.is_constrained:
            return self._take_constrained(found)
        if (values := self._validated(found.values)) is not found.values:
            found = found._replace(values=values)
        self._best_of_run.see(found)
        row = values.argmin() if len(values) > 1 else 0
        slope = found.gradients[row] if gradient else None
        self._record(float(values[row]), found.points[row], slope, values, gradient)
        return found

    def _take_constrained(self, found: Evaluations) -> Evaluations:
        if units := self._problem.equality_units:
            found = units.applied(found)
        violations = found.violations
        found = found._replace(values=np.where(violations < np.inf, found.values, np.inf))
        row = ranking(found.values, violations)[0]
        if self._memory and violations[row] < np.inf:
            self._memory.check_constraints(found)
        self._best_of_run.see(found)
        self.report_constrained(found.values, violations, found.points[row])
        return found

    def _validated(self, values: Array) -> Array:
        if math.isfinite(values[0] if len(values) == 1 else values.sum()):
            return values
        is_valid = np.isfinite(values)
        self.account.count_invalid(len(values) - int(is_valid.sum()))
        return np.where(is_valid, values, np.inf)

    def _record(
        self,
        lowest: float,
        point: Array,
        slope: Array | None,
        values: Array,
        gradients: IntArray | bool,
    ) -> None:
        for each in self._chain:
            if lowest < each.best.value:
                each.best.improve(lowest, point, slope, values, gradients)
        count = len(values) * gradients if isinstance(gradients, bool) else int(gradients.sum())
        self.account.charge(len(values), count)
        if goal := each.best.goal_met():
            raise EndOfRun(goal, each.account)
        self.account.check_clock()
