"""Adam (Kingma and Ba 2015, Algorithm 1), and stochastic gradient descent with momentum."""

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
from optlearn.optimizers.gradient.convergence import CONVERGED, NOT_FINITE
from optlearn.optimizers.gradient.local import LocalMethod

_Decay = Annotated[float, Field(ge=0, lt=1)]
_EPSILON, _ADAM_RATE, _SGD_RATE = 1e-8, 1e-3, 0.01
# The mean square may be this many times that of the last ten steps or so.
_STALEST = 100
_RETREATS = 20

Move = Callable[[Array], Array]  # from a gradient to a step


@dataclass(frozen=True, kw_only=True)
class Adam(LocalMethod):
    """Steps by the gradient's running mean over its running root mean square.

    The learning rate is 0.001 by default, times the box's width unless it trains a model.
    """

    learning_rate: Positive | None = None
    beta1: _Decay = 0.9
    beta2: _Decay = 0.999

    def descend(self, objective: Objective, point: Array) -> str | None:
        rate = self.learning_rate or _ADAM_RATE * objective.space.units
        moments = _Moments(self, objective.dim, as_published=objective.space.natural_units)
        return _follow_gradient(objective, point, lambda slope: -rate * moments.direction(slope))


class _Moments:
    """The paper suits gradients near 1. Elsewhere we depart from it twice. Its epsilon, which has
    the gradient's unit, is left out. And the mean square is capped by that of the last few steps,
    or one huge gradient would freeze the point for tens of thousands of steps."""

    def __init__(self, adam: Adam, dim: int, as_published: bool) -> None:
        self._beta1, self._beta2, self._as_published = adam.beta1, adam.beta2, as_published
        self._mean, self._square, self._recent_square = np.zeros((3, dim))
        self._steps = 0

    def direction(self, gradient: Array) -> Array:
        self._steps += 1
        square = gradient * gradient
        self._mean += (1 - self._beta1) * (gradient - self._mean)
        self._square += (1 - self._beta2) * (square - self._square)
        mean_weight, square_weight = 1 - self._beta1**self._steps, 1 - self._beta2**self._steps
        if self._as_published:
            floor = _EPSILON
        else:
            floor = np.finfo(float).tiny
            # At the mean's own pace, so that the mean cannot outlast its divisor.
            self._recent_square += (1 - self._beta1**2) * (square - self._recent_square)
            np.minimum(self._square, _STALEST * self._recent_square, out=self._square)
        return self._mean / (mean_weight * (np.sqrt(self._square / square_weight) + floor))


@dataclass(frozen=True, kw_only=True)
class SGD(LocalMethod):
    """Steps of a fixed rate with momentum, each on `batch_size` rows of a data set.

    On any other problem, or with `batch_size: null`, each step takes the whole gradient. The rate
    is 0.01 by default for a model's weights. Elsewhere it makes the first step 1% of the box.
    """

    learning_rate: Positive | None = None
    momentum: _Decay = 0.9
    batch_size: Count | None = 32

    def descend(self, objective: Objective, point: Array) -> str:
        move = self._rule(objective, point)
        reason = _descend_in_batches(objective, point, self.batch_size, move)
        return reason or _follow_gradient(objective, point, move) or CONVERGED

    def _rule(self, objective: Objective, start: Array) -> Move:
        velocity = np.zeros(objective.dim)
        rate: Array | float | None = self.learning_rate
        if rate is None and objective.space.natural_units:
            rate = _SGD_RATE

        def move(gradient: Array) -> Array:
            nonlocal velocity, rate
            if rate is None:
                widths = objective.space.lengths_at(start)
                rate = _SGD_RATE * widths * (widths / dnrm2(widths * gradient))
            velocity = self.momentum * velocity - rate * gradient
            return velocity

        return move


def _follow_gradient(objective: Objective, point: Array, move: Move) -> str | None:
    """Returns None at a gradient of zero."""
    space = objective.space
    point, last_finite, retreats = space.clip(point), None, 0
    while True:
        values, gradients = objective.value_and_gradient(point)
        gradient = space.free_gradient(point, gradients[0])
        norm = dnrm2(gradient)
        if not math.isfinite(values.item() + norm):
            if last_finite is None or retreats == _RETREATS:
                return NOT_FINITE
            point, retreats = (point + last_finite) / 2, retreats + 1
            continue
        objective.end_iteration(norm, point=point, value=values[0])
        if norm == 0:
            return None
        last_finite, retreats = point, 0
        point = space.clip(point + move(gradient))


def _descend_in_batches(
    objective: Objective, point: Array, size: int | None, move: Move
) -> str | None:
    """Returns None, having spent nothing, if the problem has no batches of this size.

    An iteration is one pass and then the value on all rows, by which the best point is chosen.
    """
    shortcuts = objective.shortcuts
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
            point = objective.space.clip(point + move(objective.batch_gradient(point, batch)))
        value = objective.value(point)[0]
        objective.end_iteration(point=point, value=value)
        batches = shortcuts.mini_batches(size)
    return NOT_FINITE
