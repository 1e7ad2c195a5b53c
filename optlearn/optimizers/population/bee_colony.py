"""The artificial bee colony with internal feedback (Li, Li and Gong 2014)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.core.objective import Objective
from optlearn.optimizers.population.base import PopulationMethod, first_population, search_walls


@dataclass(frozen=True)
class IFABC(PopulationMethod):
    """IF-ABC: a bee colony in which a point's run of failures sets how it is moved."""

    population: Annotated[int, Field(ge=2)] = 20

    label = "IF-ABC"

    def _state_size(self, dim: int) -> int:
        return 8 * self.population * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        colony = _Colony(objective, rng, first_population(objective, rng, self.population))
        while True:
            colony.cycle()
            objective.end_iteration(population=colony.points)


class _Colony:
    """Each phase moves all points at once, so that it is one batch."""

    def __init__(self, objective: Objective, rng: np.random.Generator, points: Array) -> None:
        self._objective, self._rng = objective, rng
        self.points, self._values = points, objective.value(points)
        self._members = np.arange(len(points))
        self._counters = np.ones(len(points), dtype=np.int64)  # the paper's T
        self._low, self._high = search_walls(objective)

    def cycle(self) -> None:
        helped = self._keep_better(self._employed_trials())
        helped |= self._keep_better(self._onlooker_trials())
        self._counters += ~helped
        exhausted = np.flatnonzero(self._counters > self._objective.dim)
        if len(exhausted):
            scouts = self._objective.space.uniform_points(self._rng, len(exhausted))
            self.points[exhausted], self._values[exhausted] = scouts, self._objective.value(scouts)
            self._counters[exhausted] = 1

    def _employed_trials(self) -> Array:
        """T coordinates change. Steps go both ways; the paper prints a factor on [0, 1]."""
        points, rng = self.points, self._rng
        chosen = rng.random(points.shape).argsort(axis=1) < self._counters[:, None]
        factors = rng.uniform(-1, 1, points.shape) * chosen
        return points + factors * (points[self._partners()] - points)

    def _onlooker_trials(self) -> Array:
        """One coordinate changes, by a step that shrinks to a tenth as T grows to D."""
        points, rng, (size, dim) = self.points, self._rng, self.points.shape
        axes = rng.integers(dim, size=size)
        factors = rng.uniform(-1, 1, size) * 0.1 ** ((self._counters - 1) / max(dim - 1, 1))
        own = points[self._members, axes]
        trials = points.copy()
        trials[self._members, axes] = own + factors * (points[self._partners(), axes] - own)
        return trials

    def _partners(self) -> IntArray:
        size = len(self._members)
        return (self._members + self._rng.integers(1, size, size)) % size

    def _keep_better(self, trials: Array) -> np.ndarray:
        trials = np.minimum(np.maximum(trials, self._low), self._high)
        values = self._objective.value(trials)
        better = values < self._values
        self.points[better], self._values[better] = trials[better], values[better]
        self._counters[better] = 1
        return better
