"""Plain differential evolution (Storn and Price 1997)."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.base.settings import Positive, Probability
from optlearn.core.objective import Objective
from optlearn.optimizers.population.base import PopulationMethod, first_population, search_walls

_LEAST_SIZE = 6  # a parent and the five others of rand/2


@dataclass(frozen=True)
class DifferentialEvolution(PopulationMethod):
    """Plain differential evolution with a fixed F and CR. By default it is DE/rand/1/bin."""

    population: Annotated[int, Field(ge=_LEAST_SIZE)] | None = None
    population_per_dim: Positive = 10.0
    f: Annotated[float, Field(gt=0, le=2)] = 0.5
    cr: Probability = 0.9
    mutation: Literal["rand1", "rand2", "best1", "best2", "current_to_best1"] = "rand1"
    crossover: Literal["binomial", "exponential"] = "binomial"

    label = "DE"

    def _state_size(self, dim: int) -> int:
        return 8 * self.size(dim) * dim

    def size(self, dim: int) -> int:
        return self.population or max(_LEAST_SIZE, round(self.population_per_dim * dim))

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        points = first_population(objective, rng, self.size(objective.dim))
        values, walls = objective.value(points), search_walls(objective)
        while True:
            trials = halfway_inside(self.trials(points, int(values.argmin()), rng), points, walls)
            trial_values = objective.value(trials)
            kept = trial_values <= values
            points[kept], values[kept] = trials[kept], trial_values[kept]
            objective.end_iteration(population=points)

    def trials(self, points: Array, best: int, rng: np.random.Generator) -> Array:
        """A trial for each point, which may lie outside the box."""
        differences, is_random = int(self.mutation[-1]), self.mutation.startswith("rand")
        others = list(distinct_others(len(points), 2 * differences + is_random, rng))
        if is_random:
            mutants = points[others.pop()]
        elif self.mutation.startswith("best"):
            mutants = points[best]
        else:
            mutants = points + self.f * (points[best] - points)
        while others:
            mutants = mutants + self.f * (points[others.pop()] - points[others.pop()])
        return np.where(self._taken(len(points), points.shape[1], rng), mutants, points)

    def _taken(self, size: int, dim: int, rng: np.random.Generator) -> Mask:
        """The coordinates that come from the mutant: always at least one."""
        taken, forced = rng.random((size, dim)) < self.cr, rng.integers(dim, size=size)
        if self.crossover == "binomial":
            taken[np.arange(size), forced] = True
            return taken
        lengths = 1 + taken[:, 1:].cumprod(axis=1).sum(axis=1)
        return (np.arange(dim) - forced[:, None]) % dim < lengths[:, None]


def distinct_others(size: int, count: int, rng: np.random.Generator) -> IntArray:
    """(count, size) indices. Those of a column differ from each other and from its own index."""
    chosen = np.arange(size)[None]
    for drawn in range(1, count + 1):
        index = rng.integers(size - drawn, size=size)
        for excluded in np.sort(chosen, axis=0):
            index += index >= excluded
        chosen = np.vstack([chosen, index])
    return chosen[1:]


def halfway_inside(trials: Array, parents: Array, walls: Array) -> Array:
    """A coordinate past a wall goes to the midpoint of that wall and its parent's."""
    nearest = trials.clip(*walls)
    return np.where(nearest == trials, trials, (nearest + parents) / 2)
