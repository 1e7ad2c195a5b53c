"""Where a population begins, and the walls that it keeps to."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs


def population_needs(state_size: Callable[[int], int], **others: Any) -> Needs:
    return Needs(state_size=state_size, advice="Use a smaller population, or lbfgs.", **others)


def search_walls(objective: Objective) -> Array:
    """The lowest and the highest point to try. Angles keep to one turn, so that their differences
    mean something."""
    return objective.bounds.T.copy() if objective.space.periodic else objective.space.walls


def uniform_points(objective: Objective, rng: np.random.Generator, size: int) -> Array:
    low, high = objective.bounds.T
    return rng.uniform(low, high, size=(size, objective.dim))


def first_population(objective: Objective, rng: np.random.Generator, size: int) -> Array:
    """`size` points: those that are known, then uniform ones."""
    points, known = uniform_points(objective, rng, size), objective.known.points[:size]
    points[: len(known)] = objective.space.inside(known)
    return points


def halfway_inside(trials: Array, parents: Array, walls: Array) -> Array:
    """A coordinate past a wall goes to the midpoint of that wall and its parent's."""
    nearest = trials.clip(*walls)
    return np.where(nearest == trials, trials, (nearest + parents) / 2)
