"""The objective as scipy calls it."""

import math
from functools import lru_cache

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.differences import DOUBLE
from optlearn.core.evaluations import EQUALITY_TOLERANCE
from optlearn.core.objective import Objective
from optlearn.core.space import Space

# scipy's first steps are about 1 long, which is then a tenth of the box.
_SCALED_WIDTH = 10.0
_MIRROR_MARGIN = 0.01  # of the box

# scipy ends on either side of a constraint, so it is told of one this far inside the true one.
_CONSTRAINT_MARGIN = 1e-9
_REMEMBERED_POINTS = 64


class Scaling:
    """The variables that scipy sees: the box as [0, 10] if asked, and mirrored for no bounds."""

    def __init__(self, space: Space, rescales: bool, mirrors: bool) -> None:
        origin, width = space.bounds[:, 0], np.ptp(space.bounds, axis=1)
        self._origin = origin if rescales else np.zeros(space.dim)
        self.unit = width / _SCALED_WIDTH if rescales else np.ones(space.dim)
        self._walls = space.walls
        self.low, self.high = (self._walls - self._origin) / self.unit
        has_walls = np.isfinite(self._walls).any()
        margin = _MIRROR_MARGIN * width / self.unit
        self._mirror = Mirror(self.low, self.high, margin) if mirrors and has_walls else None

    def point(self, z: Array) -> tuple[Array, Array]:
        """The point, and the derivative of each of its coordinates."""
        z, slope = self._mirror.point(z) if self._mirror else (z, 1.0)
        point = np.where(z >= self.high, self._walls[1], self._origin + z * self.unit)
        return np.maximum(point, self._walls[0]), slope * self.unit

    def locate(self, point: Array) -> Array:
        z = ((point - self._origin) / self.unit).clip(self.low, self.high)
        return self._mirror.locate(z) if self._mirror else z


class Mirror:
    """All of space mapped smoothly onto the inside of the walls.

    It is the identity except in a thin margin, where a parabola turns back at the wall. So a
    minimum on a wall becomes an ordinary one, where clipping would leave a plateau beyond it.
    """

    def __init__(self, low: Array, high: Array, margin: Array) -> None:
        self._low, self._high, self._margin = low, high, margin

    def point(self, z: Array) -> tuple[Array, Array]:
        first, last, margin = self._low - self._margin, self._high + self._margin, self._margin
        with np.errstate(invalid="ignore"):  # of the open sides
            period = 2 * (last - first)
            is_far = np.isfinite(period) & ((z < first) | (z > last))
            z = np.where(is_far, first + (z - first) % period, z)
            is_mirrored = (z < first) | (z > last)
            z = np.where(z < first, 2 * first - z, np.where(z > last, 2 * last - z, z))
        below = np.maximum(0.0, self._low + margin - z)
        above = np.maximum(0.0, z - self._high + margin)
        slope = np.where(is_mirrored, -1.0, 1.0) * (1 - (below + above) / (2 * margin))
        return z + (below**2 - above**2) / (4 * margin), slope

    def locate(self, point: Array) -> Array:
        below, above = (
            (np.sqrt(self._margin) - np.sqrt(room.clip(0, self._margin))) ** 2
            for room in (point - self._low, self._high - point)
        )
        return point - below + above


class NotFiniteError(Exception):
    """There is nothing for scipy to work with: its start, or its own next point, is NaN."""


class ScipyFunction:
    """Few of scipy's methods cope with infinity, so they get none.

    If it `rescales`, values are divided by the first gradient's length, or by the first value.
    """

    def __init__(self, objective: Objective, scaling: Scaling, rescales: bool) -> None:
        self._objective, self._space, self._scaling = objective, objective.space, scaling
        self._unit = None if rescales else 1.0
        self._highest = -math.inf
        self._latest: tuple[Array, Array] | None = None  # z, and the gradient with respect to it

    def value(self, z: Array) -> float:
        value = self._finite(self._objective.value(_point(self._scaling, z)[0]).item())
        self._unit = self._unit or abs(value) or 1.0
        return value / self._unit

    def value_and_gradient(self, z: Array) -> tuple[float, Array]:
        value, gradient = self._evaluate(z)
        self._latest = z.copy(), gradient
        return value, gradient.copy()

    def hessian_product(self, z: Array, vector: Array) -> Array:
        if not vector.any():
            return np.zeros_like(z)
        if self._latest is None or not np.array_equal(z, self._latest[0]):
            self._latest = z.copy(), self._evaluate(z)[1]
        step = math.sqrt(DOUBLE) * (1 + np.abs(z).max()) / np.abs(vector).max()
        if not self._objective.has_gradient:  # a difference of differences
            step *= 1000
        return (self._evaluate(z + step * vector)[1] - self._latest[1]) / step

    def hessian(self, z: Array) -> Array:
        columns = np.array([self.hessian_product(z, axis) for axis in np.eye(len(z))])
        return (columns + columns.T) / 2

    def end_iteration(self, *_: object) -> None:
        objective, norm = self._objective, math.nan
        if objective.best.gradient is not None:
            free = self._space.free_gradient(objective.best.point, objective.best.gradient)
            norm = float(np.linalg.norm(free))
        objective.end_iteration(norm)

    def _evaluate(self, z: Array) -> tuple[float, Array]:
        point, stretch = _point(self._scaling, z)
        values, gradients = self._objective.value_and_gradient(point)
        value, gradient = values.item(), gradients[0] * stretch
        if not math.isfinite(value + gradient.sum()):
            value, gradient = math.inf, np.zeros_like(z)
        value = self._finite(value)
        self._unit = self._unit or math.hypot(*gradients[0] * self._scaling.unit) or 1.0
        return value / self._unit, gradient / self._unit

    def _finite(self, value: float) -> float:
        """The value itself, or in place of infinity one above all that have been seen."""
        if math.isfinite(value):
            self._highest = max(self._highest, value)
            return value
        if self._highest == -math.inf:
            raise NotFiniteError
        return self._highest + abs(self._highest) + (self._unit or 1.0)


class ConstrainedFunction:
    """The value, the inequalities and the equalities as one row, evaluated once at each point.

    Each is divided by the length of its gradient at the start, which frees it of its units.
    """

    def __init__(self, objective: Objective, scaling: Scaling, start: Array) -> None:
        self._objective, self._scaling = objective, scaling
        self._row = lru_cache(_REMEMBERED_POINTS)(self._evaluate_row)
        self._slopes = lru_cache(2)(self._evaluate_slopes)
        self._inequalities = 0
        first = self._row(tuple(start))
        if not np.isfinite(first).all():
            raise NotFiniteError
        lengths = np.linalg.norm(self._slopes(tuple(start)), axis=1)
        self._units = np.where(lengths > 0, lengths, np.where(first != 0, np.abs(first), 1.0))
        self._worst = first / self._units

    def row(self, z: Array) -> Array:
        row = self._row(tuple(z)) / self._units
        if not np.isfinite(row).all():
            return self._worst + np.abs(self._worst) + 1
        self._worst = np.maximum(self._worst, row)
        return row

    def slopes(self, z: Array) -> Array:
        # scipy 1.17's SLSQP misreads a gradient that is not contiguous.
        return np.ascontiguousarray(self._slopes(tuple(z)) / self._units[:, None])

    def limits(self, uses_tolerance: bool) -> tuple[Array, Array]:
        """The least and the most of each constraint. An equality is exact, or else a band."""
        units = self._units[1:]
        is_equality = np.arange(len(units)) >= self._inequalities
        band = np.maximum(0.0, uses_tolerance * EQUALITY_TOLERANCE / units - _CONSTRAINT_MARGIN)
        return np.where(is_equality, -band, -np.inf), np.where(
            is_equality, band, -_CONSTRAINT_MARGIN
        )

    def _evaluate_row(self, z: tuple[float, ...]) -> Array:
        return self._rows(_point(self._scaling, np.array(z))[0])[0]

    def _evaluate_slopes(self, z: tuple[float, ...]) -> Array:
        point, stretch = _point(self._scaling, np.array(z))
        steps = self._objective.differences.steps_at(point)
        moves = np.vstack([np.diag(steps), -np.diag(steps)])
        probes = (point + moves).clip(*self._objective.space.walls)
        ahead, behind = np.split(self._rows(probes), 2)
        spans = np.diag(np.subtract(*np.split(probes, 2)))
        return np.nan_to_num((ahead - behind).T * stretch / spans, posinf=0.0, neginf=0.0)

    def _rows(self, points: Array) -> Array:
        found = self._objective.evaluate(points)
        self._inequalities = max(self._inequalities, found.inequalities.shape[1])
        return found.outputs


def _point(scaling: Scaling, z: Array) -> tuple[Array, Array]:
    if not math.isfinite(z.sum()):
        raise NotFiniteError
    return scaling.point(z)
