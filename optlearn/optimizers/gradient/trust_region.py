"""A trust-region method (thesis eq. 2.1): dogleg steps on a BFGS model.

The thesis states only the constraint. The rest is Nocedal and Wright's Algorithm 4.1.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dnrm2
from scipy.linalg.lapack import dposv

from optlearn.base.arrays import Array, Mask
from optlearn.base.settings import Positive
from optlearn.core.objective import Objective
from optlearn.optimizers.gradient.local import FIRST_MOVE, Creep, LocalMethod

_ACCEPT, _POOR, _GOOD = 1e-4, 0.25, 0.75
_MOST_REJECTIONS = 30


@dataclass(frozen=True, kw_only=True)
class TrustRegion(LocalMethod):
    """Minimises a quadratic model within a radius that follows how well the model predicts.

    The first radius is a tenth of the box by default, or 1 for a model's weights.
    """

    radius: Positive | None = None

    def _state_size(self, dim: int) -> int:
        return 3 * dim * dim

    def descend(self, objective: Objective, point: Array) -> None:
        space, model = objective.space, _Model()
        has_walls = np.isfinite(space.walls).any()
        unit = np.ones(objective.dim) if self.radius else space.units
        first_radius = self.radius or (1.0 if space.natural_units else FIRST_MOVE)
        point = space.clip(point)
        creep = Creep(objective, point)
        values, gradients = objective.value_and_gradient(point)
        value, gradient = values.item(), gradients[0]
        free = space.free_gradient(point, gradient)
        radius, rejections, value_at_reset = first_radius, 0, value
        while math.isfinite(value + dnrm2(free)) and free.any():
            step = model.step(gradient * unit, free == gradient, radius)
            moved = space.clip(point + step * unit)
            s = (moved - point) / unit
            promised, ratio = model.decrease(gradient * unit, s), -math.inf
            if value - promised < value:  # else a wall spoilt the step, or it is lost in rounding
                values, gradients = objective.value_and_gradient(moved)
                if math.isfinite(values.item() + dnrm2(gradients[0])):
                    ratio = (value - values.item()) / promised
                    y = (gradients[0] - gradient) * unit
                    if ratio > -1:  # a wild overshoot says little about the curvature here
                        model.learn(s, np.where(s == 0, 0.0, y) if has_walls else y)
            radius = next_radius(radius, dnrm2(s), ratio)
            if ratio > _ACCEPT:
                point, value, gradient, rejections = moved, values.item(), gradients[0], 0
                free = space.free_gradient(point, gradient)
                objective.end_iteration(dnrm2(free), point=point, value=value)
                if creep.has_begun(1, point):
                    return
            elif (rejections := rejections + 1) == _MOST_REJECTIONS or not s.any():
                if value == value_at_reset:
                    return
                model.forget()
                radius, rejections, value_at_reset = first_radius, 0, value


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

    def __init__(self) -> None:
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
        if not (product := s @ y) > max(1e-12 * dnrm2(s) * dnrm2(y), 1e-300):
            return
        gained = y / math.sqrt(product)
        if self._hessian is None:
            self._hessian = np.eye(len(s)) * (gained @ gained)
        image = self._hessian @ s
        lost = image / np.sqrt(s @ image)
        self._hessian += np.outer(gained, gained) - np.outer(lost, lost)

    def forget(self) -> None:
        self._hessian = None
