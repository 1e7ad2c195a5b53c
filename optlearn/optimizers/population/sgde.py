"""SGDE (Rakhshani, Idoumghar, Lepagnot and Brevilliers 2019), rebuilt from an outline of it."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.core.objective import Objective
from optlearn.machine.jit import REORDER, jit
from optlearn.optimizers.population.base import PopulationMethod, first_population, search_walls
from optlearn.optimizers.population.gaussian import VALUE_NOISE, Gaussian, state_size, usual_size
from optlearn.optimizers.population.sgde_genes import DONORS, FIRST_RANDOM_DONOR, GenePool
from optlearn.optimizers.radial import fit_cubic

_WINDOW = 96  # points that the surrogate passes through
_ELITE = 0.2  # the top part of the population
_BREEDING_PERIOD = 3  # generations
_MOST_GROWTH = 4  # of the population, by restarts
_PATIENCE = 100  # generations without progress before a restart
_PROGRESS = 1e-3  # the least gain that counts, as a part of the median's lag behind the best
_LONGEST_PAUSE = 16  # generations between two of CMA-ES
_CMA_PATIENCE = 10  # its generations without a new best before it is moved to the best
_CMA_STEP = 0.5  # its first step, as a part of the elite's spread
_DONORS = len(DONORS)
_COIN_SIDES = 2**16

_RIDGE = 1e-6  # just enough to let points coincide


@dataclass(frozen=True)
class SGDE(PopulationMethod):
    """A reconstruction of SGDE: differential evolution for small budgets, in which a surrogate
    picks among trials from evolving configurations, with help from CMA-ES.

    `trials` are built for each parent, and one of them is evaluated.
    """

    population: Annotated[int, Field(ge=5)] = 24
    trials: Annotated[int, Field(ge=1, le=32)] = 8

    label = "SGDE"
    revision: ClassVar[int] = 3

    def _state_size(self, dim: int) -> int:
        trials = _MOST_GROWTH * self.population * self.trials
        return state_size(usual_size(dim), dim) + trials * (3 * dim + _WINDOW)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        points = first_population(objective, rng, self.population)
        while True:
            _Search(objective, rng, points, self).converge()
            size = min(2 * len(points), _MOST_GROWTH * self.population)
            points = objective.space.uniform_points(rng, size)


class _Search:
    """One population, from its start until it stalls."""

    def __init__(
        self, objective: Objective, rng: np.random.Generator, points: Array, settings: SGDE
    ) -> None:
        self._objective, self._rng = objective, rng
        self.points, self._values = points, objective.value(points)
        self._pool = GenePool(settings.trials, rng)
        self._surrogate = Surrogate(_WINDOW, np.ptp(objective.bounds, axis=1))
        self._surrogate.remember(self.points, self._values)
        self._walls = search_walls(objective)
        self._assistant = _Assistant(objective, rng)

    def converge(self) -> None:
        generation = last_progress = next_help = 0
        record = math.inf
        while generation - last_progress < _PATIENCE:
            generation += 1
            self._evolve()
            if generation % _BREEDING_PERIOD == 0:
                self._pool.breed()
            if generation >= next_help:
                self._assist()
                next_help = generation + self._assistant.pause
            self._objective.end_iteration(population=self.points)
            ordered = np.sort(self._values)
            best, median = float(ordered[0]), float(ordered[len(ordered) // 2])
            if median - best <= VALUE_NOISE * abs(best):
                return
            if record - best > _PROGRESS * (median - best):
                record, last_progress = best, generation

    def _evolve(self) -> None:
        """Each parent meets the one of its trials that the surrogate likes best."""
        candidates = self._candidates()
        size, count, dim = candidates.shape
        scores = self._surrogate.predict_ranks(candidates.reshape(-1, dim))
        chosen = scores.reshape(size, count).argmin(axis=1)
        trials = candidates[np.arange(size), chosen]
        values = self._objective.value(trials)
        self._surrogate.remember(trials, values)
        better = np.flatnonzero(values < self._values)
        self._pool.reward(chosen[better], self._values[better] - values[better])
        self.points[better], self._values[better] = trials[better], values[better]

    def _candidates(self) -> Array:
        rng, pool, (size, dim) = self._rng, self._pool, self.points.shape
        candidates = np.empty((size, len(pool.rates), dim))
        words = rng.bit_generator.random_raw((size, len(pool.rates), dim // 4 + 1))
        build_trials(
            candidates,
            self.points,
            self._elite(),
            rng.permutation(size),
            pool.weights,
            pool.rates,
            words.view(np.uint16),
            self._walls,
        )
        return candidates

    def _assist(self) -> None:
        elite = self._elite()
        best = elite[0]
        points, values = self._assistant.advance(self.points[elite], self._values[best])
        self._surrogate.remember(points, values)
        if values.min() < self._values[best]:
            self.points[best], self._values[best] = points[values.argmin()], values.min()

    def _elite(self) -> IntArray:
        return self._values.argsort(kind="stable")[: max(2, round(_ELITE * len(self._values)))]


class _Assistant:
    """CMA-ES about the best point. It pauses for twice as long each time it fails to beat it."""

    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._gaussian: Gaussian | None = None
        self._misses = 0
        self.pause = 1

    def advance(self, elite: Array, best_value: float) -> tuple[Array, Array]:
        """One generation's points and values. The best point comes first in `elite`."""
        objective = self._objective
        if not self._gaussian or self._misses >= _CMA_PATIENCE or self._gaussian.has_ended:
            spread = math.sqrt((elite / np.ptp(objective.bounds, axis=1)).var(axis=0).mean())
            sigma, size = min(max(_CMA_STEP * spread, 1e-15), 1.0), usual_size(objective.dim)
            self._gaussian, self._misses = Gaussian(objective, self._rng, elite[0], sigma, size), 0
        points, values = self._gaussian.advance()
        if values.min() < best_value:
            self._misses, self.pause = 0, 1
        else:
            self._misses, self.pause = self._misses + 1, min(2 * self.pause, _LONGEST_PAUSE)
        return points, values


@jit(fastmath=REORDER)
def build_trials(
    trials: Array,
    points: Array,
    elite: IntArray,
    circle: IntArray,
    weights: Array,
    rates: Array,
    coins: NDArray[np.uint16],
    walls: Array,
) -> None:
    """Fill trials[parent, configuration]: mutation, binomial crossover, repair.

    A parent's random donors follow it in `circle`, a permutation, so they all differ. A trial has
    a coin for each coordinate and a last one that picks the coordinate it always takes.
    """
    size, count, dim = trials.shape
    donors = np.empty((_DONORS, dim))
    for place in range(size):
        parent = circle[place]
        for donor in range(_DONORS):
            if donor == 0:
                member = parent
            elif donor < FIRST_RANDOM_DONOR:
                member = elite[0 if donor == 1 else place % len(elite)]
            else:
                member = circle[(place + 1 + donor - FIRST_RANDOM_DONOR) % size]
            for j in range(dim):
                donors[donor, j] = points[member, j]
        for k in range(count):
            threshold, forced = rates[k] * _COIN_SIDES, coins[parent, k, dim] % dim
            for j in range(dim):
                own, mutant = donors[0, j], 0.0
                for donor in range(_DONORS):
                    mutant += weights[k, donor] * donors[donor, j]
                wall = min(max(mutant, walls[0, j]), walls[1, j])
                mutant = mutant if wall == mutant else 0.5 * (own + wall)
                crossed = (coins[parent, k, j] < threshold) | (j == forced)
                trials[parent, k, j] = mutant if crossed else own


class Surrogate:
    """A cubic radial basis function through the most recent points.

    It models the ranks of the values, so that 1e30 and infinity do not flatten all else.
    Distances are measured in the `widths` of the box.
    """

    def __init__(self, window: int, widths: Array) -> None:
        self._points, self._values = np.empty((window, len(widths))), np.empty(window)
        self._widths, self._seen = widths, 0

    def remember(self, points: Array, values: Array) -> None:
        window = len(self._values)
        points, values = points[-window:], values[-window:]
        slots = np.arange(self._seen, self._seen + len(values)) % window
        self._points[slots], self._values[slots] = points, values
        self._seen += len(values)

    def predict_ranks(self, candidates: Array) -> Array:
        values = self._values[: self._seen]
        ranks = np.sort(values).searchsorted(values).astype(float)
        points = self._points[: self._seen]
        centre = points.sum(axis=0) / len(points)
        points = (points - centre) / self._widths
        radius = math.sqrt(np.vdot(points, points) / len(points)) or 1.0
        predict = fit_cubic(points / radius, ranks, _RIDGE)
        return predict((candidates - centre) / (radius * self._widths))
