"""Where a population begins."""

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import refuse_large_state
from optlearn.core.objective import Objective
from optlearn.core.problem import as_batch


def first_population(
    objective: Objective, rng: np.random.Generator, size: int, starts: Array | None = None
) -> Array:
    """`size` points uniform in the box. The rows of `starts` replace the first of them."""
    refuse_large_state(
        size * objective.dim,
        f"a population of {size:,} points with {objective.dim:,} coordinates",
        "Use a smaller population, or lbfgs.",
    )
    low, high = objective.bounds.T
    points = rng.uniform(low, high, size=(size, objective.dim))
    if starts is not None:
        given = as_batch(starts, objective.dim)[:size]
        points[: len(given)] = given.clip(low, high) if objective.problem.bounded else given
    return points
