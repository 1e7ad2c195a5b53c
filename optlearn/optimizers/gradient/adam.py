"""Adam (Kingma and Ba 2015, Algorithm 1), on the point itself."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.linalg.blas import dnrm2

from optlearn.base.arrays import Array
from optlearn.base.settings import Positive
from optlearn.core.objective import Objective
from optlearn.optimizers.gradient.local import NOT_FINITE, LocalMethod
from optlearn.optimizers.gradient.walls import Walls

_Decay = Annotated[float, Field(ge=0, lt=1)]
_EPSILON, _USUAL_RATE, _RETREATS = 1e-8, 1e-3, 20
# The mean square may be this many times that of the last ten steps or so.
_STALEST = 100


@dataclass(frozen=True, kw_only=True)
class Adam(LocalMethod):
    """Steps by the gradient's running mean over its running root mean square.

    The learning rate is 0.001 by default, times the box's width unless it trains a model.
    """

    learning_rate: Positive | None = None
    beta1: _Decay = 0.9
    beta2: _Decay = 0.999

    def descend(self, objective: Objective, point: Array) -> str | None:
        space, walls = objective.space, Walls(objective.space)
        rate = self.learning_rate or _USUAL_RATE * space.units
        moments = _Moments(self, objective.dim, as_published=space.natural_units)
        point = last_finite = walls.project(point)
        retreats = 0
        while True:
            values, gradients = objective.value_and_gradient(point)
            gradient = walls.free_gradient(point, gradients[0])
            norm = dnrm2(gradient)
            if not math.isfinite(values.item() + norm):
                if not moments.steps or retreats == _RETREATS:
                    return NOT_FINITE
                point, retreats = 0.5 * (point + last_finite), retreats + 1
                continue
            objective.end_iteration(norm, point=point, value=values[0])
            if norm == 0:
                return None
            retreats, last_finite = 0, point
            point = walls.project(point - rate * moments.direction(gradient))


class _Moments:
    """The paper suits gradients near 1. Elsewhere we depart from it twice. Its epsilon, which has
    the gradient's unit, is left out. And the mean square is capped by that of the last few steps,
    or one huge gradient would freeze the point for tens of thousands of steps."""

    def __init__(self, adam: Adam, dim: int, as_published: bool) -> None:
        self._beta1, self._beta2, self._as_published = adam.beta1, adam.beta2, as_published
        self._mean, self._square, self._recent_square = np.zeros((3, dim))
        self.steps = 0

    def direction(self, gradient: Array) -> Array:
        self.steps += 1
        square = gradient * gradient
        self._mean += (1 - self._beta1) * (gradient - self._mean)
        self._square += (1 - self._beta2) * (square - self._square)
        mean_weight, square_weight = 1 - self._beta1**self.steps, 1 - self._beta2**self.steps
        if self._as_published:
            floor = _EPSILON
        else:
            floor = np.finfo(float).tiny
            # At the mean's own pace, so that the mean cannot outlast its divisor.
            self._recent_square += (1 - self._beta1**2) * (square - self._recent_square)
            np.minimum(self._square, _STALEST * self._recent_square, out=self._square)
        return self._mean / (mean_weight * (np.sqrt(self._square / square_weight) + floor))
