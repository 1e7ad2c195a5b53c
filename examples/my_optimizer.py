"""Your own optimizer: differential evolution, DE/rand/1/bin (Storn and Price 1997)."""

from dataclasses import dataclass

import numpy as np

import optlearn


@optlearn.register_optimizer("myde")
@dataclass(frozen=True)
class DifferentialEvolution:
    population: int = 50
    weight: float = 0.5
    p: float = 0.9  # the chance that a coordinate comes from the mutant

    def minimize(self, objective: optlearn.Objective, rng: np.random.Generator) -> None:
        points = rng.uniform(*objective.bounds.T, size=(self.population, objective.dim))
        values = objective.value(points)
        while True:  # the objective ends the run
            a, b, c = (rng.permutation(points) for _ in range(3))
            mutants = np.clip(a + self.weight * (b - c), *objective.bounds.T)
            trials = np.where(rng.random(points.shape) < self.p, mutants, points)
            trial_values = objective.value(trials)
            better = trial_values <= values
            points[better], values[better] = trials[better], trial_values[better]
            objective.end_iteration()
