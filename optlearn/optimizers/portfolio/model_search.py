"""A trust region on an interpolating quadratic. Its rules are close to BOBYQA's (Powell 2009)."""

import math
from collections import deque
from contextlib import suppress

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.population.gaussian import VALUE_NOISE
from optlearn.optimizers.portfolio.interpolation import Interpolation
from optlearn.optimizers.portfolio.step import step_between_walls

_POOR, _GOOD = 0.1, 0.7  # a step's gain, as a part of what the model promised
_FAR = 2.5  # radii: a point beyond may be to blame for a poor step
_REFINEMENT, _FINEST = 0.25, 1e-11  # the factor by which the resolution falls, and its end
_CLIFF = 1e3  # a value that lies this many times the others' range above them would spoil the model
_RETRIES = 5  # of a first point that is invalid
_OVERSHOOT = 1 + 1e-12  # so that rounding does not stop a step just short of a wall


def model_search(objective: Objective, start: Array, radius: float) -> bool:
    """Whether it converged, or else lost its model. The first radius is in widths of the box."""
    with suppress(np.linalg.LinAlgError):
        region = _Region(objective, start, radius)
        while not region.has_converged():
            region.advance()
            objective.end_iteration()
        return True
    return False


class _Region:
    """Points are in widths of the box from the start.

    The radius follows the steps' success. It stays above a resolution, which falls only when a
    step has failed though all the points were near.
    """

    def __init__(self, objective: Objective, start: Array, radius: float) -> None:
        self._objective, self._start, self._batch = objective, start, objective.parallel
        self._widths = np.ptp(objective.bounds, axis=1)
        self._walls = (objective.space.walls - start) / self._widths
        self._radius = self._resolution = radius
        self._errors = deque([math.inf], maxlen=3)  # of the latest predictions
        self._model = Interpolation(*self._first_points())

    def has_converged(self) -> bool:
        model = self._model
        is_level = model.values.max() - model.lowest <= VALUE_NOISE * abs(model.lowest)
        return is_level or self._resolution < _FINEST

    def advance(self) -> None:
        model, was_finest = self._model, self._radius <= self._resolution
        z = self._step(model.gradient, model.hessian, self._radius)
        length, promise, ratio = math.sqrt(z @ z), -model.rise(z), -1.0
        # The error below which the model can be believed that the minimum is near.
        tolerance = abs(z @ model.hessian @ z) * self._resolution**2 / (8 * (z @ z or 1))
        if promise > math.ulp(model.lowest) and length > self._resolution / 100:
            ratio = self._gain(z) / promise

        if is_short := length < self._resolution / 2:
            self._radius /= 10
        elif ratio < _POOR:
            self._radius = min(0.6 * self._radius, length)
        else:
            self._radius = max(self._radius / 2, length if ratio < _GOOD else 2 * length)
        if self._radius < 1.5 * self._resolution:
            self._radius = self._resolution
        if ratio >= _POOR and not is_short:
            return

        is_exact = is_short and max(self._errors) <= tolerance
        is_scattered = not is_exact and model.distances.max() > _FAR * self._radius
        if is_scattered and self._gain(self._mending(int(model.distances.argmax()))) > -math.inf:
            return
        if is_exact or (was_finest and (is_short or ratio <= 0)):
            self._radius, self._resolution = self._resolution / 2, _REFINEMENT * self._resolution

    def _first_points(self) -> tuple[Array, Array]:
        """The start, and two more along each coordinate."""
        (low, high), radius = self._walls, self._radius
        first = np.where(high >= radius, radius, -radius)
        second = np.where((low <= -first) & (-first <= high), -first, 2 * first).clip(low, high)
        points = np.vstack([np.zeros(len(first)), np.diag(first), np.diag(second)])
        values = self._values(points)
        for _ in range(_RETRIES):
            if values[0] < math.inf and (is_invalid := values == math.inf).any():
                opposite = (-0.3 * points[is_invalid]).clip(low, high)
                points[is_invalid] = np.where(opposite == 0, 0.3 * points[is_invalid], opposite)
                values[is_invalid] = self._values(points[is_invalid])
        return points, values

    def _gain(self, z: Array) -> float:
        """Evaluates a step. Calls that would be idle beside it replace the farthest points."""
        model, before, predicted = self._model, self._model.lowest, self._model.rise(z)
        farthest = np.argsort(-model.distances)[:-1][: self._batch - 1] if self._batch > 1 else ()
        steps = np.array([z, *map(self._mending, farthest)])
        points = (model.centre + _OVERSHOOT * steps @ model.axes.T).clip(*self._walls)
        values = self._values(points)
        self._errors.append(abs(values[0] - before - predicted))
        is_usable = values - before < _CLIFF * (model.values.max() - before)
        for point, value in zip(points[is_usable], values[is_usable], strict=True):
            model.insert(point, value, self._radius)
        return before - values[0] if is_usable[0] else -math.inf

    def _mending(self, index: int) -> Array:
        """The nearby step that is best fit to take the place of this point."""
        radius = max(min(self._model.distances[index] / 10, self._radius), self._resolution)
        gradient, hessian = self._model.lagrange(index)
        steps = [self._step(sign * gradient, sign * hessian, radius) for sign in (1, -1)]
        return max(steps, key=lambda z: abs(z @ (gradient + hessian @ z / 2)))

    def _step(self, gradient: Array, hessian: Array, radius: float) -> Array:
        room = self._walls - self._model.centre
        return step_between_walls(gradient, hessian, radius, self._model.axes, room)

    def _values(self, points: Array) -> Array:
        return self._objective.value(self._start + _OVERSHOOT * points * self._widths)
