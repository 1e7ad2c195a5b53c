"""Random search, the floor that any other method should clear."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.settings import Count
from optlearn.optimizers.population.start import first_population


@dataclass(frozen=True)
class RandomSearch:
    """Draws every point uniformly from the box."""

    population: Count = 100

    label: ClassVar = "Random"
    labelled: ClassVar = ()

    def minimize(
        self, objective: Objective, rng: np.random.Generator, starts: Array | None = None
    ) -> None:
        points = first_population(objective, rng, self.population, starts)
        low, high = objective.bounds.T.copy()
        while True:
            objective.value(points)
            objective.end_iteration()
            points = low + (high - low) * rng.random(points.shape)
