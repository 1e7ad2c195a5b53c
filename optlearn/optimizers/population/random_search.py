"""Random search, the floor that any other method should clear."""

from dataclasses import dataclass, replace

import numpy as np

from optlearn.base.settings import Count
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.population.base import PopulationMethod, first_population


@dataclass(frozen=True)
class RandomSearch(PopulationMethod):
    """Draws every point uniformly from the box."""

    population: Count = 100

    label = "Random"

    def _state_size(self, dim: int) -> int:
        return 3 * self.population * dim

    @property
    def needs(self) -> Needs:
        return replace(super().needs, several_objectives=True)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        points = first_population(objective, rng, self.population)
        low, high = objective.bounds.T.copy()
        while True:
            objective.value(points)
            objective.end_iteration(population=points)
            points = low + (high - low) * rng.random(points.shape)
