"""A trust-region method (thesis eq. 2.1): dogleg steps on a BFGS model.

The thesis states only the constraint. The rest is Nocedal and Wright's Algorithm 4.1.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dnrm2
from scipy.linalg.lapack import dposv

from optlearn.core.arrays import Array, Mask
from optlearn.core.errors import refuse_large_state
from optlearn.core.objective import Objective
from optlearn.core.settings import Positive
from optlearn.optimizers.gradient.box import Box
from optlearn.optimizers.gradient.directions import curvature
from optlearn.optimizers.gradient.local import CONVERGED, NOT_FINITE, STALLED, LocalMethod

_ACCEPT, _POOR, _GOOD = 1e-4, 0.25, 0.75
_MOST_REJECTIONS = 30


@dataclass(frozen=True, kw_only=True)
class TrustRegion(LocalMethod):
    """Minimises a quadratic model within a radius that follows how well the model predicts."""

    radius: Positive = 1.0

    def descend(self, objective: Objective, point: Array) -> str:
        box, model = Box(objective), _Model(objective.dim)
        point = box.project(point)
        values, gradients = objective.value_and_gradient(point)
        value, gradient = values.item(), gradients[0]
        free = box.free_gradient(point, gradient)
        radius, rejections, value_at_reset = self.radius, 0, value
        while math.isfinite(value + dnrm2(free)):
            if not free.any():
                return CONVERGED
            moved = box.project(point + model.step(gradient, free == gradient, radius))
            s = moved - point
            promised, ratio = model.decrease(gradient, s), -math.inf
            if value - promised < value:  # else a wall spoilt the step, or it is lost in rounding
                values, gradients = objective.value_and_gradient(moved)
                if math.isfinite(values.item() + dnrm2(gradients[0])):
                    ratio = (value - values.item()) / promised
                    y = gradients[0] - gradient
                    if ratio > -1:  # a wild overshoot says little about the curvature here
                        model.learn(s, np.where(s == 0, 0.0, y) if box.walled else y)
            radius = next_radius(radius, dnrm2(s), ratio)
            if ratio > _ACCEPT:
                point, value, gradient, rejections = moved, values.item(), gradients[0], 0
                free = box.free_gradient(point, gradient)
                objective.end_iteration(dnrm2(free))
            elif (rejections := rejections + 1) == _MOST_REJECTIONS or not s.any():
                if value == value_at_reset:
                    return STALLED
                model.forget()
                radius, rejections, value_at_reset = self.radius, 0, value
        return NOT_FINITE


def next_radius(radius: float, length: float, ratio: float) -> float:
    """`ratio` is the decrease that a step of this length gave, over the one promised."""
    if ratio < _POOR:
        return 0.25 * length
    return max(radius, 2 * length) if ratio > _GOOD else radius


def dogleg(gradient: Array, hessian: Array, radius: float) -> Array | None:
    """Where the path through the Cauchy point to the Newton point ends or leaves the region.

    None if rounding has left the Hessian indefinite.
    """
    _, newton, failed = dposv(hessian, -gradient)
    if failed or not math.isfinite(length := dnrm2(newton)):
        return None
    if length <= radius:
        return newton
    norm = dnrm2(gradient)
    down = gradient / -norm
    distance = norm / (down @ hessian @ down)
    if not 0 < distance < radius:
        return radius * down
    cauchy = distance * down
    onward = (newton - cauchy) / dnrm2(newton - cauchy)
    along = cauchy @ onward
    return cauchy + (math.sqrt(along**2 + radius**2 - distance**2) - along) * onward


class _Model:
    """A quadratic model of the objective. It is linear until a step has shown some curvature."""

    def __init__(self, dim: int) -> None:
        refuse_large_state(3 * dim * dim, f"trust_region on {dim:,} parameters", "Use lbfgs.")
        self._hessian: Array | None = None

    def step(self, gradient: Array, free: Mask, radius: float) -> Array:
        step, slope = np.zeros_like(gradient), gradient[free]
        move = None
        if self._hessian is not None:
            block = self._hessian if len(slope) == len(step) else self._hessian[np.ix_(free, free)]
            move = dogleg(slope, block, radius)
        if move is None:
            self.forget()
            move = slope / dnrm2(slope) * -radius
        step[free] = move
        return step

    def decrease(self, gradient: Array, s: Array) -> float:
        bend = 0.0 if self._hessian is None else s @ self._hessian @ s
        return float(-(gradient @ s) - 0.5 * bend)

    def learn(self, s: Array, y: Array) -> None:
        if not (product := curvature(s, y)):
            return
        gained = y / math.sqrt(product)
        if self._hessian is None:
            self._hessian = np.eye(len(s)) * (gained @ gained)
        image = self._hessian @ s
        lost = image / np.sqrt(s @ image)
        self._hessian += np.outer(gained, gained) - np.outer(lost, lost)

    def forget(self) -> None:
        self._hessian = None
