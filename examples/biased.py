"""Two optimizers that look good on the wrong benchmarks, for `optlearn audit` to find out."""

import numpy as np

import optlearn


@optlearn.register_optimizer("shrinker")
class Shrinker:
    """Samples around its best point, which it draws a little towards the origin."""

    def minimize(self, objective: optlearn.Objective, rng: np.random.Generator) -> None:
        best, lowest = objective.start, np.inf
        while True:
            points = best * rng.normal(0.9, 0.2, size=(20, objective.dim))
            values = objective.value(points)
            if values.min() < lowest:
                best, lowest = points[values.argmin()], values.min()
            objective.end_iteration()


@optlearn.register_optimizer("one_by_one")
class OneByOne:
    """Moves one coordinate at a time, by a step of any size."""

    def minimize(self, objective: optlearn.Objective, rng: np.random.Generator) -> None:
        low, high = objective.bounds.T
        best, lowest = objective.start, np.inf
        while True:
            point, axis = best.copy(), rng.integers(objective.dim)
            point[axis] += (high - low)[axis] * 10 ** rng.uniform(-6, 0) * rng.normal()
            point = point.clip(low, high)
            if (value := objective.value(point)[0]) < lowest:
                best, lowest = point, value
            objective.end_iteration()
