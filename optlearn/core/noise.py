"""Where values do not repeat, the lowest one is luck. The run then ends by measuring again.

The search's best designs race, and the winner is drawn afresh. Its value is the mean of those last
draws alone, so no choice has biased it. Every call is charged to the run's limits.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.core.constraints import ConstrainedValues, joined
from optlearn.core.differences import DOUBLE, rounding_of
from optlearn.core.problem import Problem
from optlearn.core.stop import EndOfRun

if TYPE_CHECKING:
    from optlearn.core.objective import Objective

REVISION = 1  # it is in the key of each run that `may_be_noisy`

_FEWEST_DRAWS = 3
_USUAL_DRAWS = 10  # the fewest, where no limit is near
_SHARE_OF_SECONDS = 0.05  # at least, as the time of a call varies
_TRIES = 3  # of a repeat that fails
_ROUNDING_ERRORS = 100
_MOST_FINALISTS = 32
_MOST_ROWS, _MOST_NUMBERS = 20_000, 2_000_000  # that the history holds
# How far inside noisy inequalities a design must seem to lie: a finalist in standard deviations,
# each with another margin, and a leader of the race in standard errors.
_FINALISTS_MARGINS, _LEADERS_MARGIN = (0.0, 4.0), 1.0

_NONE = ConstrainedValues(np.empty(0), np.empty((0, 0)), np.empty((0, 0)))


def may_be_noisy(problem: Problem) -> bool:
    return problem.noisy or not problem.is_pure


def draws_for(evaluations: float) -> int:
    """How many of a run's evaluations measure again: a fifth of 200, and a tenth of 900."""
    return max(_FEWEST_DRAWS, int(min(evaluations / 5, 3 * math.sqrt(evaluations))))


class Measurement(NamedTuple):
    point: Array
    value: float
    standard_error: float  # NaN where fewer than two draws succeeded
    violation: float  # of the constraints' means
    race_mean: float  # of the draws that chose the point


class Noise:
    """Watches one run. Undeclared noise shows in one repeat, made while there is room to act."""

    def __init__(self, objective: "Objective") -> None:
        self._objective, self._problem = objective, objective.problem
        self._history = _History(objective.dim)
        self._is_present = True if self._problem.noisy else None  # None until it is known
        self._repeat: tuple[Array, ConstrainedValues] | None = None  # the one that showed noise
        self._began = clock.now()
        self._deadline = self._began + (objective.stop.seconds or math.inf)
        self._budget, self._kept_back = math.inf, 0
        if budget := objective.budget:
            self._budget, self._kept_back = budget, min(draws_for(budget), budget // 2)
            # An optimizer plans by the budget, so it is shown only what it can spend.
            objective.budget -= self._kept_back if self._problem.noisy else min(1, budget - 1)

    def saw(self, points: Array, *found: Array) -> None:
        """Values and any constraints, of which at least one row is valid."""
        if self._is_present is not False:
            self._history.add(points, *found)

    def admit(self, rows: int, gradient: bool) -> int:
        """How many of a batch's rows the search may evaluate before it asks again."""
        objective = self._objective
        if self._is_present is False:
            return objective.reserve(rows, gradient)  # a share knows nothing of failed repeats
        if (units := self._problem.equality_units) and units.is_measuring:
            return rows  # its probes must be one batch
        price = objective.row_cost if gradient else 1
        room = (self._budget - self._kept_back - objective.cost) / price + 1e-9
        # Splitting a batch would leave parallel calls idle, so a small one waits for the repeat.
        is_due = room < 1 or (self._is_present is None and room < rows <= self._kept_back)
        if objective.best_value < math.inf and (is_due or self._is_time_short()):
            if self.is_present():
                raise EndOfRun("budget" if is_due else "seconds", objective)
            return objective.reserve(rows, gradient)
        if self._deadline < math.inf:
            rows = min(rows, self._problem.rows_at_once or rows)
        return int(min(rows, max(1, room)))

    def is_present(self) -> bool:
        """The first time that it is not known, the best point is evaluated again."""
        if self._is_present is None:
            if self._objective.budget:
                self._objective.budget = int(self._budget)
            self._is_present = bool(self._history) and self._has_changed()
        return self._is_present

    def measure(self, has_spent_budget: bool) -> Measurement | None:
        """After the search. None if the values repeat."""
        objective = self._objective
        if self._is_present is None and objective.values == 1 and clock.now() > self._deadline:
            return None  # nothing was chosen, and a second call would double the time
        if not self.is_present() or not self._history:
            return None
        wanted = math.inf if has_spent_budget else max(draws_for(objective.cost), _USUAL_DRAWS)
        point, lucky = self._history.best()
        self._allow_for_delay()
        draws = int(min(wanted, self._left(), max(1, self._time_left() / self._pace())))
        # An optimizer's artifacts, such as a network, belong to its own best point.
        if draws >= 2 * _FEWEST_DRAWS and not objective.artifacts:
            before = objective.values
            point, lucky = self._race(draws * 3 // 5, draws * 2 // 5)
            draws -= objective.values - before
            self._allow_for_delay()
        elif self._repeat and np.array_equal(self._repeat[0], point):
            return _measurement(point, joined([self._repeat[1], self._draws(point, draws)]), lucky)
        return _measurement(point, self._draws(point, draws), lucky)

    def _has_changed(self) -> bool:
        """A repeat that keeps failing is a change too."""
        point, first = self._history.best()
        if not self._left():
            return False
        for _ in range(int(min(_TRIES, self._left()))):
            if len((again := _valid(self._draws(point, 1))).values):
                self._repeat = point, again
                # A row may be rounded differently in a batch, by the size of terms that cancel.
                terms = self._history.first_sizes if self._problem.rows_at_once is None else 0.0
                return _differ(np.column_stack(first), np.column_stack(again), terms)
        return True

    def _race(self, draws: int, last_draws: int) -> tuple[Array, ConstrainedValues]:
        """Successive halving: the winner, and the draws that chose it."""
        end, (best, lucky) = self._objective.values + draws, self._history.best()
        deviations = np.zeros(lucky.inequalities.shape[1])
        if deviations.size:
            again = _valid(joined([lucky, self._draws(best, max(2, draws // 6))]))
            deviations = again.inequalities.std(axis=0, ddof=min(1, len(again.values) - 1))
            draws = end - self._objective.values
        count = max(n for n in range(1, _MOST_FINALISTS + 1) if n * _halvings(n) <= draws)
        margins = np.outer(np.linspace(*_FINALISTS_MARGINS, count), deviations)
        field = [(point, _NONE) for point in self._history.finalists(self._problem, margins)]

        def standing(entry: tuple[Array, ConstrainedValues]) -> tuple[float, float]:
            if not (count := len(entry[1].values)):
                return math.inf, math.inf
            error = deviations * math.sqrt(1 / count + 1 / last_draws)
            mean = _tightened(_mean(entry[1]), _LEADERS_MARGIN * error)
            return mean.violations[0], mean.values[0]

        while len(field) > 1 and self._time_left() > self._pace() * (len(field) + last_draws):
            each = max(1, (end - self._objective.values) // _halvings(len(field)) // len(field))
            found = self._evaluate(np.tile([point for point, _ in field], (each, 1)))
            field = [
                (point, _valid(joined([earlier, _rows(found, slice(place, None, len(field)))])))
                for place, (point, earlier) in enumerate(field)
            ]
            field = sorted(field, key=standing)[: -(-len(field) // 2)]
        return field[0] if len(field[0][1].values) else (best, lucky)

    def _draws(self, point: Array, count: int) -> ConstrainedValues:
        return self._evaluate(np.tile(point, (count, 1))) if count > 0 else _NONE

    def _evaluate(self, points: Array) -> ConstrainedValues:
        """The first rows even if the time is up, and the others while it is not."""
        problem = self._problem
        evaluate = problem._value_and_constraints
        with problem.measuring_again():
            if self._deadline < math.inf:
                found = joined(problem._evaluate_until(evaluate, points, self._deadline))
            else:
                found = evaluate(points)
        if problem.equality_units:
            found = problem.equality_units.applied(found)
        self._objective.charge_repeats(len(found.values), int(np.isinf(found.violations).sum()))
        return found

    def _left(self) -> float:
        return max(0.0, np.floor(self._budget - self._objective.cost + 1e-9))

    def _allow_for_delay(self) -> None:
        """A busy machine may have taken the time that was kept. Better late than unmeasured."""
        kept = _SHARE_OF_SECONDS * (self._objective.stop.seconds or 0.0)
        self._deadline = max(self._deadline, clock.now() + kept)

    def _time_left(self) -> float:
        return self._deadline - clock.now()

    def _pace(self) -> float:
        """The seconds of an evaluation."""
        return max(1e-9, (clock.now() - self._began) / max(1, self._objective.values))

    def _is_time_short(self) -> bool:
        if not (seconds := self._objective.stop.seconds):
            return False
        pace = self._pace()
        draws = draws_for(seconds / pace) + self._problem.parallel
        return self._time_left() < max(draws * pace, _SHARE_OF_SECONDS * seconds)


class _History:
    """The search's evaluations. When they are too many, the lesser ones are thinned."""

    def __init__(self, dim: int) -> None:
        self._batches: list[list[Array]] = []  # points, values, and any two kinds of constraint
        self._count = 0
        self._most = max(4 * _MOST_FINALISTS, min(_MOST_ROWS, _MOST_NUMBERS // max(1, dim)))
        self.first_sizes: Array | float = 0.0  # of the value and of each constraint

    def __bool__(self) -> bool:
        return bool(self._batches)

    def add(self, points: Array, *found: Array) -> None:
        """At least one row is valid."""
        if not self._batches:
            self.first_sizes = np.abs(np.column_stack(_valid(_as_found(*found)))[0])
        self._batches.append([points.copy(), *[each.copy() for each in found]])
        self._count += len(points)
        if self._count > self._most:
            points, ranked = self._ranked()
            rows = np.r_[: min(len(points), _MOST_FINALISTS), _MOST_FINALISTS : len(points) : 2]
            self._batches = [[each[rows] for each in (points, *ranked[: len(found)])]]
            self._count = len(rows)

    def best(self) -> tuple[Array, ConstrainedValues]:
        points, found = self._ranked()
        return points[0], _rows(found, slice(1))

    def finalists(self, problem: Problem, margins: Array) -> list[Array]:
        """For each row of margins on the inequalities, the best design that is not yet taken."""
        points, found = self._ranked()
        designs: dict[bytes, Array] = {}
        for margin in margins:
            for row in np.lexsort((found.values, _tightened(found, margin).violations)):
                if (design := problem.decode(points[row]).tobytes()) not in designs:
                    designs[design] = points[row]
                    break
            else:
                break
        return list(designs.values())

    def _ranked(self) -> tuple[Array, ConstrainedValues]:
        """The valid rows, best first."""
        points, *columns = map(np.concatenate, zip(*self._batches, strict=True))
        found = _as_found(*columns)
        order = np.lexsort((found.values, violations := found.violations))
        order = order[violations[order] < np.inf]
        return points[order], _rows(found, order)


def _halvings(count: int) -> int:
    return math.ceil(math.log2(count))


def _as_found(values: Array, *constraints: Array) -> ConstrainedValues:
    return ConstrainedValues(values, *(constraints or [np.empty((len(values), 0))] * 2))


def _rows(found: ConstrainedValues, rows: slice | np.ndarray) -> ConstrainedValues:
    return ConstrainedValues(*(each[rows] for each in found))


def _valid(found: ConstrainedValues) -> ConstrainedValues:
    return _rows(found, found.violations < np.inf)


def _mean(found: ConstrainedValues) -> ConstrainedValues:
    """As one row. Taken from the first, it is exact for a column that does not vary."""
    return ConstrainedValues(*(each[:1] + (each - each[:1]).mean(axis=0) for each in found))


def _tightened(found: ConstrainedValues, margins: Array) -> ConstrainedValues:
    return found._replace(inequalities=found.inequalities + margins)


def _differ(first: Array, again: Array, term_sizes: Array | float) -> bool:
    """By more than rounding. A count has few digits, but is no float32."""
    both = np.append(first, again)
    rounding = DOUBLE if (both == both.round()).all() else rounding_of(both)
    error = rounding * np.abs(first) + DOUBLE * term_sizes
    return bool((np.abs(again - first) > _ROUNDING_ERRORS * error).any())


def _measurement(point: Array, fresh: ConstrainedValues, earlier: ConstrainedValues) -> Measurement:
    """The earlier draws chose the point, so they serve only if no fresh one succeeded."""
    count = len((fresh := _valid(fresh)).values)
    mean = _mean(fresh if count else earlier)
    spread = np.std(fresh.values - mean.values, ddof=1) if count > 1 else math.nan
    error = float(spread) / math.sqrt(max(1, count))
    value, violation = float(mean.values[0]), float(mean.violations[0])
    return Measurement(point, value, error, violation, float(earlier.values.mean()))
