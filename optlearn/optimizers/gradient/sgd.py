"""Stochastic gradient descent with Polyak's momentum."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.linalg.blas import dnrm2

from optlearn.base.arrays import Array
from optlearn.base.settings import Count, Positive
from optlearn.core.objective import Objective
from optlearn.optimizers.gradient.local import CONVERGED, NOT_FINITE, LocalMethod
from optlearn.optimizers.gradient.mini_batches import descend_in_batches

_USUAL_RATE = 0.01
_RETREATS = 20


@dataclass(frozen=True, kw_only=True)
class SGD(LocalMethod):
    """Steps of a fixed rate with momentum, each on `batch_size` rows of a data set.

    On any other problem, or with `batch_size: null`, each step takes the whole gradient. The rate
    is 0.01 by default for a model's weights. Elsewhere it makes the first step 1% of the box.
    """

    learning_rate: Positive | None = None
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    batch_size: Count | None = 32

    def descend(self, objective: Objective, point: Array) -> str:
        move = self._rule(objective, point)
        reason = descend_in_batches(objective, point, self.batch_size, move)
        return reason or _descend_whole(objective, point, move)

    def _rule(self, objective: Objective, start: Array) -> Callable[[Array], Array]:
        velocity = np.zeros(objective.dim)
        rate: Array | float | None = self.learning_rate
        if rate is None and objective.space.natural_units:
            rate = _USUAL_RATE

        def move(gradient: Array) -> Array:
            nonlocal velocity, rate
            if rate is None:
                widths = objective.space.lengths_at(start)
                rate = _USUAL_RATE * widths * (widths / dnrm2(widths * gradient))
            velocity = self.momentum * velocity - rate * gradient
            return velocity

        return move


def _descend_whole(objective: Objective, point: Array, move: Callable[[Array], Array]) -> str:
    low, high = objective.space.walls
    point, last_finite, retreats = point.clip(low, high), None, 0
    while True:
        values, gradients = objective.value_and_gradient(point)
        is_blocked = point == np.where(gradients[0] > 0, low, high)
        gradient = np.where(is_blocked, 0.0, gradients[0])
        norm = dnrm2(gradient)
        if not math.isfinite(values.item() + norm):
            if last_finite is None or retreats == _RETREATS:
                return NOT_FINITE
            point, retreats = (point + last_finite) / 2, retreats + 1
            continue
        objective.end_iteration(norm, point=point, value=values[0])
        if norm == 0:
            return CONVERGED
        last_finite, retreats = point, 0
        point = (point + move(gradient)).clip(low, high)
