"""The paper's "new" optimizer: differential evolution toward an elite, with two ideas to test."""

from dataclasses import dataclass

import numpy as np

import optlearn


@optlearn.register_optimizer("new_de")
@dataclass(frozen=True)
class NewDE:
    population: int = 100
    f: float = 0.5
    cr: float = 0.9
    dither: bool = True  # each trial draws its own F and CR near those above
    shrink: bool = True  # the worst points leave as the budget is spent

    needs = optlearn.Needs(budget=True)

    def minimize(self, objective: optlearn.Objective, rng: np.random.Generator) -> None:
        assert objective.budget
        low, high = objective.bounds.T
        points = rng.uniform(low, high, (self.population, objective.dim))
        values = objective.value(points)
        while True:  # the objective ends the run
            left = 1 - self.shrink * objective.cost / objective.budget
            kept = np.argsort(values, kind="stable")[: max(8, round(left * self.population))]
            points, values = points[kept], values[kept]
            trials = self._trials(points, rng)
            trials = np.where(trials < low, (points + low) / 2, trials)
            trials = np.where(trials > high, (points + high) / 2, trials)
            trial_values = objective.value(trials)
            better = trial_values <= values
            points[better], values[better] = trials[better], trial_values[better]
            objective.end_iteration(population=points)

    def _trials(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """`points` are in order, the best first."""
        size, dim = points.shape
        f, cr = rng.normal([[[self.f]], [[self.cr]]], 0.2 * self.dither, (2, size, 1))
        elite = points[rng.integers(max(2, size // 5), size=size)]
        mutants = points + f * (elite - points + rng.permutation(points) - rng.permutation(points))
        crossed = rng.random((size, dim)) < cr
        crossed[np.arange(size), rng.integers(dim, size=size)] = True
        return np.where(crossed, mutants, points)
