"""The portfolio's search on bits: annealing that learns what each bit does, and repeats nothing."""

import math
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.evaluations import EQUALITY_TOLERANCE, Evaluations, joined
from optlearn.core.objective import Objective
from optlearn.optimizers.bits.moves import Moves

_FIRST_DRAWS = 8
# The share of uphill moves to take. Slight rises count less, so somewhat more are taken.
_FIRST_RATE, _LAST_RATE = 0.06, 0.006
_STEERING, _PENALTY_STEERING = 0.02, 0.03  # changes of a logarithm, for one evaluation
_LEAST_PENALTY, _MOST_PENALTY = 1e-4, 1e8
_DOUBT = 1.5  # in temperatures: how far an effect may drift in one step of the walk
_LEAST_FOR_OTHERS, _WIDE_STEPS = 0.15, 0.2  # shares: of all moves, and of other variables' moves
_MOST_TRIES, _MOST_REMEMBERED = 30, 200_000
_ROUNDING = 1e-12


class _Trial(NamedTuple):
    point: Array
    move: IntArray
    kind: int | None = None  # of a move on bits
    teaches: bool = False


class Annealing:
    """A walk that lasts from one turn to the next. Each turn starts at the best point.

    Its *outputs* are the value and the constraints. A bit's *effect* is the change in them that
    setting it last made, and their sums pick the most promising of several moves. Its *energy* adds
    a penalty to the value, which is steered so that the walk is feasible half of the time.
    """

    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        space, self._rng = objective.space, rng
        assert space.variables
        self._space, self._variables, self._others = space, space.variables, ~space.is_bit
        self._moves, self._met = Moves(np.flatnonzero(space.is_bit), rng), set[int]()
        self._for_others = self._others.any() * max(_LEAST_FOR_OTHERS, self._others.mean())
        self._strides = np.full(space.dim, 0.1)  # of the other variables, in widths
        first = self._first_rows(objective)
        outputs = _outputs(first)
        # From the better half, as a function may answer a bad design with a huge number.
        spreads = np.ptp(outputs[: max(2, len(outputs) // 2)], axis=0)
        spreads = np.where(spreads > 0, spreads, np.ptp(outputs, axis=0))
        spreads[spreads == 0] = 1.0
        self._prices, self._penalty = spreads[0] / spreads[1:], 1.0
        self._point, self._outputs = first.points[0], outputs[0]
        self._effects = np.zeros((space.dim, len(spreads)))
        self._steps, self._measured_at = 0, np.full(space.dim, -1)
        self._temperature = 0.0

    def descend(self, objective: Objective) -> None:
        """Until each bit has had a turn since the last record."""
        self._go_to_best(objective)
        since = self._moves.sweeps
        while self._moves.sweeps < since + 1:
            record = objective.best.value
            if self._step(objective, rate=0.0).kind is not None and objective.best.value < record:
                since = self._moves.sweeps

    def anneal(self, objective: Objective) -> None:
        """For the whole budget."""
        self._go_to_best(objective)
        while True:
            progress = objective.cost / (objective.cost + objective.remaining)
            self._step(objective, _FIRST_RATE * (_LAST_RATE / _FIRST_RATE) ** progress)

    def try_all(self, objective: Objective) -> None:
        """Each design that it has not met, where all variables are bits."""
        dim, size = objective.dim, max(256, objective.parallel)
        for first in range(0, 2**dim, size):
            numbers = np.arange(first, min(first + size, 2**dim))[:, None]
            points = (numbers >> np.arange(dim) & 1).astype(float)
            objective.evaluate(points[[_key(each) not in self._met for each in points]])
            objective.end_iteration()

    def _first_rows(self, objective: Objective) -> Evaluations:
        """Known rows, and draws with few ones to many, until one is valid. The best comes first."""
        space, rng, known = self._space, self._rng, objective.known.points[:_FIRST_DRAWS]
        count = objective.parallel * math.ceil(_FIRST_DRAWS / objective.parallel)
        densities = (np.arange(count) + 0.5) / count
        while True:
            draws = space.uniform_points(rng, count)
            draws[:, space.is_bit] = rng.random((count, space.is_bit.sum())) < densities[:, None]
            found = [
                objective.evaluate(np.array(rows))
                for points in (known, draws)
                if (rows := [each for each in self._variables.snap(points) if self._is_new(each)])
            ]
            objective.end_iteration()
            if found and len((valid := joined(found).ranked()).values):
                return valid
            self._met.clear()
            # Perhaps only designs with very few ones, or very many, are valid.
            densities = 0.5 * space.dim ** -rng.random(count)
            known, densities[::2] = known[:0], 1 - densities[::2]

    def _go_to_best(self, objective: Objective) -> None:
        best = self._variables.snap(objective.best.point)
        if (best != self._point).any() and (found := objective.evaluate(best)).values[0] < math.inf:
            self._point, self._outputs = best, _outputs(found)[0]

    def _step(self, objective: Objective, rate: float) -> _Trial:
        """One batch. It takes the lowest trial, by Metropolis's rule."""
        temperature = self._temperature * (rate > 0)
        trials = [self._propose(temperature) for _ in range(objective.parallel)]
        found = objective.evaluate([each.point for each in trials])
        outputs, energy = _outputs(found), float(self._energies(self._outputs))
        rises = [
            self._learn(trial, row, energy, rate) if value < math.inf else math.inf
            for trial, row, value in zip(trials, outputs, found.values.tolist(), strict=True)
        ]
        lowest = rises.index(min(rises))
        if rises[lowest] <= temperature * self._rng.standard_exponential():
            self._point, self._outputs = trials[lowest].point, outputs[lowest]
            self._steps += 1
        if len(self._prices):
            change = _PENALTY_STEERING * (1 if self._outputs[1:].max() > 0 else -1)
            self._penalty = min(
                max(self._penalty * math.exp(change), _LEAST_PENALTY), _MOST_PENALTY
            )
        objective.end_iteration()
        return trials[lowest]

    def _propose(self, temperature: float) -> _Trial:
        """A design that it has not met, unless it fails to find one."""
        for _ in range(_MOST_TRIES):
            is_another = self._for_others and self._rng.random() < self._for_others
            if is_another and self._is_new((trial := self._move_another()).point):
                return trial
            kind, moves = self._moves.draw(self._point)
            if is_screened := len(moves) > 1:
                ages = (self._steps - self._measured_at[moves]).sum(axis=1)
                hopes = self._energies(self._expected(moves)) - _DOUBT * temperature * ages**0.5
                moves = moves[hopes.argsort(kind="stable")]
            for move in moves:
                point = self._point.copy()
                point[move] = 1 - point[move]
                if self._is_new(point):
                    return _Trial(point, move, kind, is_screened or len(move) == 1)
        point = self._variables.snap(self._space.draw_start(self._rng))
        self._is_new(point)
        return _Trial(point, np.empty(0, int))

    def _move_another(self) -> _Trial:
        """One variable that is no bit."""
        rng, variables, point = self._rng, self._variables, self._point.copy()
        at = rng.choice(np.flatnonzero(self._others))
        low, high = self._space.bounds[at]
        if variables.is_choice[at] or rng.random() < _WIDE_STEPS:
            point[at] = rng.uniform(low, high)
            return _Trial(variables.snap(point), np.empty(0, int))
        step = (high - low) * self._strides[at] * rng.standard_normal()
        least = variables.least_steps(point)[at] if variables.is_discrete[at] else 0.0
        point[at] = min(max(point[at] + math.copysign(max(abs(step), least), step), low), high)
        return _Trial(variables.snap(point), np.array([at]))

    def _learn(self, trial: _Trial, outputs: Array, energy: float, rate: float) -> float:
        """Returns the rise in energy."""
        rise, move = float(self._energies(outputs)) - energy, trial.move
        rise *= abs(rise) > _ROUNDING * abs(energy)
        if trial.kind is None:
            self._strides[move] = (self._strides[move] * (2 if rise < 0 else 0.8)).clip(1e-6, 0.5)
            return rise
        if trial.teaches:  # its bits share the error of prediction
            signs, effects = 1 - 2 * self._point[move], self._effects[move]
            error = (outputs - self._outputs - signs @ effects) / len(move)
            self._effects[move] = effects + signs[:, None] * error
            if len(move) == 1:
                self._measured_at[move] = self._steps
        if rise < 0:
            self._moves.reward(trial.kind)
        elif rise > 0 and not (rate and self._temperature):  # the least, as some are huge fines
            self._temperature = min(self._temperature or rise, rise)
        elif rise > 0:
            excess = min(math.exp(-rise / self._temperature) / rate, 10.0)
            self._temperature *= math.exp(_STEERING * (1 - excess))
        return rise

    def _expected(self, moves: IntArray) -> Array:
        signs = 1 - 2 * self._point[moves]
        return self._outputs + (signs[:, None] @ self._effects[moves])[:, 0]

    def _energies(self, outputs: Array) -> Array:
        if not len(self._prices):
            return outputs[..., 0]
        return outputs[..., 0] + self._penalty * (np.maximum(outputs[..., 1:], 0) @ self._prices)

    def _is_new(self, point: Array) -> bool:
        """And it is met from now on."""
        if (key := _key(point)) in self._met:
            return False
        if len(self._met) >= _MOST_REMEMBERED:
            self._met.clear()
        self._met.add(key)
        return True


def _key(point: Array) -> int:
    return hash(point.tobytes())


def _outputs(found: Evaluations) -> Array:
    """The value, and then what must not be above 0. An equality is two of those."""
    _, values, g, h, *_ = found
    sides = [h - EQUALITY_TOLERANCE, -h - EQUALITY_TOLERANCE] if h.size else []
    return np.concatenate([values[:, None], *[g] * bool(g.size), *sides], axis=1)
