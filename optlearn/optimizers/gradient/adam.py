"""Adam (Kingma and Ba 2015, Algorithm 1), on the point itself."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.linalg.blas import dnrm2

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.settings import Positive
from optlearn.optimizers.gradient.box import Box
from optlearn.optimizers.gradient.local import CONVERGED, NOT_FINITE, LocalMethod

_Decay = Annotated[float, Field(ge=0, lt=1)]
_EPSILON, _USUAL_RATE, _RETREATS = 1e-8, 1e-3, 20


@dataclass(frozen=True, kw_only=True)
class Adam(LocalMethod):
    """Steps by the gradient's running mean over its running root mean square.

    The learning rate is 0.001 by default, times the box's width if the problem is bounded.
    """

    learning_rate: Positive | None = None
    beta1: _Decay = 0.9
    beta2: _Decay = 0.999

    def descend(self, objective: Objective, point: Array) -> str:
        box = Box(objective)
        rate = self.learning_rate or _USUAL_RATE * (box.high - box.low if box.walled else 1.0)
        point = last_finite = box.project(point)
        mean, square = np.zeros(objective.dim), np.zeros(objective.dim)
        steps = retreats = 0
        while True:
            values, gradients = objective.value_and_gradient(point)
            gradient = box.free_gradient(point, gradients[0])
            norm = dnrm2(gradient)
            if not math.isfinite(values.item() + norm):
                if not steps or retreats == _RETREATS:
                    return NOT_FINITE
                point, retreats = 0.5 * (point + last_finite), retreats + 1
                continue
            objective.end_iteration(norm)
            if norm == 0:
                return CONVERGED
            steps, retreats, last_finite = steps + 1, 0, point
            mean += (1 - self.beta1) * (gradient - mean)
            square += (1 - self.beta2) * (gradient * gradient - square)
            spread = np.sqrt(square / (1 - self.beta2**steps)) + _EPSILON
            point = box.project(point - rate / (1 - self.beta1**steps) * mean / spread)
