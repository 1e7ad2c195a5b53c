"""Where values do not repeat, the lowest one is luck. The run then ends by measuring again.

The search's best designs race, and the winner is drawn afresh. Its value is the mean of those last
draws alone, so no choice has biased it. Every call is charged to the run's limits.
"""

import math

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.core.account import Account
from optlearn.core.best import Best, Result
from optlearn.core.differences import DOUBLE, rounding_of
from optlearn.core.evaluations import NO_COLUMNS, Evaluations, Standing, joined, ranking
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.core.stop import EndOfRun

REVISION = 1  # it is in the key of each run that `may_be_noisy`

FEWEST_DRAWS = 3
_USUAL_DRAWS = 10  # the fewest, where no limit is near
_SHARE_OF_SECONDS = 0.05  # at least, as the time of a call varies
_TRIES = 3  # of a repeat that fails
_ROUNDING_ERRORS = 100
_MOST_FINALISTS = 32
_MOST_ROWS, _MOST_NUMBERS = 20_000, 2_000_000  # that the history holds
# How far inside noisy inequalities a design must seem to lie: the safest finalist in standard
# deviations, and a leader of the race in standard errors.
WIDEST_MARGIN, _LEADERS_MARGIN = 4.0, 1.0

_NONE = Evaluations(NO_COLUMNS, np.empty(0))


def may_be_noisy(problem: Problem) -> bool:
    return problem.noisy or not problem.is_pure


def draws_for(evaluations: float) -> int:
    """How many of a run's evaluations measure again: a fifth of 200, and a tenth of 900."""
    return max(FEWEST_DRAWS, int(min(evaluations / 5, 3 * math.sqrt(evaluations))))


class Remeasured(Best):
    """The best of a run whose values may not repeat.

    Undeclared noise shows in one repeat, which is made while there is room to act.
    """

    def __init__(self, problem: Problem, account: Account, start: Array) -> None:
        super().__init__(problem, account, start)
        self._history = _History(problem.dim)
        self._is_noisy = True if problem.noisy else None  # None until it is known
        self._repeat: Evaluations | None = None  # the one that showed noise
        self._known = _NONE
        self._began, self._deadline = clock.now(), account.deadline
        self._budget, self._kept_back = math.inf, 0
        if budget := account.budget:
            self._budget, self._kept_back = budget, min(draws_for(budget), budget // 2)
            # An optimizer plans by the budget, so it is shown only what it can spend.
            account.budget -= self._kept_back if problem.noisy else min(1, budget - 1)

    def see(self, found: Evaluations) -> None:
        super().see(found)
        if self._is_noisy is not False:
            self._history.add(found)

    def know(self, ranked: Evaluations) -> None:
        """They stay out of the history until there is noise, so none is repeated to look for it."""
        super().know(ranked)
        self._known = ranked

    def admit(self, rows: int, gradient: bool) -> int:
        account = self._account
        if self._is_noisy is False:
            return account.reserve(rows, gradient)  # a share knows nothing of failed repeats
        if (units := self._problem.equality_units) and units.is_measuring:
            return rows  # its probes must be one batch
        price = account.row_cost if gradient else 1
        room = (self._budget - self._kept_back - account.cost) / price + 1e-9
        # Splitting a batch would leave parallel calls idle, so a small one waits for the repeat.
        is_due = room < 1 or (self._is_noisy is None and room < rows <= self._kept_back)
        if self.value < math.inf and (is_due or self._is_time_short()):
            if self._has_noise():
                raise EndOfRun("budget" if is_due else "seconds", account)
            return account.reserve(rows, gradient)
        if self._deadline < math.inf:
            rows = min(rows, self._problem.rows_at_once or rows)
        return int(min(rows, max(1, room)))

    def goal_met(self) -> str | None:
        """Under noise, one lucky draw would meet it."""
        return goal if (goal := super().goal_met()) and not self._has_noise() else None

    def result(self, reason: str, must_keep_point: bool) -> Result:
        if reason == "interrupted":  # nobody wants to wait for more calls
            return self._unmeasured_result(reason, must_keep_point)
        # With one call nothing was chosen, and a second would double the time.
        is_late = self._is_noisy is None and self._account.values == 1 and self._time_left() < 0
        if is_late or not self._has_noise():
            return super().result(reason, must_keep_point)
        # With nothing left to draw, a known row's own value would be reported.
        if len(self._known.values) and (self._left() or not self._history):
            self._history.add(self._known)
        is_capped = reason == "budget" and self._budget < math.inf
        wanted = math.inf if is_capped else max(draws_for(self._account.cost), _USUAL_DRAWS)
        self._allow_for_delay()
        draws = int(min(wanted, self._left(), max(1, self._time_left() / self._pace())))
        return self._measured_result(draws, reason, must_keep_point)

    def _unmeasured_result(self, reason: str, must_keep_point: bool) -> Result:
        lucky = super().result(reason, must_keep_point)
        unknown_error = {"best_se": math.nan} if self._is_noisy else {}
        return lucky._replace(notes=lucky.notes | unknown_error)

    def _measured_result(self, draws: int, reason: str, must_keep_point: bool) -> Result:
        """With the measured design in place of the luckiest. The trace never passes its value."""
        fresh, earlier = self._measure(draws, must_keep_point)
        count, problem = len((fresh := fresh.valid()).values), self._problem
        # The earlier draws chose the point, so they serve only if no fresh one succeeded.
        violation, value = standing = _standing(mean := (fresh if count else earlier).mean())
        spread = np.std(fresh.values - mean.values, ddof=1) if count > 1 else math.nan
        # A report chooses among runs by `race_mean`, so that the choice does not bias `best`.
        race_mean = float(earlier.values.mean()) * (-1 if problem.maximize else 1)
        notes = {"best_se": float(spread) / math.sqrt(max(1, count)), "race_mean": race_mean}
        if not violation and self._is_within(value, self._resolution):
            notes["solved_at"] = self._account.cost
        trace = super().result(reason, must_keep_point).trace
        trace[-1, 1] = -math.inf
        trace[:, 1] = np.maximum(trace[:, 1], math.inf if violation else value)
        return Result(earlier.points[0], standing, trace, None, notes)

    def _has_noise(self) -> bool:
        """The first time that it is not known, the best point is evaluated again."""
        if self._is_noisy is None:
            if self._account.budget:
                self._account.budget = int(self._budget)
            self._is_noisy = bool(self._history) and self._has_changed()
        return self._is_noisy

    def _has_changed(self) -> bool:
        """A repeat that keeps failing is a change too."""
        first = self._history.best()
        if not self._left():
            return False
        for _ in range(int(min(_TRIES, self._left()))):
            if len((again := self._draws(first, 1).valid()).values):
                self._repeat = again
                # A row may be rounded differently in a batch, by the size of terms that cancel.
                terms = self._history.first_sizes if self._problem.rows_at_once is None else 0.0
                return _differ(first.outputs, again.outputs, terms)
        return True

    def _measure(self, draws: int, keeps_point: bool) -> tuple[Evaluations, Evaluations]:
        """Fresh draws of the point to report, and the draws that chose it."""
        account, lucky = self._account, self._history.best()
        if draws >= 2 * FEWEST_DRAWS and not keeps_point:
            before = account.values
            lucky = self._recommended() or self._race(draws * 3 // 5, draws * 2 // 5)
            draws -= account.values - before
            self._allow_for_delay()
        elif self._repeat and np.array_equal(self._repeat.points, lucky.points):
            return joined([self._repeat, self._draws(lucky, draws)]), lucky
        return self._draws(lucky, draws), lucky

    def _recommended(self) -> Evaluations | None:
        """One draw of it, unless that fails."""
        if self.recommended is None:
            return None
        found = self._evaluate(self.recommended[None]).valid()
        return found if len(found.values) else None

    def _race(self, draws: int, last_draws: int) -> Evaluations:
        """Successive halving: the draws of the winner."""
        end, lucky = self._account.values + draws, self._history.best()
        deviations = self._deviations(max(2, draws // 6))
        draws = end - self._account.values
        count = max(n for n in range(1, _MOST_FINALISTS + 1) if n * _halvings(n) <= draws)
        margins = np.outer(np.linspace(0, WIDEST_MARGIN, count), deviations)
        field = [(point, _NONE) for point in self._history.finalists(self._problem.space, margins)]

        def standing(entry: tuple[Array, Evaluations]) -> Standing:
            if not (count := len(entry[1].values)):
                return Standing()
            error = deviations * math.sqrt(1 / count + 1 / last_draws)
            return _standing(tightened(entry[1].mean(), _LEADERS_MARGIN * error))

        while len(field) > 1 and self._time_left() > self._pace() * (len(field) + last_draws):
            each = max(1, (end - self._account.values) // _halvings(len(field)) // len(field))
            found = self._evaluate(np.tile([point for point, _ in field], (each, 1)))
            field = [
                (point, joined([earlier, found.rows(slice(place, None, len(field)))]).valid())
                for place, (point, earlier) in enumerate(field)
            ]
            field = sorted(field, key=standing)[: -(-len(field) // 2)]
        return field[0][1] if len(field[0][1].values) else lucky

    def _deviations(self, draws: int) -> Array:
        """Of each inequality. Nothing is drawn if there is none."""
        lucky = self._history.best()
        if not lucky.inequalities.size:
            return np.zeros(0)
        again = joined([lucky, self._draws(lucky, draws)]).valid()
        return np.ptp(again.inequalities, axis=0) / math.sqrt(len(again.values))

    def _draws(self, of: Evaluations, count: int) -> Evaluations:
        return self._evaluate(np.tile(of.points[0], (count, 1))) if count > 0 else _NONE

    def _evaluate(self, points: Array) -> Evaluations:
        """The first rows even if the time is up, and the others while it is not."""
        problem = self._problem
        with problem.measuring_again():
            if self._deadline < math.inf:
                found = problem.evaluate_until(self._deadline, points)
            else:
                found = problem.evaluate(points)
        if problem.equality_units:
            found = problem.equality_units.applied(found)
        self._account.count_invalid(int(np.isinf(found.violations).sum()))
        self._account.charge(len(found.values))
        return found

    def _left(self) -> float:
        return max(0.0, np.floor(self._budget - self._account.cost + 1e-9))

    def _allow_for_delay(self) -> None:
        """A busy machine may have taken the time that was kept. Better late than unmeasured."""
        kept = _SHARE_OF_SECONDS * (self._account.stop.seconds or 0.0)
        self._deadline = max(self._deadline, clock.now() + kept)

    def _time_left(self) -> float:
        return self._deadline - clock.now()

    def _pace(self) -> float:
        """The seconds of an evaluation."""
        return max(1e-9, (clock.now() - self._began) / max(1, self._account.values))

    def _is_time_short(self) -> bool:
        if not (seconds := self._account.stop.seconds):
            return False
        pace = self._pace()
        draws = draws_for(seconds / pace) + self._problem.parallel
        return self._time_left() < max(draws * pace, _SHARE_OF_SECONDS * seconds)


class _History:
    """The search's evaluations. When they are too many, the lesser ones are thinned."""

    def __init__(self, dim: int) -> None:
        self._batches: list[Evaluations] = []
        self._count = 0
        self._most = max(4 * _MOST_FINALISTS, min(_MOST_ROWS, _MOST_NUMBERS // max(1, dim)))
        self.first_sizes: Array | float = 0.0  # of the value and of each constraint

    def __bool__(self) -> bool:
        return bool(self._batches)

    def add(self, found: Evaluations) -> None:
        """It stays empty until a row is valid."""
        if not self._batches:
            if not len((valid := found.valid()).values):
                return
            self.first_sizes = np.abs(valid.outputs[0])
        # Copies, as the optimizer may write to what it has been given.
        points, values, g, h, _, _, vectors = found
        g, h, vectors = [each.copy() if each.size else each for each in (g, h, vectors)]
        self._batches.append(Evaluations(points.copy(), values.copy(), g, h, vectors=vectors))
        self._count += len(values)
        if self._count > self._most:
            count = len((ranked := self.ranked()).values)
            rows = np.r_[: min(count, _MOST_FINALISTS), _MOST_FINALISTS:count:2]
            self._batches, self._count = [ranked.rows(rows)], len(rows)

    def ranked(self) -> Evaluations:
        return joined(self._batches).ranked()

    def best(self) -> Evaluations:
        return self.ranked().rows(slice(1))

    def finalists(self, space: Space, margins: Array) -> list[Array]:
        """For each row of margins on the inequalities, the best design that is not yet taken."""
        found = self.ranked()
        designs: dict[bytes, Array] = {}
        for margin in margins:
            for point in found.points[ranking(found.values, tightened(found, margin).violations)]:
                if (design := space.decode(point).tobytes()) not in designs:
                    designs[design] = point
                    break
            else:
                break
        return list(designs.values())


def _halvings(count: int) -> int:
    return math.ceil(math.log2(count))


def _standing(row: Evaluations) -> Standing:
    return Standing(float(row.violations[0]), float(row.values[0]))


def tightened(found: Evaluations, margins: Array) -> Evaluations:
    return found._replace(inequalities=found.inequalities + margins)


def _differ(first: Array, again: Array, term_sizes: Array | float) -> bool:
    """By more than rounding. A count has few digits, but is no float32."""
    both = np.append(first, again)
    rounding = DOUBLE if (both == both.round()).all() else rounding_of(both)
    error = rounding * np.abs(first) + DOUBLE * term_sizes
    return bool((np.abs(again - first) > _ROUNDING_ERRORS * error).any())
