"""Gradients from values, by central differences (thesis eq. 3.1)."""

from collections.abc import Callable

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.space import Space

DOUBLE, SINGLE = (float(np.finfo(kind).eps) for kind in (np.float64, np.float32))
_PROBES_PER_CALL = 256
_FEWEST_ULPS = 4


def rounding_of(values: Array) -> float:
    """The relative rounding of a function that gave these values at arbitrary points.

    It goes by the digits and not by the type, since `float(loss)` hides a float32.
    """
    with np.errstate(over="ignore"):
        is_single = np.array_equal(values.astype(np.float32), values)
    return SINGLE if is_single else DOUBLE


class Differences:
    """A gradient takes 2 dim values. At a wall of the box the difference is one-sided."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._rounding: float | None = DOUBLE if space.natural_units else None
        # Set by a method that has measured the function's own scales.
        self.steps: Array | None = None

    def gradients(self, value: Callable[[Array], Array], points: Array) -> Array:
        gradients = np.empty_like(points)
        for row, point in enumerate(points):
            gradients[row], probed = self._gradient(value, point)
            if self._rounding is None and np.isfinite(probed).all():
                self._rounding = rounding_of(probed)
                if self._rounding > DOUBLE:  # the first steps were too short for it
                    gradients[row] = self._gradient(value, point)[0]
        return gradients

    def _gradient(self, value: Callable[[Array], Array], point: Array) -> tuple[Array, Array]:
        dim, step = len(point), self.steps_at(point)
        ends = np.stack([point + step, point - step]).clip(*self._space.walls)
        probed = np.empty((2, dim))
        for first in range(0, dim, _PROBES_PER_CALL):
            axes = np.arange(first, min(first + _PROBES_PER_CALL, dim))
            probes = np.tile(point, (2, len(axes), 1))
            probes[:, axes - first, axes] = ends[:, axes]
            probed[:, axes] = value(probes.reshape(-1, dim)).reshape(2, -1)
        with np.errstate(invalid="ignore"):
            return (probed[0] - probed[1]) / (ends[0] - ends[1]), probed

    def steps_at(self, point: Array) -> Array:
        share = (self._rounding or DOUBLE) ** (1 / 3)  # balances truncation against rounding
        if self._space.natural_units:
            return share * np.maximum(1.0, np.abs(point))
        steps = share / 4 * self._space.lengths_at(point) if self.steps is None else self.steps
        if variables := self._space.variables:
            steps = np.maximum(steps, variables.least_steps(point))
        return np.maximum(steps, _FEWEST_ULPS * np.spacing(np.abs(point)))
