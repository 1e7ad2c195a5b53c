"""Descent by passes over a problem's rows of data, a few rows to a step."""

import math
from collections.abc import Callable

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.gradient.local import NOT_FINITE


def descend_in_batches(
    objective: Objective, point: Array, size: int | None, move: Callable[[Array], Array]
) -> str | None:
    """`move` turns a gradient into a step. Returns None, having spent nothing, if the problem
    has no batches of this size.

    An iteration is one pass and then the value on all rows, by which the best point is chosen.
    """
    shortcuts, (low, high) = objective.shortcuts, objective.space.walls
    if not size or not (batches := shortcuts.mini_batches(size)):
        return None
    value = objective.value(point)[0]
    while math.isfinite(value):
        # The last pass is cut short, so that the budget still pays for its value.
        prices = np.cumsum([batch.share for batch in batches]) * objective.account.row_cost
        affordable = int(np.searchsorted(prices, objective.remaining - 1 + 1e-9))
        if not affordable:
            return "budget"
        for batch in batches[:affordable]:
            point = point + move(objective.batch_gradient(point, batch))
            if objective.space.bounded:
                point = point.clip(low, high)
        value = objective.value(point)[0]
        objective.end_iteration(point=point, value=value)
        batches = shortcuts.mini_batches(size)
    return NOT_FINITE
