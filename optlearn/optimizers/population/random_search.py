"""Random search, the floor that any other method should clear."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.settings import Count
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.population.start import first_population, population_needs


@dataclass(frozen=True)
class RandomSearch:
    """Draws every point uniformly from the box."""

    population: Count = 100

    label: ClassVar = "Random"
    labelled: ClassVar = ()

    @property
    def needs(self) -> Needs:
        return population_needs(lambda dim: 3 * self.population * dim)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        points = first_population(objective, rng, self.population)
        low, high = objective.bounds.T.copy()
        while True:
            objective.value(points)
            objective.end_iteration(population=points)
            points = low + (high - low) * rng.random(points.shape)
