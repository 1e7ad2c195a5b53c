"""A global search along each coordinate in turn, which settles a variable that acts alone."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective

_GRID = 48
_DIPS, _REFINEMENTS = 6, 3  # the lowest local minima of the grid, and the parabolas for each


def sweep(objective: Objective, rng: np.random.Generator, box: Array) -> None:
    """From the best point, between the two rows of `box`."""
    variables = objective.space.variables
    for axis in rng.permutation(objective.dim):
        low, high = box[:, axis]
        levels = variables.levels[axis] if variables and not variables.is_log[axis] else 0
        count = levels if 0 < levels < _GRID else _GRID
        places = low + (high - low) * (np.arange(count) + rng.random()) / count
        values = _values_along(objective, axis, places)
        if count != levels:
            _refine_dips(objective, axis, places, values)
        objective.end_iteration()


def _refine_dips(objective: Objective, axis: int, places: Array, values: Array) -> None:
    """Each by the bottom of a parabola through it and its neighbours."""
    for _ in range(_REFINEMENTS):
        left, right = values[:-2] - values[1:-1], values[2:] - values[1:-1]
        dips = np.flatnonzero((left > 0) & (right >= 0) & (left + right < np.inf))
        dips = dips[values[dips + 1].argsort(kind="stable")[:_DIPS]]
        if not len(dips):
            return
        before, after = places[dips + 1] - places[dips], places[dips + 2] - places[dips + 1]
        pull = left[dips] * after / (left[dips] * after + right[dips] * before)
        trials = places[dips + 1] + (pull * after - (1 - pull) * before) / 2
        values = np.append(values, _values_along(objective, axis, trials))
        places, order = np.unique(np.append(places, trials), return_index=True)
        values = values[order]


def _values_along(objective: Objective, axis: int, places: Array) -> Array:
    points = np.tile(objective.best.point, (len(places), 1))
    points[:, axis] = places
    return objective.value(points)
