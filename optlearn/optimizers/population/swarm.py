"""Particle swarm optimization (Kennedy and Eberhart 1995)."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import NonNegative, Positive
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.population.base import PopulationMethod, first_population, search_walls


@dataclass(frozen=True)
class ParticleSwarm(PopulationMethod):
    """Particles are drawn to their own best point and their neighbours'.

    The default weights are those of Clerc and Kennedy's constriction. With `final_inertia`, the
    inertia moves linearly to it over the budget. `max_speed` is in widths of the box.
    """

    population: Annotated[int, Field(ge=2)] = 40
    inertia: NonNegative = 0.7298
    final_inertia: NonNegative | None = None
    cognitive: NonNegative = 1.49618
    social: NonNegative = 1.49618
    topology: Literal["global", "ring"] = "global"
    max_speed: Positive = 0.5

    label = "PSO"

    @property
    def needs(self) -> Needs:
        return replace(super().needs, budget=self.final_inertia is not None)

    def _state_size(self, dim: int) -> int:
        return 8 * self.population * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        walls, budget = search_walls(objective), objective.remaining
        fastest = self.max_speed * np.ptp(objective.bounds, axis=1)
        points = first_population(objective, rng, self.population)
        velocities = (objective.space.uniform_points(rng, self.population) - points) / 2
        bests, best_values = points.copy(), objective.value(points)
        while True:
            own, shared = rng.random((2, *points.shape))
            velocities *= self._inertia(objective.remaining / budget)
            velocities += self.cognitive * own * (bests - points)
            velocities += self.social * shared * (bests[self._leaders(best_values)] - points)
            velocities = np.minimum(np.maximum(velocities, -fastest), fastest)
            wanted = points + velocities
            points = np.minimum(np.maximum(wanted, walls[0]), walls[1])
            # It rebounds at half the speed. If it stopped, a swarm could stick to the wall.
            velocities[points != wanted] *= -0.5
            values = objective.value(points)
            better = values < best_values
            bests[better], best_values[better] = points[better], values[better]
            objective.end_iteration(population=points)

    def _inertia(self, part_left: float) -> float:
        if self.final_inertia is None:
            return self.inertia
        return self.final_inertia + (self.inertia - self.final_inertia) * part_left

    def _leaders(self, values: Array) -> IntArray:
        """The best neighbour of each particle, itself included."""
        if self.topology == "global":
            return values.argmin(axis=0, keepdims=True)
        size = len(values)
        neighbours = (np.arange(size) + np.array([[0], [-1], [1]])) % size
        return neighbours[values[neighbours].argmin(axis=0), np.arange(size)]
