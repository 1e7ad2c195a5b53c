"""The objective stands between a problem and an optimizer, and keeps all the accounts."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base import clock
from optlearn.base.arrays import Array, IntArray
from optlearn.core.constraints import ConstrainedValues, joined, merits
from optlearn.core.differences import Differences
from optlearn.core.problem import MiniBatch, Part, Problem, as_batch
from optlearn.core.source import SourceRun
from optlearn.core.steps import Step, Steps
from optlearn.core.stop import EndOfRun, Stop
from optlearn.core.trace import Trace

if TYPE_CHECKING:
    from optlearn.core.noise import Noise


class Objective:
    """What an optimizer sees of a problem. It counts, keeps the best point and ends the run.

    Plug-ins may rely on `dim`, `bounds`, `start`, `budget`, `cost`, `value`, `value_and_gradient`,
    `value_and_constraints` and `end_iteration`; the rest is internal. A value of NaN or minus
    infinity comes back as infinity, and a gradient as it is. A point outside the box is evaluated
    at the nearest point inside, or wrapped around if its coordinates are angles. Where there are
    constraints, `value` and `best_value` are merits, which put any feasible point first.
    """

    def __init__(
        self,
        problem: Problem,
        stop: Stop,
        start: Array,
        gradient_cost: float = 1.0,
        sources: Sequence[SourceRun] = (),
        parent: "Objective | None" = None,
    ) -> None:
        self.problem = problem
        self.dim = problem.dim
        self.bounds = problem.bounds.copy()
        self.walls: Array = parent.walls if parent else problem.walls
        self.start = start
        self.stop = stop
        self.budget = stop.budget_at(problem.dim)
        self.gradient_cost = gradient_cost
        self.sources = sources
        self.differences: Differences = parent.differences if parent else Differences(problem)
        # Called after each iteration. It may raise `EndOfRun`.
        self.on_iteration: Callable[[Objective], None] | None = None

        self.steps: Steps | None = parent.steps if parent else None
        self.noise: Noise | None = parent.noise if parent else None  # None for a pure problem

        self.values = 0
        self.gradients = 0
        self.invalid = 0  # values that were NaN or infinite
        self.cost = 0.0
        self.iterations = 0
        self.best_value = math.inf
        self.best_point = start.copy()
        self.best_gradient: Array | None = None  # at the best point, if it was asked for
        # With constraints: the best point's violation and its own value, which order points.
        self.best_standing = (math.inf, math.inf)
        self.solved_at: float | None = None  # the cost at which the suite's resolution was met
        # Left by the optimizer for the store: scalars for runs.csv; arrays or JSON values.
        self.notes: dict[str, float | str] = {}
        self.artifacts: dict[str, Any] = {}

        suite, optimum = problem.suite, problem.optimum
        self.trace = Trace(self.budget, suite, optimum, stop.gap)
        self._parent = parent
        self._is_walled = problem.bounded and not problem.periodic
        self._last_improved = 0
        self._batch_cost = 0.0
        self._deadline: float = clock.now() + stop.seconds if stop.seconds else math.inf
        self._resolution = suite.resolution if suite and optimum is not None else None
        self._gap = stop.gap if optimum is not None else None
        if parent:
            self._deadline = parent._deadline

    def value(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n,). A batch is evaluated as far as the budget goes; then the run ends."""
        if self.problem.is_constrained:
            found = self.value_and_constraints(points)
            return merits(found.values, found.violations)
        return self._evaluate(self._admit(points), gradient=False)[0]

    def value_and_constraints(self, points: ArrayLike) -> ConstrainedValues:
        """(n, dim) -> (n,), (n, inequalities), (n, equalities). A row costs 1."""
        batch, problem = self._admit(points), self.problem
        if not problem.is_constrained or not len(batch):
            none = np.empty((len(batch), 0))
            return ConstrainedValues(self._evaluate(batch, gradient=False)[0], none, none)
        paid, evaluate = batch[: self.reserve(len(batch), False)], problem._value_and_constraints
        if self.noise and self.noise.admit(len(paid), False) < len(paid):
            return joined(self._in_parts(self.value_and_constraints, batch, False))
        if self._deadline < math.inf:
            found = joined(problem._evaluate_until(evaluate, paid, self._deadline))
        else:
            found = evaluate(paid)
        if problem.equality_units:
            found = problem.equality_units.applied(found)
        violations = found.violations
        found = found._replace(values=np.where(violations < np.inf, found.values, np.inf))
        best = np.lexsort((found.values, violations))[0]
        if self.noise and violations[best] < np.inf:
            self.noise.saw(paid[: len(violations)], *found)
        self.report_constrained(found.values, violations, paid[best])
        if len(violations) < len(batch):
            raise EndOfRun("budget", self)
        return found

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dim) -> (n,), (n, dim). A row costs 1 + gradient_cost."""
        batch = self._admit(points)
        if not self.problem.has_gradient:
            return self.value(batch), self.gradient(batch)
        return self._evaluate(batch, gradient=True)

    def gradient(self, points: ArrayLike) -> Array:
        """The gradients at points whose values have just been paid for, as after backtracking."""
        batch = self._admit(points)
        if not self.problem.has_gradient:
            is_best = np.array_equal(batch, [self.best_point])
            gradients = self.differences.gradients(self.value, batch)
            if is_best:  # a probe may be better, but is too near to have another gradient
                self.best_gradient = gradients[0].copy()
            return gradients
        for account in self._accounts():
            if self.gradient_cost * len(batch) > account.remaining + 1e-9:
                raise EndOfRun("budget", account)
        gradients = self.problem._gradient(batch)
        for account in self._accounts():
            account._charge(0, len(batch))
            if len(batch) == 1 and np.array_equal(batch[0], account.best_point):
                account.best_gradient = gradients[0].copy()
        self._check_clock()
        return gradients

    def batch_gradient(self, point: Array, batch: MiniBatch) -> Array:
        """The gradient on a mini-batch, for its share of the price of a value with its gradient."""
        price = batch.share * self.row_cost
        if price > self.remaining + 1e-9:
            raise EndOfRun("budget", self)
        gradient = batch.gradient(point)
        for account in self._accounts():
            account._batch_cost += price
            account._charge(0, 0)
            account.notes["batches"] = int(account.notes.get("batches", 0)) + 1
        self._check_clock()
        return gradient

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
        """A step that lies these iterations and this cost beyond the accounts."""
        assert self.steps
        whole = self._accounts()[-1]
        if point is None:
            point, value = whole.best_point, whole.best_value
        counts = whole.iterations + iterations, whole.cost + cost, min(whole.best_value, value)
        self.steps.add(Step(*counts, value, gradient_norm, point, population, own or {}))

    def count_iteration(self, gradient_norm: float = math.nan) -> None:
        """`end_iteration`, without a step for the record."""
        self.iterations += 1
        if self._parent:
            self._parent.count_iteration()  # a part that converges has not finished the whole
        if self.on_iteration:
            self.on_iteration(self)
        stop = self.stop
        if stop.gradient_norm is not None and gradient_norm < stop.gradient_norm:
            raise EndOfRun("gradient_norm", self)
        if stop.iterations and self.iterations >= stop.iterations:
            raise EndOfRun("iterations", self)
        if stop.patience and self.iterations - self._last_improved >= stop.patience:
            raise EndOfRun("patience", self)

    @property
    def watches_iterations(self) -> bool:
        """If not, a compiled loop may make many at once, and `count_iterations` afterwards."""
        return any(
            each.on_iteration or each.stop.iterations or each.stop.patience
            for each in self._accounts()
        )

    def count_iterations(self, count: int) -> None:
        for account in self._accounts():
            account.iterations += count

    @property
    def remaining(self) -> float:
        return math.inf if self.budget is None else self.budget - self.cost

    @property
    def row_cost(self) -> float:
        """The price of one value with its gradient."""
        return 1 + (self.gradient_cost if self.problem.has_gradient else 2 * self.dim)

    @contextmanager
    def share(self, budget: float, hides_gradient: bool = False) -> Iterator["Objective"]:
        """An objective with part of what remains. When that is spent, only the block ends."""
        stop, problem = Stop(budget=int(min(budget, self.remaining))), self.problem
        if hides_gradient and problem.has_gradient:
            problem = copy.copy(problem)
            problem.has_gradient = False
        part = Objective(problem, stop, self.start, self.gradient_cost, self.sources, self)
        try:
            yield part
        except EndOfRun as end:
            if end.objective is not part:
                raise

    def adopt_best(self) -> None:
        """A share starts from nothing. This gives it the best point that the whole has found."""
        assert self._parent
        self.best_value, self.best_point = self._parent.best_value, self._parent.best_point.copy()

    def reserve(self, rows: int, gradient: bool = True) -> int:
        """How many of these rows the budget pays for. If none, the run ends."""
        if self.budget is None:
            return rows
        affordable = int((self.budget - self.cost) / (self.row_cost if gradient else 1) + 1e-9)
        if affordable <= 0:
            raise EndOfRun("budget", self)
        return min(rows, affordable)

    def report(self, values: Array, best_point: Array, gradients: IntArray | bool = True) -> None:
        """Charge reserved rows that a compiled loop evaluated: all values, and the best's point.

        `gradients` says whether all rows took one, or how many each did.
        """
        if len(values):
            values = self._validated(values)
            lowest = float(values.min())
            if self.noise and lowest < math.inf and not self.problem.is_constrained:
                self.noise.saw(best_point[None], np.array([lowest]))
            self._record(values, lowest, best_point, gradients)

    def report_constrained(self, values: Array, violations: Array, best_point: Array) -> None:
        """As `report`. The best point has the least violation, and then the least value."""
        if not len(values):
            return
        least = float(violations.min())
        standing = least, float(values[violations == least].min())
        for account in self._accounts():
            if standing < account.best_standing:
                account.best_standing, account.best_point = standing, best_point.copy()
        self.report(merits(values, violations), best_point, gradients=False)

    def charge_repeats(self, count: int, invalid: int) -> None:
        """Evaluations that measured a point again, and are no part of the search."""
        self.invalid += invalid
        self._charge(count, 0)

    def _in_parts(
        self, evaluate: Callable[[Array], Part], batch: Array, gradient: bool
    ) -> list[Part]:
        """So that no batch takes what is kept back for measuring again."""
        assert self.noise
        parts = []
        while len(batch):
            rows = self.noise.admit(self.reserve(len(batch), gradient), gradient)
            parts.append(evaluate(batch[:rows]))
            batch = batch[rows:]
        return parts

    def _admit(self, points: ArrayLike) -> Array:
        batch = as_batch(points, self.dim)
        if self._is_walled:
            return np.minimum(np.maximum(batch, self.walls[0]), self.walls[1])
        return wrapped(batch, self.bounds) if self.problem.periodic else batch

    def _evaluate(self, batch: Array, gradient: bool) -> tuple[Array, Any]:
        paid, problem = batch[: self.reserve(len(batch), gradient)], self.problem
        if not len(batch):
            return np.empty(0), np.empty(batch.shape)
        if self.noise and self.noise.admit(len(paid), gradient) < len(paid):
            parts = self._in_parts(lambda rows: self._evaluate(rows, gradient), batch, gradient)
            values, gradients = zip(*parts, strict=True)
            return np.concatenate(values), np.concatenate(gradients) if gradient else None
        if self._deadline < math.inf:
            values, gradients = self._evaluate_in_time(paid, gradient)
        elif gradient:
            values, gradients = problem._value_and_gradient(paid)
        else:
            values, gradients = problem._value(paid), None
        values = self._validated(values)
        best = values.argmin()
        slope = None if gradients is None else gradients[best]
        if self.noise and values[best] < math.inf:
            self.noise.saw(paid[: len(values)], values)
        self._record(values, float(values[best]), paid[best], gradient, slope)
        if len(values) < len(batch):
            raise EndOfRun("budget", self)
        return values, gradients

    def _evaluate_in_time(self, batch: Array, gradient: bool) -> tuple[Array, Any]:
        problem, deadline = self.problem, self._deadline
        if not gradient:
            return np.concatenate(problem._evaluate_until(problem._value, batch, deadline)), None
        parts = problem._evaluate_until(problem._value_and_gradient, batch, deadline)
        values, gradients = map(np.concatenate, zip(*parts, strict=True))
        return values, gradients

    def _validated(self, values: Array) -> Array:
        if math.isfinite(values[0] if len(values) == 1 else values.sum()):
            return values
        is_valid = np.isfinite(values)
        for account in self._accounts():
            account.invalid += len(values) - int(is_valid.sum())
        return np.where(is_valid, values, np.inf)

    def _record(
        self,
        values: Array,
        lowest: float,
        point: Array,
        gradients: IntArray | bool,
        slope: Array | None = None,
    ) -> None:
        count = len(values) * gradients if isinstance(gradients, bool) else int(gradients.sum())
        if lowest < self.best_value:
            if len(values) == 1:
                self.trace.add_one(lowest, self.cost + 1)
            elif not self._parent:
                self.trace.add(values, self._known_at(values, gradients))
            self.best_value, self.best_point = lowest, np.array(point, dtype=float)
            self.best_gradient = None if slope is None else slope.copy()
            self._last_improved = self.iterations + 1
            if self.solved_at is None and self._is_within(lowest, self._resolution):
                first = np.argmax(self._is_within(values, self._resolution))
                self.solved_at = float(self._known_at(values, gradients)[first])
        self._charge(len(values), count)
        if self._parent:
            self._parent._record(values, lowest, point, gradients, slope)
        # Under noise, one lucky draw would meet the gap.
        if self._is_within(self.best_value, self._gap) and not (
            self.noise and self.noise.is_present()
        ):
            raise EndOfRun("gap", self)
        self._check_clock()

    def _known_at(self, values: Array, gradients: IntArray | bool) -> Array:
        """A row's value is paid for first and its gradient after, so the first is known at 1."""
        if gradients is False:
            return self.cost + np.arange(1.0, len(values) + 1)
        extras = np.broadcast_to(self.gradient_cost * gradients, values.shape)
        return self.cost + np.cumsum(1 + extras) - extras

    def _is_within(self, values: Any, gap: float | None) -> Any:
        return gap is not None and values - self.problem.optimum <= gap

    def _check_clock(self) -> None:
        if self._deadline < math.inf and clock.now() > self._deadline:
            raise EndOfRun("seconds", self._accounts()[-1])

    def _charge(self, values: int, gradients: int) -> None:
        self.values += values
        self.gradients += gradients
        self.cost = self.values + self.gradient_cost * self.gradients + self._batch_cost

    def _accounts(self) -> list["Objective"]:
        """This objective, and each that it is a share of."""
        return [self, *self._parent._accounts()] if self._parent else [self]


def wrapped(points: Array, bounds: Array) -> Array:
    """Whole turns taken off the coordinates that lie outside their bounds."""
    low, high = bounds.T
    outside = (points < low) | (points > high)
    return np.where(outside, low + (points - low) % (high - low), points)
